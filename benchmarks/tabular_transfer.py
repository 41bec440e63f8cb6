"""transfer:=verified against the best fixed rate and against itself without a source.

    ./run python benchmarks/tabular_transfer.py [name:=value ...]

It runs 30 generated pairs, ten of each kind. The rule was developed on the seeds from 1000 up.
"""

import math
import statistics
import sys
from collections.abc import Callable
from typing import Any

from gridworld_sim.generator import KINDS
from ttql_agent.runs.grid_problem import load_problem
from ttql_agent.runs.grid_results import Results
from ttql_agent.runs.grid_trials import run_trials
from ttql_agent.settings.gridworld import GridworldSettings
from ttql_agent.settings.layers import parse_assignments, resolve
from ttql_ros.stopping import StopRequest

PAIR_SEEDS = range(10)
# The likeliest come first, so that the search can drop the others early.
RATES = (0.1, 0.03, 0.3, 0.01, 0.05, 0.2, 0.5, 1.0)
OPTIMISTIC = {"initial_value": 1, "learning_rate": 1, "exploration": "greedy"}
Figures = dict[str, dict[str, Any]]


def run(given: dict[str, Any], most_steps: float = math.inf) -> dict[str, Any]:
    """Return the run's summary. Once it has taken more than `most_steps`, the rest is skipped."""
    problem = load_problem(resolve(GridworldSettings, given))
    results = Results(problem)
    for trial in run_trials(problem, StopRequest()):
        results.add(trial)
        if results.steps > most_steps:
            break
    return results.summary()


def measure(kind: str, seed: int, given: dict[str, Any]) -> Figures:
    given = given | {"map": f"{kind}:{seed}"}
    methods = {
        "no transfer": {"transfer": "none"},
        "replay, no source": {"transfer": "none", "replay": True},
        "verified, no replay": {"transfer": "verified", "replay": False},
        "verified, a stranger's source": {
            "transfer": "verified",
            "source_map": f"unrelated:{seed + 500}",
        },
        "verified": {"transfer": "verified"},
        "replay, α = 1, no source": {"transfer": "none", "replay": True, "learning_rate": 1},
        "optimistic, no source": {"transfer": "none", **OPTIMISTIC},
    }
    figures = {name: run(given | settings) for name, settings in methods.items()}
    # τ = 0 is no transfer. The choice is made on the very trials that are reported, in τ's favour.
    best = figures["no transfer"] | {"tau": 0.0}
    for tau in RATES:
        summary = run(given | {"transfer": "fixed", "tau": tau}, best["steps"])
        if summary["steps"] < best["steps"]:
            best = summary | {"tau": tau}
    return {"best fixed τ": best, **figures}


def ratios(pairs: dict[str, Figures], method: str, baseline: str, kind: str = "") -> list[float]:
    return [
        figures[method]["steps"] / figures[baseline]["steps"]
        for name, figures in pairs.items()
        if name.startswith(kind)
    ]


def report(pairs: dict[str, Figures]) -> None:
    def shares(method: str, name: str) -> float:
        return statistics.mean(figures[method][name] for figures in pairs.values())

    columns: dict[str, Callable[[str], float]] = {
        "/ best τ, geometric": lambda m: statistics.geometric_mean(
            ratios(pairs, m, "best fixed τ")
        ),
        "/ replay, mean": lambda m: statistics.mean(ratios(pairs, m, "replay, no source")),
        "worst": lambda m: max(ratios(pairs, m, "replay, no source")),
        **{
            kind: lambda m, kind=kind: statistics.mean(ratios(pairs, m, "replay, no source", kind))  # type: ignore[misc]
            for kind in KINDS
        },
        "path found": lambda m: shares(m, "path_found_share"),
        "shortest": lambda m: shares(m, "optimal_path_share"),
    }
    print(f"\n{'':30}", *columns, sep="  ")
    for method in next(iter(pairs.values())):
        cells = (f"{figure(method):{len(title)}.3f}" for title, figure in columns.items())
        print(f"{method:30}", *cells, sep="  ")


def main() -> None:
    given = {"trials": 100, **parse_assignments(sys.argv[1:])}
    pairs = {}
    for kind in KINDS:
        for seed in PAIR_SEEDS:
            pairs[f"{kind}:{seed}"] = figures = measure(kind, seed, given)
            shown = ("best fixed τ", "replay, no source", "verified")
            steps = ", ".join(f"{name} {figures[name]['mean_total_steps']:,.0f}" for name in shown)
            print(f"{kind}:{seed}: τ = {figures['best fixed τ']['tau']:g}; {steps}", flush=True)
    report(pairs)


if __name__ == "__main__":
    main()
