"""The blind circler: a policy that always turns as hard as it can, and so seldom crashes."""

from typing import Any

from ttql_agent.runs.evaluation import evaluation_defaults, evaluation_summary, fly
from ttql_agent.settings.drone import DroneSettings, EvaluationSettings
from ttql_agent.settings.layers import resolve
from ttql_ros.stopping import StopRequest

_HARD_LEFT, _HARD_RIGHT = 10, 14


def circler_settings(learnt: DroneSettings) -> EvaluationSettings:
    """Return the flights that end this run, which begin at the same starts for every seed."""
    flights = {"episodes": learnt.evaluation_flights}
    return resolve(EvaluationSettings, flights, evaluation_defaults(learnt))


def fly_circler(settings: EvaluationSettings, stop: StopRequest) -> dict[str, Any]:
    """Fly both ways round, and return the summary of the way that flies further."""

    def flown(action: int) -> dict[str, Any]:
        rows = fly(lambda _: action, settings, f"flying constant:{action}", stop)
        return {"policy": f"constant:{action}", **evaluation_summary(rows)}

    return max(map(flown, (_HARD_LEFT, _HARD_RIGHT)), key=lambda each: each["mean_safe_flight_m"])
