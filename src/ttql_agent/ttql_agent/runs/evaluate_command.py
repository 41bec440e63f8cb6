"""`ttql evaluate`: from the name of a policy to a folder of results."""

from collections.abc import Mapping
from pathlib import Path

from ttql_agent.runs.checkpoint import stored_settings, stored_weights
from ttql_agent.runs.evaluation import (
    Policy,
    evaluation_defaults,
    evaluation_summary,
    evaluation_table,
    fly,
    random_policy,
)
from ttql_agent.runs.folder import (
    SUMMARY,
    check_unused,
    create_run_folder,
    open_episode_log,
    write_summary,
)
from ttql_agent.runs.source import check_policy
from ttql_agent.settings.drone import DroneSettings, EvaluationSettings
from ttql_agent.settings.layers import resolve
from ttql_agent.task.actions import ACTION_GRID, ACTIONS
from ttql_ros.errors import TtqlError
from ttql_ros.stopping import StopRequest

_CONSTANT = "constant:"


def evaluate(name: str, given: Mapping[str, str], stop: StopRequest) -> None:
    """Fly `random`, `constant:N` or the policy of a run folder, and print how it did."""
    run = None if name == "random" or name.startswith(_CONSTANT) else Path(name).expanduser()
    learnt = stored_settings(run) if run else None
    settings = resolve(EvaluationSettings, given, evaluation_defaults(learnt))
    check_unused(settings.out)
    if run and learnt:
        check_policy(run, learnt, settings)
        policy = _greedy_policy(run, learnt, settings)
    else:
        policy = random_policy(settings.seed) if name == "random" else _constant_policy(name)

    rows = fly(policy, settings, "evaluating", stop)
    summary = {"policy": str(run.absolute()) if run else name, **evaluation_summary(rows)}
    folder = create_run_folder(settings.out, "evaluation", settings)
    with open_episode_log(folder) as log:
        for row in rows:
            log.add(row)
    write_summary(folder, summary)
    print(f"{len(rows)} flights of at most {settings.episode_steps} steps on {settings.map}:")
    print(evaluation_table({name: summary}))
    print(f"Summary: {folder / SUMMARY}")


def _constant_policy(name: str) -> Policy:
    actions = {f"{_CONSTANT}{action}": action for action in range(ACTIONS)}
    if name not in actions:
        raise TtqlError(f"{name} is no action. Use {_CONSTANT}0 to {_CONSTANT}{ACTIONS - 1}.")
    return lambda _: actions[name]


def _greedy_policy(run: Path, learnt: DroneSettings, settings: EvaluationSettings) -> Policy:
    # Only a network needs torch, which takes seconds to load.
    from ttql_agent.learning.architectures import LAYOUTS
    from ttql_agent.learning.compute import QFunction, set_up_compute
    from ttql_agent.learning.networks import QNetwork

    network = QNetwork(LAYOUTS[learnt.network], learnt.frame_shape, ACTION_GRID)
    network.load_state_dict(stored_weights(run))
    return QFunction(network, set_up_compute(settings)).best_action
