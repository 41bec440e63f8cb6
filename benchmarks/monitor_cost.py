"""What the monitor costs a drone run over ROS: steps a second without it, idle, and watched.

One run alternates between the three, so that each meets the same stage of learning.

    ./run python benchmarks/monitor_cost.py [name:=value ...]
"""

import os
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from functools import partial
from pathlib import Path
from statistics import fmean, stdev

import psutil
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import Image
from std_msgs.msg import Float64
from visualization_msgs.msg import Marker, MarkerArray

from ttql_agent.monitor.status_view import FIGURES
from ttql_ros.node import Host, open_node

ROUNDS, SETTLE_S, SPAN_S = 5, 0.8, 2.0
TOPICS = {
    "monitor/overlay": Image,
    "monitor/world": MarkerArray,
    "monitor/drone": MarkerArray,
    "monitor/path": Marker,
    "monitor/crashes": Marker,
    "/diagnostics": DiagnosticArray,
    **{f"monitor/{name}": Float64 for name in FIGURES},
}


def steps_so_far(episodes: Path) -> tuple[int, float]:
    """Return the steps of the episodes that have ended, and when the last one did."""
    while True:
        ended_s = episodes.stat().st_mtime
        names, *_, last = (line.split(",") for line in episodes.read_text().splitlines())
        if episodes.stat().st_mtime == ended_s:
            return int(last[names.index("total_steps")]), ended_s


def spin(host: Host, duration_s: float) -> None:
    end_s = time.monotonic() + duration_s
    while time.monotonic() < end_s:
        host.spin_once()


def measure(host: Host, monitor: psutil.Process, episodes: Path) -> None:
    rates, loads = defaultdict(list), defaultdict(list)
    heard: Counter[str] = Counter()

    def count(name: str, _: bytes) -> None:
        heard[name] += 1

    for case in ("watched", "idle", "stopped") * ROUNDS:
        monitor.send_signal(signal.SIGSTOP if case == "stopped" else signal.SIGCONT)
        subscriptions = [
            host.node.create_subscription(
                kind,
                name,
                partial(count, name),
                qos_profile_sensor_data,
                raw=True,
            )
            for name, kind in TOPICS.items()
            if case == "watched"
        ]
        spin(host, SETTLE_S)
        (steps, began_s), used_s = steps_so_far(episodes), sum(monitor.cpu_times()[:2])
        before = heard["monitor/overlay"]
        spin(host, SPAN_S)
        later, ended_s = steps_so_far(episodes)
        rates[case].append((later - steps) / (ended_s - began_s))
        loads[case].append((sum(monitor.cpu_times()[:2]) - used_s) / SPAN_S)
        rates[f"{case} overlays"].append((heard["monitor/overlay"] - before) / SPAN_S)
        for subscription in subscriptions:
            host.node.destroy_subscription(subscription)
    monitor.resume()
    for case in ("stopped", "idle", "watched"):
        print(
            f"monitor {case}: {fmean(rates[case]):.0f} ± {stdev(rates[case]):.0f} steps/s (mean "
            f"and deviation of {ROUNDS}), {fmean(loads[case]):.1%} of a core, "
            f"{fmean(rates[f'{case} overlays']):.1f} overlays/s"
        )


def main() -> None:
    namespace = f"monitor_cost_{os.getpid()}"
    with tempfile.TemporaryDirectory() as folder, open_node("viewer", namespace) as host:
        settings = ["transfer:=none", "steps:=1e8", "episode_steps:=30", *sys.argv[1:]]
        command = ["ttql", "up", "drone", *settings, f"namespace:={namespace}", f"out:={folder}"]
        with subprocess.Popen(command, stderr=subprocess.DEVNULL) as run:
            try:
                episodes = Path(folder, "episodes.csv")
                while not (episodes.exists() and episodes.read_text().count("\n") > 100):
                    if run.poll() is not None:
                        sys.exit(f"this failed: {' '.join(command)}")
                    time.sleep(0.1)
                nodes = psutil.Process(run.pid).children()
                measure(host, next(each for each in nodes if each.name() == "monitor"), episodes)
            finally:
                run.terminate()


if __name__ == "__main__":
    main()
