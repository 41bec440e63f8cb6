"""Keeps the workers busy: starts each run once it may, and files it away once it has finished."""

import shutil
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from pathlib import Path

from ttql_agent.experiments.plan import Run
from ttql_agent.experiments.runners import Runner
from ttql_agent.settings.sweep import MAX_RUNS
from ttql_ros.errors import TtqlError
from ttql_ros.stopping import StopRequest

UNFINISHED = "unfinished"
LOG = "run.log"
_POLL_S = 0.1


def run_all(
    runs: Sequence[Run],
    runner: Runner,
    folder: Path,
    stop: StopRequest,
    on_end: Callable[[Run, str | None], object],
) -> None:
    """Carry the runs out, in their order where they may. `on_end` hears why one failed."""
    scratch = folder / UNFINISHED
    shutil.rmtree(scratch, ignore_errors=True)
    scratch.mkdir(exist_ok=True)
    waiting, abandoned = list(runs), threading.Event()
    going: dict[Future[None], Run] = {}
    with ThreadPoolExecutor(MAX_RUNS) as threads:  # It makes only those that are needed.
        try:
            while (waiting or going) and not stop:
                while len(going) < runner.capacity():
                    if (index := _next_ready(waiting, list(going.values()))) is None:
                        break
                    run = waiting.pop(index)
                    going[threads.submit(_carry_out, run, runner, scratch, abandoned)] = run
                for future in wait(going, _POLL_S, FIRST_COMPLETED).done:
                    run, fault = going.pop(future), _fault(future)
                    if not (fault and stop):  # Ctrl-C reaches the workers too.
                        on_end(run, fault)
        finally:
            abandoned.set()
    if not any(scratch.iterdir()):
        scratch.rmdir()


def _next_ready(waiting: Sequence[Run], going: Sequence[Run]) -> int | None:
    """Return the first run that waits neither for its source nor for its AirSim."""
    ports = {run.airsim_port for run in going} - {None}
    ahead = {run.folder for run in going}
    for index, run in enumerate(waiting):
        if run.airsim_port not in ports and not (run.source and run.source.folder in ahead):
            return index
        ahead.add(run.folder)
    return None


def _carry_out(run: Run, runner: Runner, scratch: Path, abandoned: threading.Event) -> None:
    if run.source and not run.source.folder.exists():
        raise TtqlError(f"the {run.source.title} failed.")
    out, log = scratch / run.folder.name, scratch / f"{run.folder.name}.log"
    run.check_inputs()
    try:
        runner.run(run, out, log, abandoned)
    except TtqlError as error:
        raise TtqlError(f"{error} Log: {log}") from error
    run.check_inputs()
    log.rename(out / LOG)
    run.folder.parent.mkdir(exist_ok=True)
    out.rename(run.folder)


def _fault(future: Future[None]) -> str | None:
    if (error := future.exception()) is None:
        return None
    return str(error) if isinstance(error, TtqlError) else f"{type(error).__name__}: {error}"
