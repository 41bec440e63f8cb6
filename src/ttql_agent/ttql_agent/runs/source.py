"""The source of a drone run: whether a run folder fits, and how the stock one is defined."""

import hashlib
import math
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from airsim_bridge.settings import AirSimSettings
from ttql_agent.runs.checkpoint import FORMAT, stored_settings
from ttql_agent.settings.drone import DroneSettings, DroneTaskSettings
from ttql_agent.settings.layers import CONFIG, resolve
from ttql_ros.errors import TtqlError
from ttql_ros.settings import Section
from ttql_ros.yaml_file import read_yaml

SHIPPED = (CONFIG / "stock").resolve()

_INPUT = ("frame_width", "frame_height")
# With another of these, a picture or an action means something else to the network.
_MEANING = ("framing", "fov_deg", "step_m", "turn_step_deg", "climb_step_deg")
# A crop's field of view depends on the size of the picture too.
_CAMERA = ("camera_width", "camera_height")
# The gate compares Bellman errors, so both functions must value the same rewards alike.
_VALUE = ("gamma", "depth_cap_m", "crash_penalty", "reward_cap")
# What a policy must be flown with.
POLICY_VIEW = (*_INPUT, *_MEANING, *_CAMERA)


def check_source(folder: Path, settings: DroneSettings) -> None:
    """Refuse a run folder that can't be the source of a run with these settings."""
    try:
        _check_same(folder, stored_settings(folder), settings, shared_with_source(settings))
    except TtqlError as error:
        raise TtqlError(f"source: {error}") from error


def shared_with_source(settings: DroneSettings) -> list[str]:
    """Return the settings that a run's source must have been learnt with too."""
    names = ["network", *_INPUT, *_MEANING]
    names += _CAMERA if settings.framing == "crop" else ()
    names += _VALUE if settings.gated else ()
    return names if settings.uses_source else []


def shipped_source(settings: DroneSettings) -> Path | None:
    """Return the stock source that ships, if it fits and no other has been asked for."""
    if not (settings.source_steps or settings.source_seed):
        with suppress(TtqlError):
            check_source(SHIPPED, settings)
            return SHIPPED
    return None


def check_policy(folder: Path, learnt: DroneSettings, settings: DroneTaskSettings) -> None:
    """Refuse frames that the policy's network can't take. All else is the experimenter's choice."""
    _check_same(folder, learnt, settings, _INPUT)


def _check_same(folder: Path, learnt: Section, wanted: Section, names: Iterable[str]) -> None:
    def same(name: str) -> bool:
        theirs, ours = getattr(learnt, name), getattr(wanted, name)
        # Loose enough for the four digits that --help shows.
        return theirs == ours or (
            isinstance(ours, float) and math.isclose(theirs, ours, rel_tol=5e-4)
        )

    if differing := [name for name in names if not same(name)]:
        theirs, ours = (
            " ".join(f"{name}:={getattr(each, name)}" for name in differing)
            for each in (learnt, wanted)
        )
        raise TtqlError(f"{folder} was learnt with {theirs}, but this run has {ours}. Match them.")


def stock_settings(settings: DroneSettings) -> DroneSettings:
    """Return the settings of the run that learns the stock source for this one."""
    inherited = ("preset", "network", "crash_distance_m", *_INPUT, *_MEANING, *_CAMERA, *_VALUE)
    return resolve(
        DroneSettings,
        {
            **read_yaml(CONFIG / "sources" / f"{settings.preset}.yaml"),
            **{name: getattr(settings, name) for name in inherited},
            **({"steps": settings.source_steps} if settings.source_steps else {}),
            **({"device": settings.device} if settings.device == "cpu" else {}),
            "seed": settings.source_seed,
            "evaluation_flights": 0,
        },
    )


def stock_folder(stock: DroneSettings) -> Path:
    """Return where the source with these settings is cached."""
    # It is always learnt on the built-in simulator.
    values = stock.model_dump_json(exclude={*AirSimSettings.model_fields, "device"})
    recipe = f"{FORMAT} {values} ".encode() + (
        stock.world_file.read_bytes() if stock.world_file else b""
    )
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return cache / "ttql" / "sources" / f"{stock.preset}-{hashlib.sha256(recipe).hexdigest()[:16]}"
