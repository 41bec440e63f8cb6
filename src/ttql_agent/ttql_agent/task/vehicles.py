"""The vehicle that `backend` names, in this process."""

from ttql_agent.task.settings import FlightSettings
from ttql_ros.vehicle import Vehicle


def open_vehicle(settings: FlightSettings) -> Vehicle:
    # Imported here, so that no backend loads another's libraries.
    from drone_sim.simulator import Simulator

    return Simulator(settings)
