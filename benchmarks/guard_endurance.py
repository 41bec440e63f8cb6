"""Fly policies through the guard on a sluggish simulated drone, without ever resetting it.

./run python benchmarks/guard_endurance.py RUN [name:=value ...]

RUN is the trained policy's run folder. The settings are those of `ttql up drone`; `steps` is the
length of each flight. Time is simulated, so it runs as fast as it can. The status is 1 if a flight
touches anything, leaves the fence or the height band, is stopped by the guard, or makes less than a
quarter of the commanded distance. Two columns give the share of the time that it was held back.
"""

import math
import sys
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import numpy as np

from drone_sim.collision import free_share
from drone_sim.settings import SHIPPED_WORLDS
from drone_sim.simulator import Simulator
from flight_guard.guard import Guard, State, level_rotation
from ttql_agent.jobs import JOBS
from ttql_agent.jobs.job import job_settings
from ttql_agent.runs.evaluation import random_policy
from ttql_agent.runs.stored_policy import stored_policy
from ttql_agent.settings.drone import DroneSettings
from ttql_agent.settings.layers import parse_assignments
from ttql_agent.task.actions import action_velocity
from ttql_agent.task.live_view import learnt_lens
from ttql_agent.task.outcome import prepare_frame
from ttql_ros.vehicle import AT_REST, Frame

DEFAULTS = {
    "mode": "fly",
    "rehearsal": True,
    "steps": 10_000,
    "fence_m": 8,
    "velocity_lag_s": 0.3,
    "latency_s": 0.1,
}
TICK_S = 0.05
TICKS_A_PICTURE = 2

Pilot = Callable[[Frame], int]


def wall_grazer(simulator: Simulator, settings: DroneSettings) -> Pilot:
    """Keep turning left unless that would pass within 5 cm of something, and wander up and down."""
    generator, row = np.random.default_rng(settings.seed), 2

    def pilot(frame: Frame) -> int:
        nonlocal row
        row = int(generator.integers(5)) if generator.random() < 0.05 else row
        for column in range(5):
            yaw_rad = frame.pose.yaw_rad + math.radians((2 - column) * settings.turn_step_deg)
            move_m = (1.2 * math.cos(yaw_rad), 1.2 * math.sin(yaw_rad), 0.0)
            if (
                free_share(simulator.scene, frame.pose[:3], move_m, settings.drone_radius_m + 0.05)
                == 1
            ):
                break
        # In open space it flies straight on, to find a wall.
        far_m = (-4 * math.sin(frame.pose.yaw_rad), 4 * math.cos(frame.pose.yaw_rad), 0.0)
        alone = column == 0 and free_share(simulator.scene, frame.pose[:3], far_m, 0.2) > 0.4
        return 5 * row + (2 if alone else column)

    return pilot


def fly(name: str, settings: DroneSettings) -> bool:
    simulator, guard, lens = Simulator(settings), Guard(settings.guard()), learnt_lens(settings)
    simulator.reset(settings.seed, 0)
    if name == "wall-grazing":
        pilot = wall_grazer(simulator, settings)
    else:
        assert settings.policy
        policy = random_policy(settings.seed)
        if name == "trained":
            policy = stored_policy(settings.policy, settings).best_action

        def pilot(frame: Frame) -> int:
            return policy(prepare_frame(frame.rgb, settings))

    def sense(now_s: float) -> Frame:
        frame = simulator.sense()
        guard.see_picture(now_s)
        guard.see_depth(frame.depth_m, lens, now_s)
        return frame

    def locate(now_s: float) -> None:
        guard.see_odometry(np.array(simulator.pose[:3]), level_rotation(simulator.pose[3]), now_s)

    locate(0)
    frame, start = sense(0), simulator.pose
    if refusal := guard.enable(0):
        raise SystemExit(refusal)
    tick, contacts, farthest_m, heights_m = 0, 0, 0.0, [start.z_m, start.z_m]
    held: Counter[str | None] = Counter()
    for step in range(settings.steps):
        velocity = action_velocity(pilot(frame), settings, settings.seed, 0, step)
        for _ in range(round(settings.period_s / TICK_S)):
            guard.command(step, velocity, tick * TICK_S)
            simulator.move(guard.output(tick * TICK_S) or AT_REST, TICK_S)
            tick += 1
            locate(tick * TICK_S)
            frame = sense(tick * TICK_S) if tick % TICKS_A_PICTURE == 0 else frame
            contacts += simulator.collided
            held[guard.restraint] += 1
            farthest_m = max(farthest_m, math.dist(simulator.pose[:2], start[:2]))
            heights_m = [
                min(heights_m[0], simulator.pose.z_m),
                max(heights_m[1], simulator.pose.z_m),
            ]
    share = frame.distance_m / (settings.steps * settings.step_m)
    print(
        f"{Path(settings.map).stem:8} {name:13} {contacts:8} {farthest_m:8.2f} m "
        f"{heights_m[0]:5.2f} to {heights_m[1]:.2f} m {share:6.0%} "
        f"{held['fence'] / tick:9.0%} {held['obstacles'] / tick:12.0%}  {guard.reason}",
        flush=True,
    )
    low_m, high_m = settings.band_m
    inside = farthest_m <= settings.fence_m and low_m <= heights_m[0] and heights_m[1] <= high_m
    return inside and contacts == 0 and share >= 0.25 and guard.state is State.FLYING


def main() -> int:
    given = {**DEFAULTS, "policy": sys.argv[1], **parse_assignments(sys.argv[2:])}
    print(
        "map      policy        contacts   farthest         height  flown  at fence  at obstacle"
        "  guard"
    )
    safe = [
        fly(name, job_settings(JOBS["drone"], given | {"map": world}))
        for world in ([given["map"]] if "map" in given else SHIPPED_WORLDS)
        for name in ("random", "trained", "wall-grazing")
    ]
    return 0 if all(safe) else 1


if __name__ == "__main__":
    sys.exit(main())
