"""How long the commands keep their user waiting, each the median of three.

    ./run python benchmarks/waits.py

ros_round.py has the time to the first action over ROS, and camera_speed.py a map's import.
"""

import statistics
import subprocess
import tempfile
from contextlib import redirect_stderr, redirect_stdout
from functools import partial
from io import StringIO
from pathlib import Path

from stopwatch import seconds

from ttql_agent.runs.drone_run import run_drone
from ttql_agent.runs.watcher import LiveRun
from ttql_agent.settings.drone import DroneSettings
from ttql_agent.settings.layers import resolve
from ttql_agent.task.drone_env import DroneEnv
from ttql_ros.stopping import StopRequest

COMMANDS = {
    "--help": 0,
    "up drone --help": 0,
    "up drone stpes:=1": 1,
    "train drone steps:=1 evaluation_flights:=0": 0,
    "evaluate run": 0,
    "report run": 0,
    "train gridworld": 0,
}


def call(folder: Path, arguments: str, status: int) -> None:
    done = subprocess.run(["ttql", *arguments.split()], cwd=folder, capture_output=True, text=True)
    if done.returncode != status:
        raise SystemExit(done.stderr)


def main(folder: Path) -> None:
    settings = resolve(DroneSettings, {"out": folder / "run", "evaluation_flights": 1})
    saves_s: list[float] = []
    steps_left = iter(reversed(range(settings.steps)))

    def save_near_the_end(run: LiveRun) -> None:
        if 0 < next(steps_left) <= 3:
            saves_s.append(seconds(run.save))

    with redirect_stderr(StringIO()), redirect_stdout(StringIO()):
        run_drone(settings, StopRequest(), DroneEnv(settings), save_near_the_end)
    print(f"{'a checkpoint at the end of the default run':50}{statistics.median(saves_s):6.2f} s")
    for arguments, status in COMMANDS.items():
        times_s = [seconds(partial(call, folder, arguments, status)) for _ in range(3)]
        print(f"ttql {arguments:45}{statistics.median(times_s):6.2f} s", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(name))
