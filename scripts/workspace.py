"""Bring the venv and the colcon build up to date for ./run, with the standard library alone.

Each stage leaves a stamp: a digest of its inputs, removed before it starts and written when it has
finished. A matching stamp skips the stage. Without a stamp the stage was interrupted, so its
folders are cleared rather than trusted.
"""

from __future__ import annotations

import fcntl
import hashlib
import os
import platform
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Callable, Iterable
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
PYTHON = VENV / "bin" / "python"
AIRSIM = ROOT / "requirements" / "airsim.txt"
LOG = ROOT / "log" / "setup.log"
IN_USE_DESCRIPTOR = 9
WHEEL_PYTHONS = ((3, 10), (3, 11), (3, 12), (3, 13))


class InUse(Exception):
    """Another command is running in the workspace, perhaps a flight."""


class SetupError(Exception):
    """A cause that the user can remove."""


def ros_origin() -> str:
    """Return where ROS comes from: a sourced distribution's name, 'wheels' or 'none'."""
    if os.environ.get("ROS_DISTRO") and os.environ.get("AMENT_PREFIX_PATH"):
        return os.environ["ROS_DISTRO"]
    supported = (platform.system(), platform.machine()) == ("Linux", "x86_64")
    return "wheels" if supported and sys.version_info[:2] in WHEEL_PYTHONS else "none"


def digest(facts: Iterable[object], files: Iterable[Path]) -> str:
    contents = [(str(file), file.read_bytes()) for file in sorted(files)]
    return hashlib.sha256(repr((list(facts), contents)).encode()).hexdigest()


def claim_workspace() -> None:
    try:
        fcntl.flock(IN_USE_DESCRIPTOR, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise InUse from None


def stage(stamp: Path, inputs: str, folders: Iterable[Path], work: Callable[[], None]) -> None:
    """Do the work unless the stamp shows that it was finished with these inputs."""
    if stamp.exists() and stamp.read_text() == inputs:
        return
    claim_workspace()
    if not stamp.exists():
        for folder in folders:
            shutil.rmtree(folder, ignore_errors=True)
    stamp.unlink(missing_ok=True)
    work()
    stamp.write_text(inputs)


def call(purpose: str, *command: str | Path, env: dict[str, str] | None = None) -> None:
    print(f"run: {purpose}", flush=True)
    LOG.parent.mkdir(exist_ok=True)
    with LOG.open("w") as log:
        status = subprocess.call(
            command, cwd=ROOT, env=env, stdin=subprocess.DEVNULL, stdout=log, stderr=log
        )
    if status != 0:
        print("\n".join(LOG.read_text(errors="replace").splitlines()[-25:]))
        raise SetupError(f"{purpose} failed. The whole output is in {LOG}.")


def require_build_tools() -> None:
    headers = Path(sysconfig.get_paths()["include"], "Python.h")
    tools = {
        "a C compiler (gcc)": shutil.which(os.environ.get("CC", "cc").split()[0]),
        "a C++ compiler (g++)": shutil.which(os.environ.get("CXX", "c++").split()[0]),
        "cmake": shutil.which("cmake"),
        "make": shutil.which("make"),
        "Python's headers (python3-dev)": headers.exists(),
    }
    if missing := [name for name, found in tools.items() if not found]:
        raise SetupError(
            f"building the ROS messages needs {', '.join(missing)}. On Debian or Ubuntu: "
            "sudo apt install build-essential cmake python3-dev python3-venv"
        )


def repair_wheel_exports() -> None:
    """Drop the include folders of the wheels' build machine, which stop CMake."""
    stale = re.compile(r'(INTERFACE_INCLUDE_DIRECTORIES )"[^"]*/opt/python[^"]*"')
    for export in VENV.glob("share/*/cmake/*Export.cmake"):
        export.write_text(stale.sub(r'\1""', export.read_text()))


def environment_script(ros: str) -> str:
    """Return the shell lines that enter the workspace."""
    venv, install = shlex.quote(str(VENV)), shlex.quote(str(ROOT / "install"))
    lines = [f"export VIRTUAL_ENV={venv}", f'export PATH={venv}/bin:"$PATH"']
    # pip has compiled nothing, so without a cache every start would compile torch again.
    lines.append("unset PYTHONDONTWRITEBYTECODE")
    if ros == "wheels":
        for name in ("AMENT_PREFIX_PATH", "CMAKE_PREFIX_PATH"):
            lines.append(f'export {name}={venv}"${{{name}:+:${name}}}"')
    if ros != "none":
        lines.append(f"if [ -f {install}/local_setup.bash ]; then . {install}/local_setup.bash; fi")
    return "\n".join(lines) + "\n"


def install_packages(ros: str, requirements: list[Path]) -> None:
    if ros == "none":
        print(
            "run: no ROS 2 is sourced, and its wheels exist only for Linux x86-64 with Python 3.10 "
            "to 3.13. Setting up without ROS: `ttql train` and `ttql evaluate` will work, "
            "`ttql up` will not."
        )
    else:
        require_build_tools()
    if not PYTHON.exists():
        # A sourced ROS relies on packages of the system's Python.
        shared = [] if ros in ("wheels", "none") else ["--system-site-packages"]
        call("making .venv", sys.executable, "-m", "venv", *shared, VENV)
    # Compiling every module takes a third of the set-up, and few of them are ever imported.
    pip = (PYTHON, "-m", "pip", "install", "--no-compile")
    files = [f"--requirement={file}" for file in requirements]
    call("installing the Python packages (a few minutes, once)", *pip, *files)
    alone = (*pip, "--no-deps", "--no-build-isolation")
    call("installing AirSim's client", *alone, f"--requirement={AIRSIM}")
    call("installing ttql", *alone, "--editable", ROOT)
    if ros == "wheels":
        repair_wheel_exports()
    (VENV / "environment.sh").write_text(environment_script(ros))


def build_workspace() -> None:
    require_build_tools()
    # A clean build, since colcon never uninstalls a message or a file that has gone.
    for folder in ("build", "install"):
        shutil.rmtree(ROOT / folder, ignore_errors=True)
    colcon = (
        "python -m colcon build --base-paths src --symlink-install "
        '--cmake-args -DBUILD_TESTING=OFF "-DPython3_EXECUTABLE=$VIRTUAL_ENV/bin/python"'
    )
    call("building the ROS workspace", "bash", "-c", f". .venv/environment.sh && {colcon}")


def build_inputs(packages: str) -> str:
    """Digest what the build depends on. Python files are linked, so editing one needs no build."""
    patterns = ("package.xml", "setup.*", "CMakeLists.txt", "msg/*", "srv/*")
    files = [file for pattern in patterns for file in ROOT.glob(f"src/*/{pattern}")]
    linked = sorted([*ROOT.glob("launch/*.py"), *ROOT.glob("config/*/[!.]*")])
    return digest([packages, linked], files)


def set_up() -> None:
    if sys.version_info < (3, 10):  # noqa: UP036 (this script runs before anything is checked)
        raise SetupError("ttql needs Python 3.10 or later. Name one in PYTHON.")
    ros = ros_origin()
    if ros != "none" and " " in str(ROOT):
        raise SetupError(f"colcon's scripts fail in a path with a space, so move or rename {ROOT}.")
    names = ["python.txt", "ros.txt"] if ros == "wheels" else ["python.txt"]
    requirements = [ROOT / "requirements" / name for name in names]
    # A venv can't be moved or given another Python or ROS, so those name the stamp: when one
    # changes there is no stamp, and the venv is made anew.
    identity = digest([ROOT, sys.version_info[:2], ros], [])
    packages = digest([identity], [*requirements, AIRSIM, ROOT / "pyproject.toml", Path(__file__)])
    stamp = VENV / f"{identity[:16]}.stamp"
    stage(stamp, packages, [VENV], lambda: install_packages(ros, requirements))
    if ros != "none":
        stage(ROOT / "install" / ".stamp", build_inputs(identity), [], build_workspace)


def main() -> int:
    with (ROOT / ".run.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        try:
            set_up()
        except InUse:
            print("run: the workspace needs setting up, but is in use, so it stays as it is.")
        except SetupError as error:
            print(f"run: {error}")
            return 1
        except KeyboardInterrupt:
            print("run: interrupted. The next ./run sets up again.")
            return 130
        fcntl.flock(IN_USE_DESCRIPTOR, fcntl.LOCK_SH)
    return 0


if __name__ == "__main__":
    sys.exit(main())
