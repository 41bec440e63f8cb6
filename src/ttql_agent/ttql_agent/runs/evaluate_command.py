"""`ttql evaluate`: from the name of a policy to a folder of results."""

from collections.abc import Mapping
from pathlib import Path

from ttql_agent.runs.checkpoint import stored_settings
from ttql_agent.runs.evaluation import (
    Policy,
    evaluation_defaults,
    evaluation_summary,
    evaluation_table,
    fly,
    random_policy,
)
from ttql_agent.runs.filmed_env import FilmedEnv
from ttql_agent.runs.folder import (
    SUMMARY,
    Row,
    check_unused,
    create_run_folder,
    open_episode_log,
    write_summary,
)
from ttql_agent.runs.source import check_policy
from ttql_agent.runs.stored_policy import stored_policy
from ttql_agent.runs.video_file import check_video, open_video
from ttql_agent.settings.drone import DroneSettings, EvaluationSettings
from ttql_agent.settings.layers import resolve
from ttql_agent.settings.video import VideoSettings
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
    if settings.video:
        check_video(settings.video)
    q = None
    if run and learnt:
        check_policy(run, learnt, settings)
        q = stored_policy(run, settings)
        policy: Policy = q.best_action
    else:
        policy = random_policy(settings.seed) if name == "random" else _constant_policy(name)

    if not settings.video:
        _record(name, run, settings, fly(policy, settings, "evaluating", stop))
        return
    from ttql_agent.runs.flight_plot import FLIGHTS, draw_flights  # matplotlib is slow to load.

    with open_video(settings.video) as video:
        drone = FilmedEnv(settings, stop, video, lambda frame: q.values(frame) if q else None)
        folder = _record(name, run, settings, fly(policy, settings, "evaluating", stop, drone))
    draw_flights(folder / FLIGHTS, settings.place, drone.buildings, drone.tracks)
    print(f"Video: {settings.video}", f"Plot: {folder / FLIGHTS}", sep="\n")


def _record(name: str, run: Path | None, settings: VideoSettings, rows: list[Row]) -> Path:
    summary = {"policy": str(run.absolute()) if run else name, **evaluation_summary(rows)}
    # Without the video, so that the stored settings can be the params_file of another evaluation.
    flown = EvaluationSettings.parse(settings.values_of(EvaluationSettings))
    folder = create_run_folder(settings.out, "evaluation", flown)
    with open_episode_log(folder) as log:
        for row in rows:
            log.add(row)
    write_summary(folder, summary)
    print(f"{len(rows)} flights of at most {settings.episode_steps} steps on {settings.place}:")
    print(evaluation_table({name: summary}))
    print(f"Summary: {folder / SUMMARY}")
    return folder


def _resolved(given: Mapping[str, str], learnt: DroneSettings | None) -> VideoSettings:
    """Start from the run's settings. On another backend, its world and starts don't apply."""
    defaults = evaluation_defaults(learnt)
    if learnt:
        of_the_world = {*OWN_SETTINGS.get(learnt.backend, ()), "starts", "ceiling_m"}
        portable = {name: value for name, value in defaults.items() if name not in of_the_world}
        elsewhere = resolve(VideoSettings, given, portable | {"starts": "random"})
        if elsewhere.backend != learnt.backend:
            return elsewhere
    return resolve(VideoSettings, given, defaults)


def _constant_policy(name: str) -> Policy:
    actions = {f"{_CONSTANT}{action}": action for action in range(ACTIONS)}
    if name not in actions:
        raise TtqlError(f"{name} is no action. Use {_CONSTANT}0 to {_CONSTANT}{ACTIONS - 1}.")
    return lambda _: actions[name]
