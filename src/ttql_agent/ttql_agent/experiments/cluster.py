"""Runs on a Dask cluster. Each thread of a Dask worker drives a worker process of ours."""

import threading
import time
from pathlib import Path

from ttql_agent.experiments.parcel import Parcel, Reply, carry_out, pack, unpack
from ttql_agent.experiments.plan import Run
from ttql_agent.experiments.process import WorkerPool
from ttql_ros.errors import TtqlError

try:
    import distributed
except ImportError as error:
    raise TtqlError(
        "scheduler needs Dask, here and on the cluster: pip install distributed"
    ) from error

_CONNECT_S = 10
_RECOUNT_S = 5
_POLL_S = 0.1
_POOL = WorkerPool()


def _on_the_cluster(parcel: Parcel) -> Reply:
    worker = distributed.get_worker()
    task = worker.state.tasks[worker.get_current_task()]
    # Dask can't interrupt a task, but marks one that nobody waits for any more.
    return carry_out(parcel, _POOL, Path(worker.local_directory), lambda: task.state == "cancelled")


class ClusterRunner:
    def __init__(self, address: str, workers: int) -> None:
        try:
            self._client = distributed.Client(address, timeout=_CONNECT_S, set_as_default=False)
        except (OSError, ValueError) as error:
            raise TtqlError(
                f"scheduler: no Dask scheduler answers at {address}: {error}"
            ) from error
        self._workers, self._threads, self._counted = workers, 0, -float("inf")

    def capacity(self) -> int:
        if not self._workers and time.monotonic() - self._counted > _RECOUNT_S:
            self._threads, self._counted = sum(self._client.nthreads().values()), time.monotonic()
        # A queue keeps the workers busy, and is what makes an adaptive cluster grow.
        return self._workers or 2 * self._threads + 1

    def run(self, run: Run, out: Path, log: Path, abandoned: threading.Event) -> None:
        future = self._client.submit(_on_the_cluster, pack(run.kind, run.values), pure=False)
        while not future.done():
            if abandoned.wait(_POLL_S):
                future.cancel()
                raise TtqlError("the sweep was stopped.")
        unpack(future.result(), out, log)

    def close(self) -> None:
        self._client.close()
