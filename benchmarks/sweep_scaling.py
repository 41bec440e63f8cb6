"""Wall time of one drone sweep with one worker and with more.

    ./run python benchmarks/sweep_scaling.py [name:=value ...]

`workers` is the number to set against one, by default 2. The other settings go to the sweep. It is
the whole command that is timed, with its checks and its workers' start, but without the report.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

from ttql_agent.settings.layers import parse_assignments

SWEEP = """
job: drone
seeds: 8
settings: {steps: 10000, evaluation_flights: 0}
conditions:
  No transfer: {transfer: none}
"""


def wall_s(folder: Path, name: str, settings: dict[str, str]) -> float:
    given = {**settings, "out": str(folder / name), "report": "false"}
    command = ["ttql", "sweep", str(folder / "sweep.yaml")]
    began = time.perf_counter()
    subprocess.run([*command, *map(":=".join, given.items())], check=True)
    return time.perf_counter() - began


def main() -> None:
    settings = parse_assignments(sys.argv[1:])
    counts = ("1", settings.pop("workers", "2"))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "sweep.yaml").write_text(SWEEP)
        # This fills the caches of numba and of the disk, which would count against the first.
        wall_s(folder, "warm", settings | {"seeds": "1", "steps": "10"})
        times = [
            wall_s(folder, f"timed-{index}", settings | {"workers": count})
            for index, count in enumerate(counts)
        ]
    print(f"{'workers':>7} {'wall time':>11} {'speed':>7}")
    for count, seconds in zip(counts, times, strict=True):
        print(f"{count:>7} {seconds:9.1f} s {times[0] / seconds:6.2f}×")


if __name__ == "__main__":
    main()
