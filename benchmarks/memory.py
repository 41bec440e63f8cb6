"""The most memory that each process of a run holds, and whether a long run grows or slows.

    ./run python benchmarks/memory.py

The `paper` run fills 150,000 frames of replay with random flight, then learns with TTQL and writes
its checkpoint. It needs 7 GB of memory and 6 GB of disk.
"""

import json
import subprocess
import tempfile
import time
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

import psutil

PAPER = ("train", "drone", "preset:=paper", "evaluation_flights:=0")


def sampled_gb(out: Path, *arguments: str) -> dict[str, list[float]]:
    """Run `ttql`, and return each process's resident memory through the run."""
    samples = defaultdict(list)
    command = ["ttql", *arguments, f"out:={out}"]
    with psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as run:
        while run.poll() is None:
            with suppress(psutil.Error, IndexError):
                for process in (run, *run.children()):
                    name = Path(process.cmdline()[1]).name
                    samples[name].append(process.memory_info().rss / 1e9)
            time.sleep(0.1)
    if run.returncode:
        raise SystemExit(f"{' '.join(command)} failed.")
    return samples


def steps_per_s(out: Path) -> str:
    return f"{json.loads((out / 'summary.json').read_text())['steps_per_s']:,.0f} steps/s"


def main(folder: Path) -> None:
    peaks = sampled_gb(folder / "up", "up", "drone")
    print(f"ttql up drone, {steps_per_s(folder / 'up')}:")
    for name, samples in peaks.items():
        print(f"  {name:20}{max(samples):5.2f} GB")

    for steps in (20_000, 200_000):
        out, given = folder / str(steps), (f"steps:={steps}", "evaluation_flights:=0")
        samples = sampled_gb(out, "train", "drone", *given)["ttql"]
        tenths = " ".join(f"{samples[len(samples) * n // 10]:.2f}" for n in range(1, 10))
        print(f"{steps:,} steps, {steps_per_s(out)}: {tenths}, at most {max(samples):.2f} GB")

    sampled_gb(folder / "source", *PAPER, "transfer:=none", "steps:=1")
    full = ("replay_size:=150000", "warmup_steps:=150000", "steps:=150160", "checkpoint_every:=1e9")
    samples = sampled_gb(folder / "paper", *PAPER, *full, f"source:={folder / 'source'}")["ttql"]
    print(f"paper with 150,000 frames: {max(samples):.2f} GB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(name))
