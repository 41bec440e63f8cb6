"""`ttql airsim-standin`: the built-in world behind AirSim's protocol, with AirSim's habits.

It shares no conversion with the bridge, so that a mistake in one can't hide in the other.
"""

from contextlib import closing

from airsim_bridge.settings import LOOPBACK, StandinSettings
from airsim_bridge.standin.server import Server
from ttql_ros.stopping import StopRequest


def serve(settings: StandinSettings, stop: StopRequest) -> None:
    with closing(Server(settings)) as server:
        print(
            f"Serving {settings.map} as {settings.dialect} on {LOOPBACK}:{server.port}. In another "
            f"terminal: ttql up drone backend:=airsim port:={server.port}",
            flush=True,
        )
        server.run(stop)
