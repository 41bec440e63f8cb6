"""The ways to install without ./run, each on a copy of the checkout. Nothing is downloaded."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from importlib import metadata
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from setuptools.config.pyprojecttoml import load_file

ROOT = Path(__file__).resolve().parents[2]
PACKAGES = sorted(path.parent.name for path in ROOT.glob("src/*/setup.py"))
OFFLINE = ("--no-deps", "--no-build-isolation", "--no-index", "--no-cache-dir", "--quiet")


def call(*command, env=None, cwd=None):
    result = subprocess.run(command, env=env, cwd=cwd, capture_output=True, text=True, timeout=600)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def copy_checkout(clone):
    built = shutil.ignore_patterns("__pycache__", "*.egg-info")
    for name in ("src", "config", "launch"):
        shutil.copytree(ROOT / name, clone / name, symlinks=True, ignore=built)
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, clone)
    return clone


def files_in(folder):
    """Return the name and content of every file, through links, that isn't Python's cache."""
    return {
        str(Path(parent, name).relative_to(folder)): Path(parent, name).read_bytes()
        for parent, _, names in os.walk(folder, followlinks=True)
        for name in names
        if "__pycache__" not in parent and not name.startswith(".")
    }


def assert_same_files(installed, source):
    theirs, ours = files_in(installed), files_in(source)
    assert ours
    assert sorted(theirs) == sorted(ours)
    assert [name for name in ours if theirs[name] != ours[name]] == []


def needed_distributions(lines):
    found, waiting = {}, list(lines)
    while waiting:
        wanted = Requirement(waiting.pop())
        name = canonicalize_name(wanted.name)
        if name not in found and (not wanted.marker or wanted.marker.evaluate({"extra": ""})):
            found[name] = metadata.distribution(name)
            waiting += found[name].requires or []
    return found.values()


class BareVenv:
    """Has links to ttql's declared dependencies and to pip, and so no ROS and no checkout."""

    def __init__(self, folder):
        venv.create(folder, symlinks=True)
        self.bin = folder / "bin"
        self.site = Path(sysconfig.get_path("purelib", "posix_prefix", {"base": folder}))
        self.env = {"HOME": str(folder), "PATH": os.environ["PATH"]}
        declared = load_file(ROOT / "pyproject.toml")["project"]["dependencies"]
        for each in needed_distributions([*declared, "pip", "setuptools"]):
            for name in {file.parts[0] for file in each.files} - {"..", "__pycache__"}:
                if not (self.site / name).exists():
                    (self.site / name).symlink_to(each.locate_file(name))

    def run(self, program, *arguments):
        return call(self.bin / program, *arguments, env=self.env)

    def pip(self, command, *arguments):
        self.run("python", "-m", "pip", command, *OFFLINE, *arguments)

    def assert_has_every_file(self):
        for package in PACKAGES:
            assert_same_files(self.site / package, ROOT / "src" / package / package)


def test_wheel_trains_a_drone_without_ros_or_the_checkout(tmp_path, read_run):
    bare, clone = BareVenv(tmp_path / "venv"), copy_checkout(tmp_path / "clone")
    bare.pip("wheel", "--wheel-dir=dist", clone)
    shutil.rmtree(clone)
    bare.pip("install", "--no-compile", *Path("dist").iterdir())
    bare.assert_has_every_file()
    find = "from importlib.util import find_spec as f; print(f('rclpy'), f('ttql_agent').origin)"
    assert bare.run("python", "-c", find) == f"None {bare.site}/ttql_agent/__init__.py\n"

    brief = ("steps:=80", "warmup_steps:=50", "evaluation_flights:=0")
    bare.run("ttql", "train", "drone", *brief, "out:=run")
    summary, _ = read_run(Path("run"))
    assert (summary["completed"], summary["steps"]) == (True, 80)
    assert summary["updates"] > 0


@pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")
def test_pip_install_from_git_gives_the_same_files_and_the_command(tmp_path):
    bare, clone = BareVenv(tmp_path / "venv"), copy_checkout(tmp_path / "clone")
    author = ("-c", "user.name=test", "-c", "user.email=test@ttql.invalid")
    for command in (["init"], ["add", "."], [*author, "commit", "--message=all"]):
        call("git", *command, env=bare.env, cwd=clone)
    bare.pip("install", "--no-compile", f"git+{clone.as_uri()}")
    shutil.rmtree(clone)
    bare.assert_has_every_file()
    assert "in paper" in bare.run("ttql", "train", "drone", "--help")


def without_this_workspace():
    """Return the environment with ROS itself, but with none of ttql's packages on any path."""
    ours = {*PACKAGES, "ttql_msgs"}
    environment = {name: value for name, value in os.environ.items() if "COLCON" not in name}
    for name, value in environment.items():
        if name.endswith("PATH"):
            kept = [entry for entry in value.split(os.pathsep) if not ours & {*Path(entry).parts}]
            environment[name] = os.pathsep.join(kept)
    return environment


@pytest.mark.ros
def test_colcon_build_in_another_workspace_gives_the_nodes_and_launch_files(
    tmp_path, namespace, read_run
):
    copy_checkout(tmp_path / "src" / "ttql")
    environment, install = without_this_workspace(), tmp_path / "install"
    call(sys.executable, "-m", "colcon", "build", env=environment)
    for folder in ("src", "build"):
        shutil.rmtree(tmp_path / folder)

    share = install / "ttql_agent" / "share" / "ttql_agent"
    assert_same_files(share / "config", ROOT / "config")
    assert_same_files(share / "launch", ROOT / "launch")

    def sourced(*command):
        return call(
            "bash", "-c", '. install/local_setup.bash && "$@"', "-", *command, env=environment
        )

    find = "import importlib.util as u, sys; print(*(u.find_spec(n).origin for n in sys.argv[1:]))"
    origins = sourced(sys.executable, "-c", find, "ttql_msgs", *PACKAGES).split()
    assert all(Path(origin).is_relative_to(install) for origin in origins), origins
    for package, origin in zip(PACKAGES, origins[1:], strict=True):
        assert_same_files(Path(origin).parent, ROOT / "src" / package / package)

    ttql = install / "ttql_agent" / "lib" / "ttql_agent" / "ttql"
    settings = (f"namespace:={namespace}",)
    nodes = json.loads(sourced(ttql, "graph", "drone", *settings))["nodes"]
    assert len(nodes) >= 4
    for node in nodes:
        package = node["package"]
        assert os.access(install / package / "lib" / package / node["executable"], os.X_OK)
    sourced(ttql, "up", "gridworld", *settings, "episodes:=2", "episode_steps:=30", "out:=run")
    assert read_run(Path("run"))[0]["steps"] == 60
