"""What every package's tests share: isolation from the user's ROS and cache, and real processes."""

import csv
import fcntl
import importlib.util
import json
import os
import subprocess
import time
import uuid
from pathlib import Path

import psutil
import pytest
from hypothesis import settings

settings.register_profile("ttql", derandomize=True, deadline=None, max_examples=60, database=None)
settings.register_profile("thorough", deadline=None, max_examples=600, database=None)
settings.load_profile("ttql")


def pytest_configure(config):
    config.addinivalue_line("markers", "ros: needs rclpy and the built ttql_msgs")
    config.addinivalue_line("markers", "realtime: asserts deadlines, so it runs with no other test")
    # Nodes keep to loopback by themselves. These ids are clear of the usual low ones, and each
    # worker has its own, since mock drivers use the real ones' absolute topics.
    worker = os.environ.get("PYTEST_XDIST_WORKER")
    first = os.getppid() + int(worker.removeprefix("gw")) if worker else os.getpid()
    os.environ["ROS_DOMAIN_ID"] = str(70 + first % 30)
    os.environ["ROS_PYTHON_CHECK_FIELDS"] = "1"


def pytest_runtest_setup(item):
    if item.get_closest_marker("ros") and not importlib.util.find_spec("rclpy"):
        pytest.skip("ROS 2 is not installed")


@pytest.fixture(autouse=True, scope="session")
def _private_folders(tmp_path_factory):
    os.environ["XDG_CACHE_HOME"] = str(tmp_path_factory.mktemp("cache"))
    os.environ["ROS_LOG_DIR"] = str(tmp_path_factory.mktemp("ros_log"))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item):
    """Share the computer among the workers, except during a `realtime` test."""
    folder = Path(item.config.getoption("basetemp") or ".").parent
    if not hasattr(item.config, "workerinput"):
        return (yield)
    with (folder / "computer.lock").open("w") as computer:
        with (folder / "queue.lock").open("w") as queue:
            fcntl.flock(queue, fcntl.LOCK_EX)
            alone = item.get_closest_marker("realtime")
            fcntl.flock(computer, fcntl.LOCK_EX if alone else fcntl.LOCK_SH)
        try:
            return (yield)
        finally:  # Explicitly, since a forked child may still hold the file.
            fcntl.flock(computer, fcntl.LOCK_UN)


@pytest.fixture(autouse=True)
def _private_working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def namespace():
    return f"test_{uuid.uuid4().hex[:8]}"


@pytest.fixture
def spawn():
    """Start a process whose output is captured, and leave none of its family running."""
    started = []

    def start(*command, **options):
        process = subprocess.Popen(
            [str(part) for part in command],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
            **options,
        )
        started.append(process)
        return process

    yield start
    for process in started:
        if process.poll() is None:
            family = [*psutil.Process(process.pid).children(recursive=True), process]
            for member in family:
                member.terminate()
            try:
                process.communicate(timeout=40)
            except subprocess.TimeoutExpired:
                os.killpg(process.pid, 9)


@pytest.fixture(scope="session")
def wait_until():
    def wait(condition, timeout_s=90):
        deadline = time.monotonic() + timeout_s
        while not (result := condition()):
            assert time.monotonic() < deadline, "timed out"
            time.sleep(0.05)
        return result

    return wait


@pytest.fixture(scope="session")
def read_run():
    """Return a run folder's summary and the rows of its episodes.csv."""

    def read(folder):
        with (folder / "episodes.csv").open() as file:
            return json.loads((folder / "summary.json").read_text()), list(csv.DictReader(file))

    return read
