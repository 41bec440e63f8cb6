"""The vehicle that `backend` names, in this process."""

import sys

from airsim_bridge.settings import AirSimSettings
from drone_sim.settings import SimulatorSettings
from ttql_agent.task.settings import FlightSettings
from ttql_ros.stopping import StopRequest
from ttql_ros.vehicle import Vehicle, VehicleSettings

# The settings that one backend reads and the other doesn't.
OWN_SETTINGS = {
    "builtin": [
        name for name in SimulatorSettings.model_fields if name not in VehicleSettings.model_fields
    ],
    "airsim": list(AirSimSettings.model_fields),
}


def open_vehicle(settings: FlightSettings, stop: StopRequest | None = None) -> Vehicle:
    """Return the vehicle. A stop request ends any wait for it."""
    # Imported here, so that no backend loads another's libraries.
    if settings.backend == "airsim":
        from airsim_bridge.vehicle import AirSimVehicle

        return AirSimVehicle(settings, stop)
    from drone_sim.simulator import Simulator

    return Simulator(settings)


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
