"""The handle on a worker process, and a pool of them. A crash costs only the run under way."""

import json
import os
import queue
import select
import signal
import subprocess
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from ttql_ros.errors import TtqlError

# How long a run may take to stop, before its process is killed.
PATIENCE_S = 10
_POLL_S = 0.1
_ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL", "NUMBA")}


class _Worker:
    def __init__(self, log: Path) -> None:
        with log.open("ab") as early_errors:
            self._process = subprocess.Popen(
                [sys.executable, "-m", "ttql_agent.experiments.worker"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=early_errors,
                env=os.environ | _ONE_THREAD,
                # Orders hold absolute paths, and no file of the user's is to shadow a module.
                cwd=os.sep,
                text=True,
            )

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def carry_out(self, order: Mapping[str, Any], abandoned: Callable[[], object]) -> None:
        orders, answers = self._process.stdin, self._process.stdout
        assert orders
        assert answers
        with suppress(BrokenPipeError):
            print(json.dumps(order), file=orders, flush=True)
        while not select.select([answers], [], [], _POLL_S)[0]:
            if abandoned():
                raise TtqlError("the sweep was stopped.")
        if not (answer := answers.readline()):
            status = self._process.wait()
            cause = signal.strsignal(-status) if status < 0 else f"status {status}"
            raise TtqlError(f"its worker died ({cause}).")
        if (fault := json.loads(answer)) is not None:
            raise TtqlError(fault)

    def close(self) -> None:
        try:
            self._process.communicate(timeout=PATIENCE_S)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.communicate()


class WorkerPool:
    """Any thread may call it. It keeps as many processes as have been needed at once."""

    def __init__(self) -> None:
        self._idle: queue.SimpleQueue[_Worker] = queue.SimpleQueue()

    def run(
        self,
        kind: str,
        values: Mapping[str, Any],
        out: Path,
        log: Path,
        abandoned: Callable[[], object],
    ) -> None:
        """Fill the run folder `out`, or raise why not."""
        worker = self._idle_worker() or _Worker(log)
        order = {"kind": kind, "values": {**values, "out": str(out)}, "log": str(log)}
        try:
            worker.carry_out(order, abandoned)
        except BaseException:
            worker.close()  # A failure may have left anything behind in it.
            raise
        self._idle.put(worker)

    def _idle_worker(self) -> _Worker | None:
        with suppress(queue.Empty):
            while not (worker := self._idle.get_nowait()).alive:
                worker.close()
            return worker
        return None

    def close(self) -> None:
        while worker := self._idle_worker():
            worker.close()
