"""A drone run: get the source, learn the target task, evaluate, and fill the run folder."""

import shutil
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

import gymnasium
from filelock import FileLock, Timeout

from ttql_agent.runs.checkpoint import stored_facts, stored_progress
from ttql_agent.runs.evaluation import (
    Policy,
    evaluation_defaults,
    evaluation_summary,
    evaluation_table,
    fly,
    random_policy,
)
from ttql_agent.runs.flights import FlightMeter, flight_summary
from ttql_agent.runs.folder import (
    REPORT,
    SETTINGS,
    open_run_folder,
    settings_text,
    write_summary,
    write_whole,
)
from ttql_agent.runs.source import check_source, shipped_source, stock_folder, stock_settings
from ttql_agent.runs.training import Training, new_agent
from ttql_agent.runs.watcher import Watcher, unwatched
from ttql_agent.settings.drone import STOCK, DroneSettings, EvaluationSettings
from ttql_agent.settings.layers import resolve
from ttql_agent.settings.run import UNUSED_SOURCE
from ttql_agent.task.actions import ACTION_GRID
from ttql_agent.task.drone_env import DroneEnv
from ttql_ros.errors import TtqlError
from ttql_ros.stopping import Stopped, StopRequest


def run_drone(
    settings: DroneSettings,
    stop: StopRequest,
    env: gymnasium.Env[Any, Any],
    watch: Watcher = unwatched,
    brief: bool = False,
) -> Path:
    """Run the job on `env`, print the result and return the run folder.

    A `brief` run has no plot, no random flights and no result in print, and can't be resumed.
    """
    progress = stored_progress(settings.resume, settings) if settings.resume else None
    if settings.source != STOCK and not settings.uses_source:
        print(UNUSED_SOURCE, file=sys.stderr)
    source = _source(settings, stop) if settings.uses_source and not progress else None
    settings, agent = new_agent(settings, settings.frame_shape, ACTION_GRID, source)
    with open_run_folder(settings, "drone") as folder:
        meter = FlightMeter(env)
        origin = stored_facts(folder)["source"] if progress else str(source or "")
        facts = {"job": "drone", "source": origin}
        training = Training(settings, agent, folder, facts, meter.columns, resumable=not brief)
        if progress:
            repeatable = settings.backend == "builtin" and not settings.real_time
            training.restore(progress, repeatable)
        if settings.resume:
            write_whole(folder / SETTINGS, settings_text(settings))
        run = DroneRun(settings, training, origin, brief)
        try:
            with meter:
                run.train(meter, stop, watch)
            run.evaluate(stop)
        except (Stopped, TtqlError):
            with suppress(OSError):  # A full disk must not hide why the run has stopped.
                run.save()
            if not brief:
                print(f"Stopped after {run.summary['steps']:,} steps: {folder}", file=sys.stderr)
            raise
        run.save()
    if not brief:
        print(run.result(), flush=True)
    return folder


class DroneRun:
    def __init__(
        self, settings: DroneSettings, training: Training, source: str, brief: bool
    ) -> None:
        self._settings, self._training, self._brief = settings, training, brief
        self.folder = training.folder
        self.summary: dict[str, Any] = {"source": source or None}

    def train(self, env: gymnasium.Env[Any, Any], stop: StopRequest, watch: Watcher) -> None:
        try:
            self._training.run(env, f"learning {self._settings.place}", stop, watch)
        finally:
            self.summary |= flight_summary(self._training.rows) | self._training.summary()
        write_summary(self.folder, self.summary)

    def evaluate(self, stop: StopRequest) -> None:
        if not (flights := self._settings.evaluation_flights):
            return
        settings = resolve(
            EvaluationSettings, {"episodes": flights}, evaluation_defaults(self._settings)
        )
        policies: dict[str, Policy] = {"learnt": self._training.agent.policy.best_action}
        if not self._brief:
            policies["random"] = random_policy(settings.seed)
        self.summary["evaluation"] = {
            name: evaluation_summary(fly(policy, settings, f"flying the {name} policy", stop))
            for name, policy in policies.items()
        }

    def save(self) -> None:
        write_summary(self.folder, self.summary)
        if not self._brief:
            from ttql_agent.runs.drone_report import draw_report  # Matplotlib is slow to load.

            draw_report(self.folder / REPORT, self._settings, self._training.rows, self.summary)

    def result(self) -> str:
        summary = self.summary
        lines = [
            f"Learnt {self._settings.place} in {summary['steps']:,} steps with "
            f"{summary['crashes']:,} crashes, at {summary['steps_per_s']:,.0f} steps/s."
        ]
        if summary["updates"] == 0:
            lines.append("The run ended before the first update (see warmup_steps).")
        elif self._settings.gated:
            lines.append(f"The source supplied {summary['transfer_share']:.1%} of the targets.")
        if "evaluation" in summary:
            lines.append(
                f"Means of {self._settings.evaluation_flights} flights from random starts:"
            )
            lines.append(evaluation_table(summary["evaluation"]))
        return "\n".join([*lines, f"Plot: {self.folder / REPORT}"])


def _source(settings: DroneSettings, stop: StopRequest) -> Path:
    """Return the source's run folder, after learning the stock source if it isn't cached."""
    if settings.source != STOCK:
        folder = Path(settings.source)
    elif shipped := shipped_source(settings):
        folder = shipped
    else:
        stock = stock_settings(settings)
        folder = stock_folder(stock)
        if not folder.exists():
            _learn_stock(stock, folder, stop)
    check_source(folder, settings)
    return folder


def _learn_stock(stock: DroneSettings, folder: Path, stop: StopRequest) -> None:
    print(f"The stock source is learnt once, and kept in {folder}", file=sys.stderr, flush=True)
    folder.parent.mkdir(parents=True, exist_ok=True)
    draft = folder.with_suffix(".draft")
    lock = FileLock(folder.with_suffix(".lock"))
    while not lock.is_locked:  # Another run is learning it.
        stop.check()
        with suppress(Timeout):
            lock.acquire(timeout=0.2)
    try:
        if not folder.exists():
            shutil.rmtree(draft, ignore_errors=True)
            run_drone(stock.replace(out=draft), stop, DroneEnv(stock), brief=True)
            draft.rename(folder)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
        lock.release()
