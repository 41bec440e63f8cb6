from dataclasses import replace
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from hypothesis import given
from hypothesis import strategies as st

from gridworld_sim.catalogue import load_grid
from gridworld_sim.map_file import read_grid
from ttql_agent.runs.grid_problem import load_problem
from ttql_agent.runs.grid_results import Results, interval
from ttql_agent.runs.grid_trials import begin_trial, run_trials
from ttql_agent.settings.gridworld import GridworldSettings
from ttql_agent.task.grid_env import GridEnv
from ttql_agent.task.grid_mapping import inter_task_mapping
from ttql_ros.errors import TtqlError
from ttql_ros.stopping import StopRequest

TURNS = {
    "flip_left_right": np.fliplr,
    "flip_up_down": np.flipud,
    "transpose": np.transpose,
    "rotate_90": lambda cells: np.rot90(cells, -1),
    "rotate_180": lambda cells: np.rot90(cells, 2),
    "rotate_270": np.rot90,
}


def problem(**settings):
    return load_problem(GridworldSettings.parse(settings))


def trials(**settings):
    return list(run_trials(problem(**settings), StopRequest()))


def summary(**settings):
    results = Results(problem(**settings))
    for trial in run_trials(results.problem, StopRequest()):
        results.add(trial)
    return results.summary()


def redrawn(grid, change, name="changed.txt"):
    cells = change(np.array([list(row) for row in grid.text().split()]))
    Path(name).write_text("\n".join("".join(row) for row in cells))
    return read_grid(Path(name))


@pytest.mark.parametrize(
    "settings",
    [
        *({"transfer": name} for name in ("none", "fixed", "symmetric", "asymmetric", "verified")),
        *({"transfer": "ttql", "gate": gate} for gate in ("transition", "mean", "max")),
        *({"exploration": name} for name in ("epsilon_linear", "epsilon_exponential", "ucb")),
        {"transfer": "verified", "slip": 0.2, "temperature_end": 0.01},
        {"transfer": "none", "exploration": "greedy", "init": "source", "replay": 2},
    ],
    ids=str,
)
def test_compiled_loop_and_python_agent_learn_the_same(settings):
    task = problem(
        map="blocked:1:6", episodes=12, episode_steps=150, source_episodes=20, **settings
    )
    compiled, plain = (begin_trial(task, 0, StopRequest()) for _ in range(2))
    compiled.run_compiled(StopRequest())
    plain.run_on(GridEnv(task.settings), StopRequest(), lambda: None)
    assert compiled.episodes["reached_goal"].any()
    assert compiled.episodes.tolist() == plain.episodes.tolist()
    assert (compiled.learner.q == plain.learner.q).all()
    assert compiled.first_rates.tolist() == plain.first_rates.tolist()
    assert compiled.last_rates.tolist() == plain.last_rates.tolist()


def test_trials_differ_from_each_other_but_not_with_the_threads():
    alone, spread = ([t.total_steps for t in trials(trials=5, threads=n)] for n in (1, 3))
    assert alone == spread
    assert len(set(alone)) == 5


@pytest.mark.parametrize("transfer", ["none", "verified"])
@pytest.mark.parametrize(("name", "shortest"), [("mild", 22), ("medium", 22), ("severe", 27)])
def test_final_path_is_as_short_as_breadth_first_search(transfer, name, shortest):
    lengths = [trial.final_path_steps() for trial in trials(map=name, transfer=transfer, trials=5)]
    assert lengths == [shortest] * 5


# Means and 95% intervals over 100 trials of a separate implementation of the paper.
@pytest.mark.parametrize(
    ("transfer", "mean", "half_width"),
    [
        ("none", 57_257, 1_195),
        ("fixed", 25_929, 465),
        ("symmetric", 35_560, 1_347),
        ("asymmetric", 27_370, 917),
    ],
)
def test_papers_methods_agree_with_a_separate_implementation(transfer, mean, half_width):
    ours = summary(transfer=transfer, trials=40)
    allowed = 1.5 * np.hypot(half_width, ours["total_steps_interval"])
    assert ours["mean_total_steps"] == pytest.approx(mean, abs=allowed)


def test_verified_with_an_empty_source_is_the_learner_without_one():
    # In 18 steps no source reaches its goal by chance, so it has no positive value.
    task = problem(transfer="verified")
    blind = task.source.settings.replace(episodes=1, episode_steps=18)
    task = replace(task, source=replace(task.source, settings=blind))
    (verified,) = run_trials(task, StopRequest())
    (alone,) = trials(transfer="none", replay=2)
    assert verified.episodes["steps"].tolist() == alone.episodes["steps"].tolist()


@pytest.mark.parametrize("slip", [0, 0.2])
@pytest.mark.parametrize(("name", "most"), [("mild", 0.5), ("medium", 0.9)])
def test_verified_gains_from_a_helpful_and_from_a_misleading_source(name, most, slip):
    verified = summary(map=name, slip=slip, trials=10, transfer="verified")
    alone = summary(map=name, slip=slip, trials=10, transfer="none", replay=2)
    assert verified["steps"] < most * alone["steps"]
    assert verified["mean_final_steps"] < 2 * verified["optimal_steps"]


def test_optimistic_greedy_learner_agrees_with_a_separate_implementation():
    ours = summary(
        transfer="none", initial_value=1, learning_rate=1, exploration="greedy", trials=5
    )
    assert ours["mean_total_steps"] == pytest.approx(8_828, rel=0.03)
    assert ours["optimal_path_share"] == 1


@pytest.mark.parametrize(
    ("settings", "target", "source"),
    [
        ({"transfer": "fixed"}, 0.5, 0.5),
        ({"transfer": "asymmetric"}, 0.0, 0.5),
        ({"transfer": "symmetric", "penalty": 0.2, "source_penalty": 0}, 0.2, 0.0),
        ({"transfer": "fixed", "slip": 0.1}, 0.0, 0.0),
        ({"transfer": "fixed", "slip": 0.1, "source_slip": 0}, 0.0, 0.5),
    ],
)
def test_penalty_follows_the_paper_unless_given(settings, target, source):
    task = problem(**settings)
    assert (task.settings.penalty, task.source.settings.penalty) == (target, source)


@given(st.sampled_from(sorted(TURNS)), st.integers(0, 1000))
def test_turned_map_moves_as_its_source_does(name, seed):
    widen = lambda cells: np.pad(cells, ((0, 0), (0, 3)), constant_values=".")  # noqa: E731
    source = redrawn(load_grid(f"moved:{seed}:6"), widen, "source.txt")
    target = redrawn(source, TURNS[name])
    mapping = inter_task_mapping(source, target, name, None)
    assert mapping.states[target.state(target.goal)] == source.state(source.goal)
    assert (mapping.apply(source.successors) == mapping.states[target.successors]).all()


def test_scale_gives_each_source_cell_its_block():
    source = load_grid("moved:0:5")
    mapping = inter_task_mapping(source, load_grid("moved:0"), "scale", None)
    blocks = np.arange(25).reshape(5, 5).repeat(2, axis=0).repeat(2, axis=1)
    assert mapping.states.tolist() == blocks.ravel().tolist()


def test_mapping_lets_a_mirrored_source_help():
    redrawn(load_grid("mild", "source"), np.fliplr)
    common = {"source_map": "changed.txt", "transfer": "verified", "trials": 5}
    mapped = summary(**common, state_mapping="flip_left_right")
    assert mapped["steps"] < 0.6 * summary(**common)["steps"]


def test_listed_cells_and_actions_are_mapped_and_the_rest_get_nothing():
    Path("cells.yaml").write_text("# target: source\n1,0: 2,1\n(0, 1): [0, 0]\n")
    task = problem(state_mapping="cells.yaml", action_mapping="Down, up, left, right")
    values = task.source.mapping.apply(np.arange(1.0, 401).reshape(100, 4))
    assert values[[1, 10]].tolist() == [[50, 49, 52, 51], [2, 1, 4, 3]]
    assert np.count_nonzero(values) == 8


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("0,0: 10,0", "outside the 10 × 10 source"),
        ("0,0: 1", "not a cell"),
        ("0,0: 1,1\n0, 0: 2,2", "given twice"),
    ],
)
def test_bad_mapping_file_is_refused(content, cause):
    Path("cells.yaml").write_text(content)
    with pytest.raises(TtqlError, match=f"cells.yaml: .*{cause}"):
        problem(state_mapping="cells.yaml")


def test_interval_is_students():
    assert interval([1, 2, 3, 4, 5]) == pytest.approx(2.776 * np.sqrt(2.5 / 5), rel=1e-3)
    assert interval([1]) is None


@pytest.mark.parametrize("render_mode", ["ansi", "rgb_array"])
def test_gymnasium_environment_conforms(render_mode):
    check_env(gymnasium.make("ttql/Gridworld-v0", slip=0.2, render_mode=render_mode).unwrapped)


def test_gymnasium_environment_draws_the_agent():
    Path("room.txt").write_text("S.#\n..G\n")
    env = gymnasium.make(
        "ttql/Gridworld-v0", map=Path("room.txt"), start=(1, 0), render_mode="ansi"
    )
    assert env.reset(seed=0)[0] == 1
    assert env.step(1)[:4] == (4, 0.0, False, False)
    assert env.render() == ".S#\n.AG\n"
