"""A run on any Gymnasium environment: its source, its folder and its result."""

import json
import math
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple, Protocol

import gymnasium

from ttql_agent.learning.replay import check_replay_fits
from ttql_agent.runs.checkpoint import stored_facts, stored_progress
from ttql_agent.runs.folder import (
    REPORT,
    SETTINGS,
    Row,
    check_run_folder,
    open_run_folder,
    settings_text,
    write_summary,
    write_whole,
)
from ttql_agent.settings.gym import DeepGymSettings, TabularGymSettings
from ttql_agent.settings.run import UNUSED_SOURCE
from ttql_agent.task.foreign_env import ForeignEnv
from ttql_ros.errors import TtqlError
from ttql_ros.stopping import Stopped, StopRequest

Settings = DeepGymSettings | TabularGymSettings


class Learnt(NamedTuple):
    folder: Path
    summary: dict[str, Any]
    policy: Callable[[Any], int]
    """The greedy action for an observation, both as the environment has them."""


class Learning(Protocol):
    """What the two agents' runs have in common."""

    rows: list[Row]

    def restore(self, progress: Mapping[str, Any], repeatable: bool) -> None: ...

    def run(self, env: gymnasium.Env[Any, Any], title: str, stop: StopRequest) -> None: ...

    def summary(self) -> dict[str, Any]: ...

    def values(self, observation: Any) -> Any: ...


def run_gym(settings: Settings, own_env: gymnasium.Env[Any, Any], stop: StopRequest) -> Learnt:
    check_run_folder(settings)
    env = ForeignEnv(own_env, settings)
    job = "deep" if isinstance(settings, DeepGymSettings) else "tabular"
    facts = {"job": job, "observations": " × ".join(map(str, env.shape)), "actions": env.actions}
    progress = stored_progress(settings.resume, settings, job) if settings.resume else None
    source = None
    if settings.resume and progress:
        _check_alike("resume", settings.resume, facts, settings)
    elif settings.uses_source:
        if not (source := settings.source):
            raise TtqlError("there is nothing to transfer from. Name a run's folder as source.")
        _check_alike("source", source, facts, settings)
    elif settings.source:
        print(UNUSED_SOURCE, file=sys.stderr)
    settings, begin = _prepare(settings, env, source)

    with open_run_folder(settings, job) as folder:
        learning = begin(folder, facts)
        if progress:
            learning.restore(progress, env.repeatable)
        if settings.resume:
            write_whole(folder / SETTINGS, settings_text(settings))
        try:
            learning.run(env, f"learning {settings.env or type(own_env.unwrapped).__name__}", stop)
        except (Stopped, TtqlError):
            with suppress(OSError):
                _report(folder, learning)
            print(f"Stopped after {len(learning.rows):,} episodes: {folder}", file=sys.stderr)
            raise
        summary = _report(folder, learning)
    return Learnt(
        folder, summary, lambda seen: env.own_action(int(learning.values(env.read(seen)).argmax()))
    )


def _prepare(
    settings: Settings, env: ForeignEnv, source: Path | None
) -> tuple[Settings, Callable[[Path, Mapping[str, object]], Learning]]:
    """Do all that can refuse a run. Return its final settings, and what begins it in a folder."""
    if isinstance(settings, TabularGymSettings):
        from ttql_agent.runs.table_training import TableTraining, source_table

        settings.note_unused()
        table = source_table(source, (*env.shape, env.actions))
        return settings, partial(TableTraining, settings, table)

    check_replay_fits(settings.replay_size, math.prod(env.shape), env.actions)
    from ttql_agent.runs.training import Training, new_agent

    settings, agent = new_agent(settings, env.shape, (env.actions,), source)
    return settings, partial(Training, settings, agent)


def _check_alike(role: str, folder: Path, facts: Mapping[str, Any], settings: Settings) -> None:
    try:
        stored: dict[str, Any] = stored_facts(folder, facts["job"])
    except TtqlError as error:
        raise TtqlError(f"{role}: {error}") from error
    theirs, ours = json.loads(stored["settings"]) | stored, settings.model_dump() | dict(facts)
    names = ["observations", "actions", "network"]
    if "ttql" in settings.transfer:  # The gate needs both to value the same rewards alike.
        names += ["gamma", "reward_cap", "crash_penalty"]
    for name in names:
        if str(theirs.get(name)) != str(ours.get(name)):
            raise TtqlError(
                f"{role}: {folder} has {theirs[name]} as its {name}, but this run has "
                f"{ours[name]}. Match them."
            )


def _report(folder: Path, learning: Learning) -> dict[str, Any]:
    rows = learning.rows
    rewards = [row["reward"] or 0.0 for row in rows]
    whole = rewards[:-1] or rewards  # The run's end may have cut the last one short.
    summary = {
        "steps": rows[-1]["total_steps"] if rows else 0,
        "episodes": len(rows),
        "total_reward": math.fsum(rewards),
        "final_reward": fmean(whole[-max(len(rows) // 10, 1) :] or [0.0]),
        **learning.summary(),
    }
    write_summary(folder, summary)
    _draw(folder / REPORT, rows)
    return summary


def _draw(path: Path, rows: Sequence[Row]) -> None:
    from matplotlib.figure import Figure  # Slow to load.

    from ttql_agent.runs.figures import draw_episodes, save_figure

    figure = Figure(figsize=(11, 4), layout="constrained")
    for axes, name in zip(figure.subplots(1, 2), ("reward", "steps"), strict=True):
        draw_episodes(axes, rows, name, f"{name.capitalize()} in an episode")
        axes.set_xlabel("step")
    figure.axes[0].legend(fontsize="small")
    save_figure(figure, path)
