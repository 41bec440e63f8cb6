"""Run the speed benchmarks one after another, or those that are named.

    ./run python benchmarks [NAME ...]

All of them take about half an hour on two cores. Leave the computer alone meanwhile.
"""

import subprocess
import sys
from pathlib import Path

NAMES = (
    "learner_speed",
    "time_to_fly",
    "camera_speed",
    "ros_round",
    "tabular_speed",
    "sweep_scaling",
    "memory",
    "waits",
    "airsim_step",
    "flight_latency",
    "monitor_cost",
)

if __name__ == "__main__":
    failed = []
    for name in sys.argv[1:] or NAMES:
        print(f"\n== {name}", flush=True)
        if subprocess.call([sys.executable, Path(__file__).with_name(f"{name}.py")]):
            failed.append(name)
    sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)
