import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import gymnasium
import numpy as np
import psutil
import pytest
import torch
from gymnasium import spaces

from ttql_agent.gym import learn
from ttql_agent.runs.checkpoint import stored_facts
from ttql_agent.settings.gym import TabularGymSettings
from ttql_agent.task.foreign_env import ForeignEnv
from ttql_ros.errors import TtqlError

PAGE = Path(__file__).parents[3] / "docs" / "python.md"
QUICK = {"warmup_steps": 50, "batch_size": 16, "frame_width": 36, "frame_height": 36}
QUICK |= {"learning_rate": 1e-3, "gamma": 0.5, "return_steps": 1, "replay_size": 500}


@pytest.fixture(autouse=True)
def _no_plots(monkeypatch, request):
    if "command" not in request.node.name:
        monkeypatch.setattr("ttql_agent.runs.gym_run._draw", lambda *_: None)


def example(heading):
    """Return the first block of Python under a heading of the manual's page."""
    return re.search(rf"## {heading}\n.*?```python\n(.*?)```", PAGE.read_text(), re.DOTALL)[1]


class Beacon(gymnasium.Env):
    """A bright square is on the left or the right. Action 3 names the left, and 4 the right."""

    action_space = spaces.Discrete(2, start=3)

    def __init__(self, shape=(40, 60, 3), dtype=np.uint8, white=255):
        self.observation_space = spaces.Box(0, white, shape, dtype)

    def show(self, side):
        space = self.observation_space
        picture = np.zeros((40, 60), space.dtype)
        picture[10:30, 5 + 30 * side : 25 + 30 * side] = space.high.max()
        self.side = side
        return np.broadcast_to(picture[..., None] if space.shape[-1] == 3 else picture, space.shape)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return self.show(self.np_random.integers(2)), {}

    def step(self, action):
        assert self.action_space.contains(action)
        reward = float(action == 3 + self.side)
        return self.show(self.np_random.integers(2)), reward, False, False, {}


class Interrupted(gymnasium.Wrapper):
    def __init__(self, env, at, event):
        super().__init__(env)
        self._left, self._event = at, event

    def step(self, action):
        self._left -= 1
        if self._left == 0:
            self._event()
        return self.env.step(action)


def ctrl_c():
    signal.raise_signal(signal.SIGINT)


def episodes(folder):
    return Path(folder, "episodes.csv").read_text()


def lake(*rows):
    return gymnasium.make("FrozenLake-v1", desc=list(rows) or None, is_slippery=False)


def test_pictures_are_learnt_and_transferred_to_pictures_of_another_kind():
    grey, floats = Beacon((40, 60)), Beacon((1, 40, 60), np.float32, 1.0)
    source = learn(grey, steps=400, episode_steps=10, **QUICK)
    assert [source.policy(grey.show(side)) for side in (0, 1)] == [3, 4]
    assert source.summary["episodes"] == 40

    calm = {"steps": 100, "epsilon_start": 0, "epsilon_end": 0, **QUICK}
    target, alone = learn(floats, source=source.folder, **calm), learn(floats, **calm)
    assert target.summary["total_reward"] == 100 > alone.summary["total_reward"]
    with pytest.raises(TtqlError, match=r"source: .* has 36 × 36 × 1 as its observations"):
        learn(Beacon(), source=source.folder, **calm)


def test_the_manuals_example_transfers_between_two_lakes():
    names = {}
    exec(example("Any Gymnasium environment"), names)
    env = names["second"]
    state, steps, done = env.reset()[0], 0, False
    while not done:
        state, reward, done, truncated, _ = env.step(names["target"].policy(state))
        steps, done = steps + 1, done or truncated
    assert (reward, steps) == (1, 6)
    alone = learn(env, episodes=names["target"].summary["episodes"])
    assert names["target"].summary["total_reward"] > alone.summary["total_reward"]


@pytest.mark.parametrize(
    ("space", "seen", "state", "states"),
    [
        (spaces.Discrete(4, start=-1), 2, 3, 4),
        (spaces.Tuple([spaces.Discrete(3), spaces.Discrete(2, start=5)]), (2, 5), 4, 6),
        (spaces.MultiDiscrete([[2], [5]]), np.array([[1], [3]]), 8, 10),
    ],
)
def test_discrete_observations_are_numbered_from_zero(space, seen, state, states):
    own = Beacon()
    own.observation_space = space
    env = ForeignEnv(own, TabularGymSettings())
    assert (env.read(seen), env.shape) == (state, (states,))


def test_ctrl_c_is_raised_and_the_deep_run_then_ends_like_a_whole_one():
    def drone():
        return gymnasium.make("ttql/Drone-v0")

    settings = {"steps": 150, **QUICK}
    with pytest.raises(KeyboardInterrupt):
        learn(Interrupted(drone(), 83, ctrl_c), out="run", **settings)
    assert episodes(learn(drone(), resume="run").folder) == episodes(learn(drone(), **settings)[0])


def test_a_failing_environment_costs_no_steps_and_leaves_the_callers_threads():
    def fail():
        raise RuntimeError("out of order")

    def remembering():
        return gymnasium.wrappers.NormalizeReward(gymnasium.make("ttql/Drone-v0"))

    torch.set_num_threads(2)
    with pytest.raises(TtqlError, match="step failed: out of order"):
        learn(Interrupted(remembering(), 71, fail), steps=80, out="run", **QUICK)
    assert (stored_facts(Path("run"), "deep")["steps"], torch.get_num_threads()) == ("70", 2)
    assert learn(remembering(), resume="run").summary["steps"] == 80


def test_the_final_reward_leaves_out_an_episode_that_the_run_cut_short():
    steady = gymnasium.wrappers.TransformReward(Beacon(), lambda _: 1.0)
    assert learn(steady, steps=41, episode_steps=10, **QUICK).summary["final_reward"] == 10


def test_a_table_that_dies_between_checkpoints_ends_like_a_whole_one():
    def die():
        raise SystemExit

    source = learn(lake(), episodes=100).folder
    settings = {"episodes": 200, "checkpoint_every": 100, "source": source, "transfer": "verified"}
    with pytest.raises(SystemExit):
        learn(Interrupted(gymnasium.make("FrozenLake-v1"), 777, die), out="run", **settings)
    whole = learn(gymnasium.make("FrozenLake-v1"), **settings)
    assert episodes(learn(gymnasium.make("FrozenLake-v1"), resume="run")[0]) == episodes(whole[0])


def test_the_command_takes_an_id_and_its_options(call_ttql, read_run, capsys):
    options = "env_options:={desc: [SG], is_slippery: false}"
    given = ("train", "tabular", "env:=FrozenLake-v1", options, "episodes:=50")
    assert call_ttql(*given, "out:=a") == call_ttql(*given, "source:=a", "out:=b") == 0
    assert "The last tenth of the 50 episodes earned 1 each." in capsys.readouterr().out
    assert read_run(Path("b"))[0]["steps"] < read_run(Path("a"))[0]["steps"]
    assert Path("b", "report.png").stat().st_size


def test_a_tabular_run_of_format_1_still_opens(call_ttql):
    stored = Path(__file__).parent / "data" / "tabular_run_format_1"
    shutil.copytree(stored, "run")
    assert call_ttql("train", "tabular", "resume:=run") == 0
    assert episodes("run") == episodes(stored)
    assert learn(lake(), source=stored, init="source", episodes=1).summary["steps"] > 0


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("tabular", "name the environment"),
        ("tabular env:=FrozenLak-v1", "Did you mean"),
        ("tabular env:=FrozenLake-v1 env_options:=8x8", "can't be made"),
        ("tabular env:=a:b:c", "can't be made"),
        ("tabular env:=FrozenLake-v1 transfer:=fixed", "nothing to transfer from"),
        ("tabular env:=FrozenLake-v1 source:=gone", "gone does not exist"),
        ("tabular env:=CartPole-v1", "a table needs Discrete ones"),
        ("deep env:=CartPole-v1", "needs pictures"),
        ("deep env:=Pendulum-v1", "Q-learning needs Discrete ones"),
        ("deep env:=ttql/Drone-v0 replay_size:=1e11", "GB is free"),
        ("deep env:=ttql/Drone-v0 exploration:=boltzman", "should be one of"),
    ],
)
def test_what_cannot_be_learnt_is_refused_in_one_line(call_ttql, capsys, arguments, cause):
    assert call_ttql("train", *arguments.split()) == 1
    error = capsys.readouterr().err
    assert (cause in error, error.count("\n")) == (True, 1), error
    assert not Path("runs").exists()


def test_the_manuals_exploration_rule_is_found_in_its_package(
    call_ttql, brief, read_run, monkeypatch, tmp_path
):
    Path("my_rules.py").write_text(example("Your own exploration"))
    (info := Path("my_rules-1.0.dist-info")).mkdir()
    (info / "METADATA").write_text("Name: my-rules\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text("[ttql.exploration]\nrunner_up = my_rules:RunnerUp\n")
    with monkeypatch.context() as installed:
        installed.syspath_prepend(tmp_path)
        given = brief(steps=60, exploration="runner_up", epsilon_start=0.25, epsilon_end=0.25)
        assert call_ttql("train", "drone", *given, "out:=a") == 0
    assert {float(row["exploration"]) for row in read_run(Path("a"))[1]} == {0.25}
    assert call_ttql("evaluate", "a", "episodes:=1") == 0  # Flying it needs no such package.


@pytest.mark.ros
def test_the_manuals_example_trains_stable_baselines_on_the_graph(namespace):
    script = example("Another learner on the ROS graph")
    assert len(script.strip().splitlines()) <= 10
    script = script.replace("20_000", "120").replace('"sb3"', repr(namespace))
    check = (
        "import psutil; print(model.num_timesteps, model._n_updates, psutil.Process().children())"
    )
    output = subprocess.check_output([sys.executable, "-c", f"{script}\n{check}"], text=True)
    assert output.endswith("120 5 []\n")


@pytest.mark.ros
def test_the_graphs_environment_is_the_in_process_one_through_nodes(namespace):
    flights = []
    for name, more in (("ttql/Drone-v0", {}), ("ttql/DroneRos-v0", {"namespace": namespace})):
        with gymnasium.make(name, map="complex", **more) as env:
            env.reset(seed=5)
            flights.append([(each[0].tobytes(), each[1]) for each in map(env.step, (3, 12, 24))])
            nodes = [each for each in psutil.Process().children() if "--ros-args" in each.cmdline()]
    assert flights[0] == flights[1]
    assert len(nodes) >= 3
    assert not any(node.is_running() for node in nodes)
    with pytest.raises(TtqlError, match="backend"):
        gymnasium.make("ttql/DroneRos-v0", backend="mavros")
