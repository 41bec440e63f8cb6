"""Where runs are carried out: the interface, and this computer."""

import threading
from pathlib import Path
from typing import Protocol

import psutil

from ttql_agent.experiments.plan import Run
from ttql_agent.experiments.process import WorkerPool

# A drone worker, with torch loaded and the fast preset's replay full.
_WORKER_BYTES = 1_000_000_000


class Runner(Protocol):
    def capacity(self) -> int:
        """Return how many runs should be under way now."""

    def run(self, run: Run, out: Path, log: Path, abandoned: threading.Event) -> None:
        """Fill the run folder `out` and the log, or raise why not. Many threads call it at once."""

    def close(self) -> None: ...


class LocalRunner:
    def __init__(self, workers: int, threads_each: int) -> None:
        cores = len(psutil.Process().cpu_affinity())
        fitting = psutil.virtual_memory().available // _WORKER_BYTES
        self._workers = workers or max(min(cores // threads_each, fitting), 1)
        self._pool = WorkerPool()

    def capacity(self) -> int:
        return self._workers

    def run(self, run: Run, out: Path, log: Path, abandoned: threading.Event) -> None:
        self._pool.run(run.kind, run.values, out, log, abandoned.is_set)

    def close(self) -> None:
        self._pool.close()
