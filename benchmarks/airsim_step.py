"""What the bridge adds to a lock-step RGB-D step, beyond the client's own calls.

    ./run python benchmarks/airsim_step.py [WIDTHxHEIGHT ...]

The baseline is the five calls that any lock-step script needs, through a bare client, with the
pictures left as they come. The bridge's further checks, its thread and its decoding all count as
overhead. The two take turns on one stand-in, in a process of its own. On a busy computer, go by
this process's processor time.
"""

import argparse
import re
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

import airsim
import numpy as np

from airsim_bridge.settings import LOOPBACK, BridgeSettings, StandinSettings
from airsim_bridge.vehicle import AirSimVehicle
from ttql_ros.vehicle import BodyVelocity

PERIOD_S = 0.4
STEPS_IN_A_TURN = 20

# Milliseconds on the clock, and of this process's processor time.
Cost = tuple[float, float]


@contextmanager
def standin(width: int, height: int) -> Iterator[int]:
    size = [f"camera_width:={width}", f"camera_height:={height}"]
    command = ["ttql", "airsim-standin", "port:=0", *size]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            yield int(re.findall(r"port:=(\d+)", server.stdout.readline())[0])
        finally:
            server.terminate()


def timed_ms(step: Callable[[float], None]) -> list[Cost]:
    """Time one turn of steps, to and fro."""
    times_ms = []
    for number in range(STEPS_IN_A_TURN):
        began, used = time.perf_counter(), time.process_time()
        step((-1.0) ** number)
        times_ms.append((1000 * (time.perf_counter() - began), 1000 * (time.process_time() - used)))
    return times_ms


def measure(port: int, width: int, height: int, turns: int) -> tuple[list[Cost], list[Cost]]:
    """Return the milliseconds of each bare step, and of each step through the bridge."""
    settings = BridgeSettings.parse(
        {"port": port, "camera_width": width, "camera_height": height, "starts": "fixed"}
    )
    client, vehicle = airsim.MultirotorClient(LOOPBACK, port), AirSimVehicle(settings)
    wall_s = PERIOD_S / StandinSettings.parse({}).clock_speed
    requests = [
        airsim.ImageRequest(settings.camera, airsim.ImageType.Scene, False, False),
        airsim.ImageRequest(settings.camera, airsim.ImageType.DepthPlanar, True, False),
    ]

    def bare_step(speed_m_s: float) -> None:
        client.moveByVelocityBodyFrameAsync(speed_m_s, 0.0, 0.0, PERIOD_S)
        client.simContinueForTime(wall_s)
        client.getMultirotorState()
        client.simGetCollisionInfo()
        assert client.simGetImages(requests)[1].width == width

    def bridge_step(speed_m_s: float) -> None:
        vehicle.move(BodyVelocity(speed_m_s, 0.0, 0.0, 0.0), PERIOD_S)
        assert not vehicle.sense().interrupted

    bare_ms: list[Cost] = []
    bridge_ms: list[Cost] = []
    with closing(vehicle):
        for turn in range(turns):
            vehicle.reset(0, turn)
            bridge_ms += timed_ms(bridge_step)
            bare_ms += timed_ms(bare_step)
    return bare_ms, bridge_ms


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("sizes", nargs="*", default=["128x72", "256x144", "640x360"])
    parser.add_argument("--turns", type=int, default=25, help=f"of {STEPS_IN_A_TURN} steps each")
    arguments = parser.parse_args()
    print("median ms     client   bridge    added   added processor time")
    for size in arguments.sizes:
        width, height = map(int, size.split("x"))
        with standin(width, height) as port:
            times_ms = measure(port, width, height, arguments.turns)
        bare, bridge = np.median(times_ms, axis=1)
        figures = bare[0], bridge[0], *(bridge - bare)
        print(f"{size:11}", *(f"{figure:8.2f}" for figure in figures))


if __name__ == "__main__":
    main()
