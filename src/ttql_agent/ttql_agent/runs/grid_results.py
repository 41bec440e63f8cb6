"""What is kept of a gridworld run's trials, and its statistics."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import stdtrit

from gridworld_sim.grid import UNREACHABLE
from ttql_agent.runs.grid_loop import COLUMNS, episode_records
from ttql_agent.runs.grid_problem import Problem
from ttql_agent.runs.grid_trials import Arrays, Trial

# Ikeda et al. judge the end of a learning curve by its last ten episodes (section 4.1.2).
FINAL_EPISODES = 10


def interval(samples: ArrayLike) -> Any:
    """Return half the width of Student's 95% interval for the mean along the first axis."""
    values = np.asarray(samples, float)
    if len(values) < 2:
        return None
    return stdtrit(len(values) - 1, 0.975) * values.std(axis=0, ddof=1) / math.sqrt(len(values))


def mean_text(mean: float, half_width: float | None) -> str:
    return f"{mean:,.0f}" + ("" if half_width is None else f" ± {half_width:,.0f}")


class Results:
    """Keeps the episodes of every trial, but the tables of the first only."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.first: Trial | None = None
        self.finished: list[NDArray[np.void]] = []
        self.steps = self.episodes = self.source_steps = self.sources_without_goal = 0
        self.total_reward = 0.0
        self._path_steps: list[int | None] = []

    def add(self, trial: Trial) -> None:
        self.first = self.first or trial
        self._count(trial.episodes)
        self.source_steps += trial.source.total_steps if trial.source else 0
        if trial.finished:
            self.finished.append(trial.episodes)
            self._path_steps.append(trial.final_path_steps())
            if trial.source and not trial.source.episodes["reached_goal"].any():
                self.sources_without_goal += 1

    def _count(self, episodes: NDArray[np.void]) -> None:
        self.steps += int(episodes["steps"].sum())
        self.episodes += len(episodes)
        self.total_reward += float(episodes["reward"].sum())

    def state(self) -> Arrays:
        """Return what `restore` needs, as long as every trial that was added had finished."""
        return {
            **{name: self.column(name) for name in COLUMNS},
            "path_steps": np.array([path or UNREACHABLE for path in self._path_steps]),
            "source_steps": np.array([self.source_steps]),
            "sources_without_goal": np.array([self.sources_without_goal]),
        }

    def restore(self, state: Arrays, first: Trial) -> None:
        self.first, self.finished = first, list(episode_records(state))
        for episodes in self.finished:
            self._count(episodes)
        paths = state["path_steps"].tolist()
        self._path_steps = [None if path == UNREACHABLE else path for path in paths]
        self.source_steps = state["source_steps"].item()
        self.sources_without_goal = state["sources_without_goal"].item()

    def column(self, name: str) -> NDArray[Any]:
        """Return a row for each finished trial, with a value for each episode."""
        return np.array([episodes[name] for episodes in self.finished])

    def summary(self) -> dict[str, Any]:
        """The sums count every episode, and the means the finished trials."""
        optimal_steps, paths = self.problem.grid.optimal_steps, self._path_steps
        steps = self.column("steps") if self.finished else np.empty((0, 1))
        totals, finals = steps.sum(axis=1), steps[:, -FINAL_EPISODES:].mean(axis=1)
        return {
            "completed": len(self.finished) == self.problem.settings.trials,
            "trials": len(self.finished),
            "steps": self.steps,
            "episodes": self.episodes,
            "total_reward": self.total_reward,
            "source_steps": self.source_steps,
            "optimal_steps": optimal_steps,
            "mean_total_steps": _mean(totals.tolist()),
            "total_steps_interval": interval(totals),
            "mean_final_steps": _mean(finals.tolist()),
            "final_steps_interval": interval(finals),
            "goal_share": _mean([episodes["reached_goal"].mean() for episodes in self.finished]),
            "mean_path_steps": _mean([path for path in paths if path is not None]),
            "path_found_share": _mean([path is not None for path in paths]),
            "optimal_path_share": _mean([path == optimal_steps for path in paths]),
        }


def _mean(values: Sequence[float]) -> float | None:
    return float(np.mean(values)) if values else None
