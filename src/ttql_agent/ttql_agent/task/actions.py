"""The 5 × 5 action grid (PEDRA). Action 0 is up and left, and 12 straight ahead."""

import math

from ttql_agent.task.settings import ActionSettings
from ttql_ros.seeding import keyed_noise
from ttql_ros.vehicle import BodyVelocity

GRID = 5
ACTION_GRID = (GRID, GRID)
ACTIONS = GRID * GRID


def describe_action(action: int, settings: ActionSettings) -> str:
    row, column = divmod(action, GRID)
    left_deg = (GRID // 2 - column) * settings.turn_step_deg
    up_deg = (GRID // 2 - row) * settings.climb_step_deg
    turn = f"{abs(left_deg):.0f}° {'left' if left_deg > 0 else 'right'}" if left_deg else "ahead"
    climb = f"{abs(up_deg):.0f}° {'up' if up_deg > 0 else 'down'}" if up_deg else "level"
    return f"{turn}, {climb} (action {action})"


def action_velocity(
    action: int, settings: ActionSettings, seed: int, episode: int, step: int
) -> BodyVelocity:
    """Return the velocity that turns the drone to the action's heading and takes it one step."""
    if not 0 <= action < ACTIONS:
        raise ValueError(f"action {action} is not between 0 and {ACTIONS - 1}")
    row, column = divmod(action, GRID)
    turn_noise, climb_noise, speed_noise = keyed_noise("action", seed, episode, step, 3)
    turn = GRID // 2 - column + settings.angle_noise * turn_noise
    climb = GRID // 2 - row + settings.angle_noise * climb_noise
    turn_rad = math.radians(turn * settings.turn_step_deg)
    climb_rad = math.radians(climb * settings.climb_step_deg)
    speed_m_s = settings.speed_m_s * (1 + settings.speed_noise * speed_noise)
    return BodyVelocity(
        forward_m_s=speed_m_s * math.cos(turn_rad),
        left_m_s=speed_m_s * math.sin(turn_rad),
        up_m_s=speed_m_s * math.sin(climb_rad),
        yaw_rate_rad_s=turn_rad / settings.period_s,
    )
