"""`ttql evaluate`: from the name of a policy to a folder of results."""

from collections.abc import Mapping
from pathlib import Path

from ttql_agent.runs.checkpoint import stored_policy, stored_settings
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
from ttql_agent.task.actions import ACTIONS
from ttql_agent.task.vehicles import OWN_SETTINGS, warn_of_unused_settings
from ttql_ros.errors import TtqlError
from ttql_ros.stopping import StopRequest

_CONSTANT = "constant:"


def evaluate(name: str, given: Mapping[str, str], stop: StopRequest) -> None:
    """Fly `random`, `constant:N` or the policy of a run folder, and print how it did."""
    run = None if name == "random" or name.startswith(_CONSTANT) else Path(name).expanduser()
    learnt = stored_settings(run) if run else None
    settings = _resolved(given, learnt)
    warn_of_unused_settings(settings)
    check_unused(settings.out)
    if run and learnt:
        check_policy(run, learnt, settings)
        policy = stored_policy(run, settings)
    else:
        policy = random_policy(settings.seed) if name == "random" else _constant_policy(name)

    rows = fly(policy, settings, "evaluating", stop)
    summary = {"policy": str(run.absolute()) if run else name, **evaluation_summary(rows)}
    folder = create_run_folder(settings.out, "evaluation", settings)
    with open_episode_log(folder) as log:
        for row in rows:
            log.add(row)
    write_summary(folder, summary)
    print(f"{len(rows)} flights of at most {settings.episode_steps} steps on {settings.place}:")
    print(evaluation_table({name: summary}))
    print(f"Summary: {folder / SUMMARY}")


def _resolved(given: Mapping[str, str], learnt: DroneSettings | None) -> EvaluationSettings:
    """Start from the run's settings. On another backend, its world and starts don't apply."""
    defaults = evaluation_defaults(learnt)
    if learnt:
        of_the_world = {*OWN_SETTINGS.get(learnt.backend, ()), "starts", "ceiling_m"}
        portable = {name: value for name, value in defaults.items() if name not in of_the_world}
        elsewhere = resolve(EvaluationSettings, given, portable | {"starts": "random"})
        if elsewhere.backend != learnt.backend:
            return elsewhere
    return resolve(EvaluationSettings, given, defaults)


def _constant_policy(name: str) -> Policy:
    actions = {f"{_CONSTANT}{action}": action for action in range(ACTIONS)}
    if name not in actions:
        raise TtqlError(f"{name} is no action. Use {_CONSTANT}0 to {_CONSTANT}{ACTIONS - 1}.")
    return lambda _: actions[name]
