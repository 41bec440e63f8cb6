import fcntl
import importlib.util
import os
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture
def clone(tmp_path):
    """A copy of what ./run reads, with nothing set up."""
    for name in ("scripts", "requirements"):
        shutil.copytree(ROOT / name, tmp_path / name)
    for name in ("run", "pyproject.toml"):
        shutil.copy(ROOT / name, tmp_path)
    (tmp_path / "src/a_msgs/msg").mkdir(parents=True)
    return tmp_path


@pytest.fixture
def workspace(clone):
    spec = importlib.util.spec_from_file_location("workspace", clone / "scripts" / "workspace.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    with (clone / ".run.busy").open("w") as busy:
        module.IN_USE_DESCRIPTOR = busy.fileno()
        yield module


def test_a_missing_compiler_is_named_before_anything_is_installed(clone):
    sourced = {"CXX": "no-such-compiler", "ROS_DISTRO": "jazzy", "AMENT_PREFIX_PATH": str(clone)}
    result = subprocess.run(
        [clone / "run", "touch", "ran"], env=os.environ | sourced, capture_output=True, text=True
    )
    assert result.returncode == 1
    assert "needs a C++ compiler (g++)" in result.stderr
    assert not (clone / ".venv").exists()
    assert not Path("ran").exists()


def test_a_stage_is_skipped_updated_or_begun_afresh_after_an_interruption(clone, workspace):
    folder, found = clone / "made", []

    def work(interrupted=False):
        found.append(folder.exists())
        folder.mkdir(exist_ok=True)
        if interrupted:
            raise KeyboardInterrupt

    for inputs in ("a", "a", "b"):
        workspace.stage(folder / "stamp", inputs, [folder], work)
    assert found == [False, True]
    with pytest.raises(KeyboardInterrupt):
        workspace.stage(folder / "stamp", "c", [folder], lambda: work(interrupted=True))
    workspace.stage(folder / "stamp", "b", [folder], work)
    assert found == [False, True, True, False]


def test_a_message_needs_a_build_and_a_python_file_does_not(clone, workspace):
    before = workspace.build_inputs("")
    (clone / "src/a_msgs/node.py").write_text("print()")
    assert workspace.build_inputs("") == before
    (clone / "src/a_msgs/msg/A.msg").write_text("bool a")
    assert workspace.build_inputs("") != before


@pytest.mark.parametrize(
    ("system", "machine", "distribution", "origin"),
    [
        ("Linux", "x86_64", "", "wheels"),
        ("Linux", "aarch64", "", "none"),
        ("Darwin", "x86_64", "", "none"),
        ("Linux", "aarch64", "humble", "humble"),
    ],
)
def test_where_ros_comes_from(workspace, monkeypatch, system, machine, distribution, origin):
    monkeypatch.setattr("platform.system", lambda: system)
    monkeypatch.setattr("platform.machine", lambda: machine)
    monkeypatch.setenv("ROS_DISTRO", distribution)
    monkeypatch.setenv("AMENT_PREFIX_PATH", "/opt/ros/any")
    assert workspace.ros_origin() == origin


def test_a_space_in_the_clones_path_is_named(clone):
    moved = shutil.copytree(clone, clone / "my clone")
    sourced = {"ROS_DISTRO": "jazzy", "AMENT_PREFIX_PATH": str(clone)}
    result = subprocess.run([moved / "run", "true"], env=os.environ | sourced, capture_output=True)
    assert result.returncode == 1
    assert b"a path with a space" in result.stderr


def test_a_workspace_in_use_is_not_rebuilt_under_the_running_command(clone):
    (clone / ".venv").mkdir()
    (clone / ".venv/environment.sh").write_text("export OLD=still\n")
    with (clone / ".run.busy").open("w") as running:
        fcntl.flock(running, fcntl.LOCK_SH)
        result = subprocess.run([clone / "run", "printenv", "OLD"], capture_output=True, text=True)
    assert result.stdout == "still\n"
    assert "in use" in result.stderr
