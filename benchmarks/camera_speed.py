"""RGB-D frames per second beside PyBullet and MuJoCo on one thread, and what a map's size costs.

    ./run pip install pybullet mujoco    # MuJoCo also needs Debian's libosmesa6.
    ./run python benchmarks/camera_speed.py

The renderers take turns on the same random poses, and each is timed by the processor time that it
used. `agree` is the share of the peer's pixels whose depth is within 1% of ours.
"""

import math
import statistics
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from peer_cameras import MuJoCo, PyBullet

from drone_sim.settings import SHIPPED_WORLDS, SimulatorSettings
from drone_sim.simulator import Simulator, world_of
from ttql_agent.task.drone_env import DroneEnv
from ttql_agent.task.settings import FlightSettings
from ttql_ros.vehicle import Frame, Pose, focal_length_px

ROUNDS = 3
SEED = 41
POSES = {(103, 103): 50, (640, 480): 8}
STEPS = 3_000
LEAST_AGREEMENT = 0.97


def scanned_plan(folder: Path, cells: int) -> str:
    """Write a square plan of 8 m rooms with doorways and pillars, askew and noisy as scans are."""
    generator = np.random.default_rng(SEED)
    rows, columns = np.ogrid[:cells, :cells]
    cos, sin = math.cos(0.2), math.sin(0.2)
    u, v = (columns * cos + rows * sin) % 160, (rows * cos - columns * sin) % 160
    walls = (u < 3) & (abs(v - 80) > 25) | (v < 3) & (abs(u - 80) > 25)
    solid = walls | (np.hypot(u - 35, v - 35) < 5)
    beside = cv2.dilate(solid.view(np.uint8), np.ones((3, 3), np.uint8))
    solid |= generator.random(solid.shape) < np.where(beside, 0.1, 0.0002)
    cv2.imwrite(str(folder / f"{cells}.pgm"), np.where(solid, 0, 254).astype(np.uint8))
    file = folder / f"plan-{cells}.yaml"
    file.write_text(
        f"{{image: {cells}.pgm, resolution: 0.05, origin: [0, 0, 0], negate: 0,"
        " occupied_thresh: 0.65, free_thresh: 0.25}"
    )
    return str(file)


def median_seconds(*works: Callable[[], object]) -> list[float]:
    """Run the works in turn, in several rounds."""
    seconds: list[list[float]] = [[] for _ in works]
    for _ in range(ROUNDS):
        for work, times in zip(works, seconds, strict=True):
            began = time.process_time()
            work()
            times.append(time.process_time() - began)
    return [statistics.median(times) for times in seconds]


def compare_cameras(name: str, width: int, height: int) -> None:
    settings = SimulatorSettings.parse(
        {"map": name, "camera_width": width, "camera_height": height}
    )
    simulator, world = Simulator(settings), world_of(settings)
    poses = []
    for episode in range(POSES[width, height]):
        simulator.reset(SEED, episode)
        poses.append(simulator.pose)

    def draw(pose: Pose) -> Frame:
        simulator.pose = pose
        return simulator.sense()

    def draw_all(camera: Callable[[Pose], object]) -> None:
        for pose in poses:
            camera(pose)

    lens = focal_length_px(width, settings.fov_deg), width, height
    peers = PyBullet(world, *lens), MuJoCo(world, *lens)
    agreements = [
        np.mean([abs(peer.depth_m(pose) / draw(pose).depth_m - 1) < 0.01 for pose in poses])
        for peer in peers
    ]
    cameras = draw, *(peer.draw for peer in peers)
    ours, *theirs = (
        len(poses) / each for each in median_seconds(*(partial(draw_all, c) for c in cameras))
    )
    for peer in peers:
        peer.close()
    columns = "".join(f"{a:10,.0f}{b:8.1%}" for a, b in zip(theirs, agreements, strict=True))
    size = f"{width} × {height}"
    print(f"{Path(name).stem:10}{size:>10}{ours:9,.0f}{columns}{ours / max(theirs):7.1f}×")
    if min(agreements) < LEAST_AGREEMENT:
        raise SystemExit("A peer drew another scene, so the comparison is void.")


def fly(env: DroneEnv) -> None:
    env.reset(seed=SEED)
    for action in np.random.default_rng(SEED).integers(25, size=STEPS).tolist():
        _, _, terminated, truncated, _ = env.step(action)
        if terminated or truncated:
            env.reset()


def compare_areas(plans: list[str]) -> None:
    settings = [FlightSettings.parse({"map": plan}) for plan in plans]
    imports_s = median_seconds(*(partial(Simulator, each) for each in settings))
    flights_s = median_seconds(*(partial(fly, DroneEnv(each)) for each in settings))
    print(f"\n{'map':10}{'walls':>10}{'import':>9}{'random steps/s':>18}")
    for each, import_s, flight_s in zip(settings, imports_s, flights_s, strict=True):
        walls = len(world_of(each).solids())
        print(f"{each.place:10}{walls:10,}{import_s:7.2f} s{STEPS / flight_s:18,.0f}")


def main() -> None:
    cv2.setNumThreads(1)
    with tempfile.TemporaryDirectory() as folder:
        plans = [scanned_plan(Path(folder), cells) for cells in (1000, 3163)]
        print(f"{'map':10}{'frames/s':>10}{'ours':>9}  PyBullet   agree    MuJoCo   agree   ahead")
        for size in POSES:
            for name in (*SHIPPED_WORLDS, plans[0]):
                compare_cameras(name, *size)
        compare_areas(plans)


if __name__ == "__main__":
    main()
