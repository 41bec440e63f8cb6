"""`ttql doctor`: checks the installation and a backend, and says what to mend."""

import importlib.metadata
import importlib.util
import platform
from collections.abc import Iterator
from typing import NamedTuple

from ttql_agent.settings.drone import DroneSettings
from ttql_ros.errors import TtqlError
from ttql_ros.stopping import StopRequest


class Finding(NamedTuple):
    good: bool
    subject: str
    text: str


def examine(settings: DroneSettings, stop: StopRequest) -> int:
    """Print each finding as it comes. Return 1 if anything needs mending."""
    faults = 0
    for finding in _findings(settings, stop):
        faults += not finding.good
        print(f"{'ok ' if finding.good else 'FIX'}  {finding.subject}: {finding.text}", flush=True)
    print(f"{faults} to fix." if faults else "All is well.")
    return int(faults > 0)


def _findings(settings: DroneSettings, stop: StopRequest) -> Iterator[Finding]:
    versions = [
        f"{name} {importlib.metadata.version(name)}" for name in ("torch", "numpy", "numba")
    ]
    yield Finding(True, "Python", ", ".join([platform.python_version(), *versions]))
    missing = [name for name in ("rclpy", "ttql_msgs") if not importlib.util.find_spec(name)]
    if missing:
        way = "Use ./run, or source a built workspace. `ttql train` works without."
        yield Finding(False, "ROS 2", f"no {' and no '.join(missing)}. {way}")
    else:
        yield Finding(True, "ROS 2", "rclpy and ttql_msgs are installed")
    if not settings.is_real:
        yield _simulator(settings)
    elif not missing:
        from ttql_agent.nodes.driver_survey import survey_driver

        yield from survey_driver(settings, stop)


def _simulator(settings: DroneSettings) -> Finding:
    from ttql_agent.task.vehicles import open_vehicle

    try:
        open_vehicle(settings).close()
    except TtqlError as error:
        return Finding(False, settings.backend, str(error))
    return Finding(True, settings.backend, f"{settings.place} is ready")
