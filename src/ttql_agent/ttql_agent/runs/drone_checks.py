"""What can refuse a drone run before anything has started, the quickest checks first."""

import math
from pathlib import Path

from drone_sim.settings import SHIPPED_WORLDS
from ttql_agent.learning.picture_exploration import exploration_rule
from ttql_agent.learning.replay import check_replay_fits
from ttql_agent.runs.checkpoint import stored_progress, stored_settings
from ttql_agent.runs.folder import check_run_folder
from ttql_agent.runs.source import check_policy, check_source
from ttql_agent.settings.drone import STOCK, DroneSettings
from ttql_agent.task.actions import ACTIONS
from ttql_agent.task.vehicles import open_vehicle, warn_of_unused_settings
from ttql_ros.errors import TtqlError


def check_drone_run(settings: DroneSettings) -> None:
    check_run_folder(settings)
    if settings.policy:
        check_policy(settings.policy, stored_settings(settings.policy), settings)
    else:
        resumed = settings.resume and stored_progress(settings.resume, settings)
        if settings.resume and settings.is_real and not resumed:
            # Only a checkpoint shows that the settings were those of this drone.
            raise TtqlError(f"resume: {settings.resume} has no checkpoint. Start a new run.")
        if settings.source != STOCK and not resumed:
            check_source(Path(settings.source), settings)
        check_replay_fits(settings.replay_size, math.prod(settings.frame_shape), ACTIONS)
        exploration_rule(settings.exploration)
    if settings.real_time:
        settings.check_drone()
    if not (settings.is_real or _is_as_shipped(settings)):
        open_vehicle(settings).close()
    warn_of_unused_settings(settings)
    if settings.device.startswith("cuda"):
        from ttql_agent.learning.compute import set_up_compute

        set_up_compute(settings)


def _is_as_shipped(settings: DroneSettings) -> bool:
    """Such a world has room to start, and loading it to see would delay the nodes by a second."""
    fields = DroneSettings.model_fields
    shaping = ("backend", "ceiling_m", "crash_distance_m", "drone_radius_m")
    unchanged = all(getattr(settings, name) == fields[name].default for name in shaping)
    return unchanged and settings.map in SHIPPED_WORLDS and not settings.poses_file
