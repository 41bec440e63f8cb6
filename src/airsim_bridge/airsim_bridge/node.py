"""The `airsim_bridge` node."""

from airsim_bridge.settings import BridgeSettings
from airsim_bridge.vehicle import AirSimVehicle
from ttql_ros.node import Host, run_node
from ttql_ros.vehicle_node import serve_vehicle


def serve(host: Host) -> None:
    settings = host.settings(BridgeSettings)
    # The learner holds the claim, since it goes on to evaluate while this node is still up.
    serve_vehicle(host, AirSimVehicle(settings, host.stop, claim=False), settings)


def main() -> int:
    return run_node("airsim_bridge", serve)
