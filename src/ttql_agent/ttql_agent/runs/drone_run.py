"""A drone run: get the source, learn the target task, evaluate, and fill the run folder."""

import dataclasses
import shutil
import sys
import time
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import gymnasium
from filelock import FileLock, Timeout

from ttql_agent.learning.compute import Compute, set_up_compute
from ttql_agent.learning.deep_agent import DeepAgent, Diverged, Totals
from ttql_agent.runs.checkpoint import save_checkpoint, stored_weights
from ttql_agent.runs.drone_report import draw_report
from ttql_agent.runs.evaluation import (
    evaluation_defaults,
    evaluation_summary,
    evaluation_table,
    fly,
    random_policy,
)
from ttql_agent.runs.flights import FlightMeter, flight_summary
from ttql_agent.runs.folder import REPORT, Row, create_run_folder, open_episode_log, write_summary
from ttql_agent.runs.loop import run_episodes
from ttql_agent.runs.progress import Progress
from ttql_agent.runs.source import check_source, stock_folder, stock_settings
from ttql_agent.settings.drone import STOCK, DroneSettings, EvaluationSettings
from ttql_agent.settings.layers import resolve
from ttql_agent.task.actions import ACTION_GRID
from ttql_agent.task.drone_env import DroneEnv
from ttql_ros.errors import TtqlError
from ttql_ros.stopping import Stopped, StopRequest


def run_drone(
    settings: DroneSettings, stop: StopRequest, env: gymnasium.Env[Any, Any] | None = None
) -> Path:
    """Run the job on `env`, or in this process, print the result and return the run folder."""
    compute = set_up_compute(settings)
    source = _source_folder(settings, compute, stop) if settings.uses_source else None
    run = DroneRun(settings, compute, source)
    try:
        run.train(env, f"learning {settings.place}", stop)
        run.evaluate(stop)
    except (Stopped, TtqlError):
        run.save()
        print(f"Stopped after {run.summary['steps']:,} steps: {run.folder}", file=sys.stderr)
        raise
    run.save()
    print(run.result(), flush=True)
    return run.folder


class DroneRun:
    def __init__(self, settings: DroneSettings, compute: Compute, source: Path | None) -> None:
        self._settings = settings = settings.replace(**compute._asdict())
        self._agent = DeepAgent(
            settings,
            compute,
            settings.frame_shape,
            ACTION_GRID,
            settings.steps,
            settings.seed,
            stored_weights(source) if source else None,
        )
        self.folder = create_run_folder(settings.out, "drone", settings)
        self._began = time.perf_counter()
        self._rows: list[Row] = []
        self.summary: dict[str, Any] = {
            **flight_summary([]),
            "completed": False,
            "source": str(source) if source else None,
        }

    def train(self, env: gymnasium.Env[Any, Any] | None, title: str, stop: StopRequest) -> None:
        """Learn, and leave a checkpoint however that ends, unless the weights are ruined."""
        settings, agent = self._settings, self._agent
        ruined = False
        with (
            FlightMeter(env or DroneEnv(settings)) as meter,
            open_episode_log(self.folder) as log,
            closing(Progress(title, settings.steps, untimed=settings.warmup_steps)) as progress,
        ):
            self._rows = log.rows
            columns, crashes = _learning_columns(agent.totals), 0
            episodes = run_episodes(
                meter,
                agent,
                settings.seed,
                stop,
                settings.steps,
                settings.episodes,
                progress.advance,
            )
            try:
                for episode in episodes:
                    log.add({**episode._asdict(), **meter.columns(), **columns()})
                    crashes += bool(log.rows[-1]["crashed"])
                    progress.note(f"{crashes} crashes")
                self.summary["completed"] = True
            except Diverged:
                ruined = True
                raise
            finally:
                self._summarise(progress.rate)
                if not ruined:
                    weights = agent.main.network.state_dict()
                    save_checkpoint(self.folder, settings, weights, agent.totals.steps)

    def _summarise(self, steps_per_s: float) -> None:
        totals = self._agent.totals
        self.summary |= flight_summary(self._rows) | {
            "updates": totals.updates,
            "transfer_share": totals.transfer / max(totals.updates, 1),
            "steps_per_s": steps_per_s,
            "wall_s": time.perf_counter() - self._began,
        }
        write_summary(self.folder, self.summary)

    def evaluate(self, stop: StopRequest) -> None:
        if not (flights := self._settings.evaluation_flights):
            return
        settings = resolve(
            EvaluationSettings, {"episodes": flights}, evaluation_defaults(self._settings)
        )
        policies = {"learnt": self._agent.main.best_action, "random": random_policy(settings.seed)}
        self.summary["evaluation"] = {
            name: evaluation_summary(fly(policy, settings, f"flying the {name} policy", stop))
            for name, policy in policies.items()
        }

    def save(self) -> None:
        write_summary(self.folder, self.summary)
        draw_report(self.folder / REPORT, self._settings, self._rows, self.summary)

    def result(self) -> str:
        summary = self.summary
        lines = [
            f"Learnt {self._settings.place} in {summary['steps']:,} steps with "
            f"{summary['crashes']:,} crashes, at {summary['steps_per_s']:,.0f} steps/s."
        ]
        if summary["updates"] == 0:
            lines.append("The run ended before the first update (see warmup_steps).")
        elif self._settings.transfer == "ttql":
            lines.append(f"The source supplied {summary['transfer_share']:.1%} of the targets.")
        if "evaluation" in summary:
            lines.append(
                f"Means of {self._settings.evaluation_flights} flights from random starts:"
            )
            lines.append(evaluation_table(summary["evaluation"]))
        return "\n".join([*lines, f"Plot: {self.folder / REPORT}"])


def _learning_columns(totals: Totals) -> Callable[[], Row]:
    """Return a function that gives the learner's means since it was last called."""
    before = dataclasses.replace(totals)

    def columns() -> Row:
        nonlocal before
        steps, updates = totals.steps - before.steps, totals.updates - before.updates
        row = {
            "exploration": (totals.exploration - before.exploration) / steps if steps else None,
            "updates": updates,
            "loss": (totals.loss - before.loss) / updates if updates else None,
            "transfer_share": (totals.transfer - before.transfer) / updates if updates else None,
        }
        before = dataclasses.replace(totals)
        return row

    return columns


def _source_folder(settings: DroneSettings, compute: Compute, stop: StopRequest) -> Path:
    """Return the source's run folder, after learning the stock source if it isn't cached."""
    if settings.source != STOCK:
        folder = Path(settings.source)
    else:
        stock = stock_settings(settings)
        folder = stock_folder(stock)
        if not folder.exists():
            _learn_stock(stock, folder, compute, stop)
    check_source(folder, settings)
    return folder


def _learn_stock(stock: DroneSettings, folder: Path, compute: Compute, stop: StopRequest) -> None:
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
            run = DroneRun(stock.replace(out=draft), compute, source=None)
            run.train(None, f"learning the source on {stock.map}", stop)
            run.save()
            draft.rename(folder)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
        lock.release()
