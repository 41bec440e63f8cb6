"""The `drone_sim` node."""

from drone_sim.settings import SimulatorSettings
from ttql_ros.node import Host, run_node
from ttql_ros.vehicle_node import serve_vehicle


def serve(host: Host) -> None:
    # Loading numba takes a second, during which Ctrl-C should already be a clean stop.
    from drone_sim.simulator import Simulator

    settings = host.settings(SimulatorSettings)
    serve_vehicle(host, Simulator(settings), settings)


def main() -> int:
    return run_node("drone_sim", serve)
