"""The simulators that `backend` can name."""

import sys
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any, NamedTuple

from airsim_bridge.settings import AirSimSettings, BridgeSettings
from drone_sim.settings import SimulatorSettings
from ttql_agent.task.settings import FlightSettings
from ttql_ros.settings import Section
from ttql_ros.stopping import StopRequest
from ttql_ros.vehicle import Vehicle, VehicleSettings


class Backend(NamedTuple):
    node: str
    """The package, and its executable, that puts the vehicle on the topics."""
    node_settings: type[Section]
    own_settings: list[str]
    """Those that no other backend reads."""
    open: Callable[[FlightSettings, StopRequest | None], Vehicle]
    """Returns the vehicle, in this process."""
    claim: Callable[[Any], ExitStack] = lambda _: ExitStack()
    """Keeps other runs off the simulator while its node flies it."""


# These import late, so that no backend loads another's libraries.
def _open_builtin(settings: FlightSettings, _stop: StopRequest | None) -> Vehicle:
    from drone_sim.simulator import Simulator

    return Simulator(settings)


def _open_airsim(settings: FlightSettings, stop: StopRequest | None) -> Vehicle:
    from airsim_bridge.vehicle import AirSimVehicle

    return AirSimVehicle(settings, stop)


def _claim_airsim(settings: AirSimSettings) -> ExitStack:
    from airsim_bridge.claim import claim_simulator

    held = ExitStack()
    held.callback(claim_simulator(settings).release)
    return held


SIMULATORS = {
    "builtin": Backend(
        "drone_sim",
        SimulatorSettings,
        [n for n in SimulatorSettings.model_fields if n not in VehicleSettings.model_fields],
        _open_builtin,
    ),
    "airsim": Backend(
        "airsim_bridge",
        BridgeSettings,
        list(AirSimSettings.model_fields),
        _open_airsim,
        _claim_airsim,
    ),
}
OWN_SETTINGS = {name: backend.own_settings for name, backend in SIMULATORS.items()}


def open_vehicle(settings: FlightSettings, stop: StopRequest | None = None) -> Vehicle:
    """Return the vehicle. A stop request ends any wait for it."""
    return SIMULATORS[settings.backend].open(settings, stop)


def warn_of_unused_settings(settings: FlightSettings) -> None:
    """Say so if, for instance, `port` is given and `backend:=airsim` forgotten."""
    fields = FlightSettings.model_fields
    for backend, names in OWN_SETTINGS.items():
        changed = [name for name in names if getattr(settings, name) != fields[name].default]
        if changed and backend != settings.backend:
            print(
                f"ttql: backend is {settings.backend}, and only backend:={backend} uses "
                f"{', '.join(changed)}.",
                file=sys.stderr,
            )
