"""transfer:=verified against the best fixed rate and against itself without a source.

    ./run python benchmarks/tabular_transfer.py [name:=value ...]

It runs 30 generated pairs, ten of each kind. The rule was developed on other seeds.
"""

import math
import statistics
import sys
from typing import Any

from gridworld_sim.generator import KINDS
from ttql_agent.runs.grid_problem import load_problem
from ttql_agent.runs.grid_results import Results
from ttql_agent.runs.grid_trials import run_trials
from ttql_agent.settings.gridworld import GridworldSettings
from ttql_agent.settings.layers import parse_assignments, resolve
from ttql_ros.stopping import StopRequest

PAIR_SEEDS = range(100, 110)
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
    methods: Figures = {
        "no transfer": {"transfer": "none"},
        "replay, no source": {"transfer": "none", "replay": 2},
        "verified, no replay": {"transfer": "verified", "replay": 0},
        "verified, a stranger's source": {
            "transfer": "verified",
            "source_map": f"unrelated:{seed + 500}",
        },
        "verified": {"transfer": "verified"},
        "replay, α = 1, no source": {"transfer": "none", "replay": 2, "learning_rate": 1},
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


def table_row(pairs: dict[str, Figures], method: str) -> dict[str, float]:
    def mean_share(name: str) -> float:
        return statistics.mean(figures[method][name] for figures in pairs.values())

    alone = "replay, no source"
    return {
        "/ best τ, geometric": statistics.geometric_mean(ratios(pairs, method, "best fixed τ")),
        "/ replay, mean": statistics.mean(ratios(pairs, method, alone)),
        "worst": max(ratios(pairs, method, alone)),
        **{kind: statistics.mean(ratios(pairs, method, alone, kind)) for kind in KINDS},
        "path found": mean_share("path_found_share"),
        "shortest": mean_share("optimal_path_share"),
    }


def report(pairs: dict[str, Figures]) -> None:
    rows = {method: table_row(pairs, method) for method in next(iter(pairs.values()))}
    print(f"\n{'':30}", *rows["verified"], sep="  ")
    for method, row in rows.items():
        print(f"{method:30}", *(f"{x:{len(title)}.3f}" for title, x in row.items()), sep="  ")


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
