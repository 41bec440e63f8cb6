import json
import math
import warnings
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import ttql_agent  # noqa: F401 (registers the environments)
from ttql_agent.task.actions import action_velocity
from ttql_agent.task.outcome import judge, prepare_frame
from ttql_agent.task.reward import depth_reward
from ttql_agent.task.settings import ActionSettings, OutcomeSettings
from ttql_ros.errors import TtqlError

# What PEDRA's own code gives. `level` is a formula for the grey level at column x and row y.
PEDRA = json.loads((Path(__file__).parent / "data" / "pedra_reward.json").read_text())


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("case", PEDRA, ids=lambda case: case["level"])
def test_the_reward_is_pedras(case, dtype):
    y, x = np.mgrid[: case["height"], : case["width"]]
    level = eval(case["level"], {"x": x, "y": y, "where": np.where}) + 0 * x
    result = depth_reward((level / 2.55).astype(dtype))
    assert result.crashed is case["crashed"]
    for name in ("left", "centre", "right", "reward"):
        assert getattr(result, name) == pytest.approx(case[name], abs=1e-6)


def test_a_collision_is_a_crash_whatever_the_camera_sees():
    assert depth_reward(np.full((72, 128), 10.0), collided=True)[:2] == (-1, True)


def test_the_distances_are_settings():
    result = depth_reward(np.full((72, 128), 1.0), crash_distance_m=0.5, cap_m=4)
    assert result[:2] == (0.25, False)


def test_tiny_windows_holes_and_sky_still_give_a_score():
    assert depth_reward(np.full((20, 20), np.inf)).reward == pytest.approx(1)
    holed_m = np.full((72, 128), 5.0)
    holed_m[::2, ::3] = np.nan
    assert depth_reward(holed_m).reward == pytest.approx(0.255)


@pytest.mark.parametrize(
    ("action", "turn_deg", "climb_deg"),
    [(12, 0, 0), (0, 21.3333, 12), (4, -21.3333, 12), (16, 10.6667, -6), (24, -21.3333, -12)],
)
def test_an_action_flies_towards_its_cell(action, turn_deg, climb_deg):
    settings = ActionSettings(angle_noise=0, speed_noise=0, speed_m_s=2)
    turn, climb = math.radians(turn_deg), math.radians(climb_deg)
    expected = (2 * math.cos(turn), 2 * math.sin(turn), 2 * math.sin(climb), turn / 0.2)
    assert action_velocity(action, settings, 0, 0, 0) == pytest.approx(expected, abs=1e-4)


def test_noise_fills_its_bounds_and_is_keyed_by_the_step():
    settings = ActionSettings()
    forward, left, up, _ = np.array([action_velocity(12, settings, 1, 2, i) for i in range(999)]).T
    speed = np.hypot(forward, left)
    for values, bound in (
        (np.degrees(np.arctan2(left, forward)), 10.6667 / 6),
        (np.degrees(np.arcsin(up / speed)), 1),
        (speed - 1, 0.05),
    ):
        assert 0.97 * bound < values.max() <= bound
        assert 0.97 * bound < -values.min() <= bound
    assert action_velocity(12, settings, 1, 2, 7).left_m_s == left[7]


def test_a_frame_is_the_whole_picture_squeezed_or_its_centre():
    rgb = np.zeros((16, 32, 3), np.uint8)
    rgb[4:12, 12:20] = 200
    size = {"frame_width": 8, "frame_height": 8}
    assert (prepare_frame(rgb, OutcomeSettings(framing="crop", **size)) == 200).all()
    expected = np.zeros((8, 8, 3))
    expected[2:6, 3:5] = 200
    assert (prepare_frame(rgb, OutcomeSettings(**size)) == expected).all()


@pytest.mark.parametrize(
    ("depth_m", "step", "interrupted", "expected"),
    [
        (5, 9, False, (0.255, False, False)),
        (5, 10, False, (0.255, False, True)),
        (1, 10, False, (-1, True, False)),
        (1, 0, False, (0, False, False)),
        (1, 3, True, (0, False, True)),
    ],
)
def test_only_a_crash_terminates(depth_m, step, interrupted, expected):
    rgb, depth = np.zeros((72, 128, 3), np.uint8), np.full((72, 128), depth_m, np.float32)
    outcome = judge(rgb, depth, False, interrupted, step, OutcomeSettings(episode_steps=10))
    assert outcome[1:] == pytest.approx(expected)


@pytest.mark.parametrize("preset", ["fast", "paper"])
def test_gymnasiums_checker_passes(preset):
    with warnings.catch_warnings():
        warnings.simplefilter("error", UserWarning)
        env = gymnasium.make("ttql/Drone-v0", map="complex", preset=preset, render_mode="rgb_array")
        check_env(env.unwrapped)
    assert (env.observation_space.shape == (103, 103, 3)) == (preset == "paper")


def test_an_episode_can_be_flown_again_by_its_number():
    env = gymnasium.make("ttql/Drone-v0", randomise=True)
    env.reset(seed=4)
    env.step(3)
    env.reset()
    second = env.step(7)
    env.reset(seed=4, options={"episode": 1})
    again = env.step(7)
    assert (again[0] == second[0]).all()
    assert again[1:] == second[1:]


def test_a_misspelt_keyword_is_refused():
    with pytest.raises(TtqlError, match="Did you mean randomise"):
        gymnasium.make("ttql/Drone-v0", randomize=True)
