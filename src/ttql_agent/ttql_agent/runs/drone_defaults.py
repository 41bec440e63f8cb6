"""The defaults that a drone run's backend, mode and policy imply."""

from collections.abc import Mapping
from typing import Any

from ttql_agent.runs.checkpoint import stored_settings
from ttql_agent.runs.source import POLICY_VIEW
from ttql_agent.settings.drone import DroneSettings
from ttql_agent.settings.layers import PARAMS_FILE, chosen_values
from ttql_agent.settings.real_flight import RealFlightSettings
from ttql_ros.errors import TtqlError
from ttql_ros.settings import Section

_REAL_TIME = {"speed_m_s": 0.5, "evaluation_flights": 0, "angle_noise": 0, "speed_noise": 0}
# Whatever the preset, a real drone starts from what it knows and seldom acts at random.
_REAL_TRAINING = {
    "steps": 2_000,
    "warmup_steps": 100,
    "checkpoint_every": 200,  # Each step has cost a second of flight.
    "init": "source",
    "exploration": "epsilon_linear",
    "epsilon_start": 0.05,
    "epsilon_end": 0.01,
    "temperature_start": 0.02,
    "temperature_end": 0.01,
    "ucb_weight": 0.05,
}

# A second thread would spin after each decision, on a core that the command's next node needs.
_REAL_FLYING = {"episode_steps": 10**9, "threads": 1}


class _Choices(RealFlightSettings):
    rehearsal: bool = False


def _read(model: type[Section], chosen: Mapping[str, Any]) -> Any:
    return model.parse(
        {name: value for name, value in chosen.items() if name in model.model_fields}
    )


def _refuse_stored_settings(file: Any, backend: str) -> None:
    """A run's settings.yaml names every setting, so it would undo each careful default."""
    stored = chosen_values(DroneSettings, {PARAMS_FILE: file})
    simulated = "backend" in stored and not _read(_Choices, stored).is_real
    if simulated or {*_REAL_TIME, *_REAL_TRAINING} <= stored.keys():
        raise TtqlError(
            f"{file} holds a simulator's or an earlier run's settings, whose mode, speed and "
            f"exploration may not be safe on {backend}. Keep only what you mean to change, and "
            "name that run as policy, source or resume."
        )


def implied_defaults(chosen: Mapping[str, Any]) -> dict[str, Any]:
    flight: _Choices = _read(_Choices, chosen)
    defaults: dict[str, Any] = {}
    if flight.is_real:
        _refuse_stored_settings(chosen.get(PARAMS_FILE), flight.backend)
        if "mode" not in chosen:
            raise TtqlError(
                f"{flight.backend} is a real drone, so name the mode: mode:=shadow, mode:=fly or "
                "mode:=train."
            )
        defaults["discovery"] = "subnet"
    elif flight.mode == "shadow":
        defaults["rehearsal"] = True  # A lock-step simulator would wait for ever for a command.
    if flight.is_real or flight.rehearsal or flight.mode == "shadow":
        defaults |= _REAL_TIME
        defaults |= _REAL_TRAINING if flight.mode == "train" else _REAL_FLYING
    if flight.mode != "train" and flight.policy:
        try:
            learnt = stored_settings(flight.policy)
        except TtqlError as error:
            raise TtqlError(f"policy: {error}") from error
        defaults |= {name: getattr(learnt, name) for name in POLICY_VIEW}
        defaults |= {"angle_noise": 0, "speed_noise": 0}
    return defaults
