import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from drone_sim.settings import SimulatorSettings
from drone_sim.simulator import Simulator
from ttql_agent.jobs import JOBS
from ttql_agent.jobs.job import job_settings
from ttql_agent.task.live_view import policy_view, scored_depth
from ttql_agent.task.outcome import judge
from ttql_agent.task.settings import LiveSettings
from ttql_ros.errors import TtqlError
from ttql_ros.lens import Lens

POLICY = Path(__file__).parent / "data" / "drone_run_format_1"
LIVE = LiveSettings(image_topic="image", camera_width=128, camera_height=72, fov_deg=80)


def settings_of(**given):
    return job_settings(JOBS["drone"], given)


def seen_by(width, height, fov_deg):
    camera = {"camera_width": width, "camera_height": height, "fov_deg": fov_deg}
    return Simulator(SimulatorSettings(map="complex", starts="fixed", **camera)).sense()


@pytest.mark.parametrize(("width", "height", "fov_deg"), [(640, 480, 100), (1280, 720, 80)])
def test_any_wider_camera_is_cropped_to_what_the_policy_learnt_with(width, height, fov_deg):
    learnt, real = seen_by(128, 72, 80), seen_by(width, height, fov_deg)
    lens = Lens.with_fov(fov_deg, width, height)
    as_bgr = np.ascontiguousarray(real.rgb[:, :, ::-1])[:, :, ::-1]
    for rgb in (real.rgb, as_bgr):
        assert np.abs(policy_view(rgb, lens, LIVE) - learnt.rgb.astype(int)).mean() < 7
    rewards = [
        judge(learnt.rgb, depth_m, False, False, 1, LIVE).reward
        for depth_m in (learnt.depth_m, scored_depth(real.depth_m, lens, LIVE))
    ]
    assert rewards[1] == pytest.approx(rewards[0], rel=0.05)


def test_a_narrower_camera_is_refused_with_the_view_that_fits():
    with pytest.raises(TtqlError, match="Train one with fov_deg:=55"):
        policy_view(np.zeros((720, 960, 3), np.uint8), Lens.with_fov(55, 960, 720), LIVE)


@pytest.mark.parametrize("hole", [0, np.nan, -np.inf, np.inf])
@pytest.mark.parametrize("share", [0.5, 1])
def test_holes_are_never_a_crash(hole, share):
    depth_m = np.full((72, 128), 5, np.float32)
    depth_m[np.random.default_rng(0).random(depth_m.shape) <= share] = hole
    depth_m = scored_depth(depth_m, Lens.with_fov(80, 128, 72), LIVE)
    outcome = judge(np.zeros((72, 128, 3), np.uint8), depth_m, False, False, 1, LIVE)
    assert not outcome.terminated
    assert outcome.unscored == (share == 1 and hole != np.inf)
    assert share == 1 or outcome.reward == pytest.approx(0.255)


def test_a_real_drone_gets_careful_defaults_whatever_the_preset():
    settings = settings_of(backend="MAVROS", mode="train", preset="paper")
    assert (settings.speed_m_s, settings.init, settings.epsilon_start) == (0.5, "source", 0.05)
    assert (settings.discovery, settings_of(rehearsal=True).discovery) == ("subnet", "localhost")


def test_a_simulators_stored_settings_never_reach_a_real_drone():
    stored = (POLICY / "settings.yaml").read_text().replace("flights: 10", "flights: 0")
    Path("edited.yaml").write_text(stored.replace("backend: builtin", "backend: mavros"))
    reaching = stored.replace("backend: builtin\n", "").replace("localhost", "subnet")
    Path("reaching.yaml").write_text(reaching)
    Path("unsaved").mkdir()
    shutil.copy("edited.yaml", "unsaved/settings.yaml")
    with pytest.raises(TtqlError, match="has no checkpoint"):
        JOBS["drone"].check(settings_of(resume="unsaved", mode="train"))
    for given in (
        {"params_file": "reaching.yaml", "backend": "mavros"},
        {"params_file": "edited.yaml", "resume": "unsaved"},
        {"params_file": POLICY / "settings.yaml", "backend": "mavros"},
        {"params_file": POLICY / "settings.yaml", "backend": "mavros", "mode": "train"},
        {"params_file": "edited.yaml"},
    ):
        with pytest.raises(TtqlError, match="holds a simulator's or an earlier run's settings"):
            settings_of(**given, evaluation_flights=0)
    Path("own.yaml").write_text("backend: mavros\nmode: train\nfence_m: 3\n")
    assert settings_of(params_file="own.yaml").speed_m_s == 0.5


def test_a_policy_brings_its_own_camera_and_flies_without_noise():
    settings = settings_of(mode="fly", policy=POLICY)
    assert (settings.fov_deg, settings.angle_noise, settings.speed_noise) == (55, 0, 0)


def test_a_new_driver_needs_only_a_file():
    Path("my drone.yaml").write_text("command_topic: /go\nimage_topic: /eye\nlinear_y: Right\n")
    guard = settings_of(backend="my drone.yaml", mode="shadow", policy=POLICY).guard()
    assert (guard.command_topic, guard.linear_y, guard.depth_topic) == ("/go", "right", None)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("graph drone backend:=mavros", "name the mode"),
        ("graph drone backend:=tello", "is not one of builtin, airsim, generic"),
        ("graph drone backend:=gone.yaml mode:=train", "No such file"),
        ("graph drone backend:=tello_ros mode:=train", "no depth camera"),
        ("graph drone backend:=mavros mode:=train depth_topic:=off", "no depth camera"),
        (
            "graph drone backend:=tello_ros mode:=fly policy:={}",
            "unguarded:=obstacles,fence,height",
        ),
        ("graph drone mode:=fly", "needs policy:=RUN"),
        ("graph drone mode:=fly policy:=gone", "gone does not exist"),
        ("graph drone policy:={}", "policy is for mode:=fly"),
        ("train drone mode:=shadow policy:={}", "use `ttql up`"),
    ],
)
def test_refusals(call_ttql, capsys, arguments, cause):
    assert call_ttql(*(word.format(POLICY) for word in arguments.split())) == 1
    assert cause in capsys.readouterr().err


def test_flying_on_a_simulator_learns_nothing_and_repeats_itself(call_ttql, read_run):
    fly = ("train", "drone", "mode:=fly", f"policy:={POLICY}", "starts:=fixed", "episodes:=2")
    assert call_ttql(*fly, "episode_steps:=40", "out:=a") == 0
    first, second = read_run(Path("a"))[1]
    assert first["reward"] == second["reward"]
    assert not Path("a", "checkpoint.safetensors").exists()


def test_no_policy_gets_a_sluggish_drone_past_the_guard():
    script = Path(__file__).parents[3] / "benchmarks" / "guard_endurance.py"
    settings = ("map:=complex", "steps:=120", "fence_m:=5", "turn_away:=true")
    subprocess.run([sys.executable, script, POLICY, *settings], check=True)
    unguarded = [sys.executable, script, POLICY, *settings[:2], "unguarded:=obstacles"]
    flown = subprocess.run(unguarded, capture_output=True, text=True, check=False)
    contacts = [int(row.split()[2]) for row in flown.stdout.splitlines()[1:]]
    assert (flown.returncode, len(contacts), any(contacts)) == (1, 3, True)
