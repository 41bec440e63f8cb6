from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse.csgraph import shortest_path

from gridworld_sim.catalogue import load_grid
from gridworld_sim.generator import KINDS, generate_pair
from gridworld_sim.map_file import MAX_BYTES, read_grid
from gridworld_sim.settings import GridSettings, parse_cell
from ttql_ros.errors import TtqlError

CLEAN = "S.#.\n..#G\n....\n"
MOVING_AI = "type octile\nheight 3\nwidth 4\nmap\nG.@.\n.STW\n....\n"
pairs = st.builds(generate_pair, st.sampled_from(KINDS), st.integers(0, 10**6), st.integers(5, 12))


def read(content, **ends):
    path = Path("room.txt")
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_grid(path, **ends)


def test_drawing_gives_walls_start_and_goal():
    grid = read(CLEAN)
    assert np.argwhere(grid.walls).tolist() == [[0, 2], [1, 2]]
    assert (grid.start, grid.goal, grid.optimal_steps) == ((0, 0), (3, 1), 6)


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", " \t\n"),
        "\n" + CLEAN.replace("\n", "\n  \n"),
        CLEAN.lower(),
        "\ufeff" + CLEAN,
        CLEAN.rstrip(),
        "  " + CLEAN.replace("\n", "\n  "),
        "SFHF\nFFHG\nFFFF\n",
    ],
)
def test_map_as_people_save_it_is_the_same_map(saved):
    assert read(saved).text() == CLEAN


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("S..\n\n..\n..G", "line 3: the row has 2 cells, but line 1 has 3"),
        ("...\n..G", "there is no start"),
        ("S..\n...", "there is no goal"),
        ("S..\n.SG", "line 2: a second start"),
        ("S#.\n#.G", "can't be reached"),
        ("S . G", "line 1: ' ' is not a cell"),
        ("S.x\n..G", "line 1: 'X' is not a cell"),
        (" \n\n", "empty"),
        (CLEAN.encode("utf-16"), "UTF-8"),
        (MOVING_AI, "MovingAI map has no start. Give one as start:=x,y"),
        (MOVING_AI[:-5], "height 2 and width 4, and the header says otherwise"),
        ("type octile\n", "expected MovingAI's lines"),
        pytest.param("." * (MAX_BYTES + 1), "over the limit", id="bytes"),
        pytest.param(("." * 1025 + "\n") * 1024, "1025 × 1024 is over the limit", id="cells"),
    ],
)
def test_bad_map_is_refused_with_the_file_and_the_cause(content, cause):
    with pytest.raises(TtqlError, match=f"^room.txt.*{cause}"):
        read(content)


def test_moving_ai_letters_are_terrain_and_not_the_ends():
    assert read(MOVING_AI, start=(1, 0), goal=(3, 2)).text() == ".S#.\n..##\n...G\n"


@pytest.mark.parametrize(
    ("start", "cause"),
    [((2, 0), "in a wall"), ((4, 0), "outside the 4 × 3"), ((3, 1), "same cell")],
)
def test_impossible_start_is_refused(start, cause):
    with pytest.raises(TtqlError, match=cause):
        read(CLEAN, start=start)


def test_goal_beyond_the_length_of_an_episode_is_refused():
    with pytest.raises(TtqlError, match="22 steps away, but episode_steps is 21"):
        GridSettings(episode_steps=21).load_grid()


@pytest.mark.parametrize(("name", "steps"), [("mild", 22), ("medium", 22), ("severe", 27)])
def test_shipped_target_blocks_its_source(name, steps):
    assert load_grid(name, "source").optimal_steps < load_grid(name).optimal_steps == steps


@given(st.text(alphabet="SG.#fh \n\r\t@é", max_size=30))
def test_any_text_is_a_solvable_map_or_a_one_line_refusal(text):
    try:
        outcome = read(text).optimal_steps > 0
    except TtqlError as error:
        outcome = str(error).startswith("room.txt") and "\n" not in str(error)
    assert outcome


@given(st.integers(0, 2000), st.integers(0, 2000), st.sampled_from(["{},{}", "({}, {})", "{} {}"]))
def test_cell_is_read_however_it_is_typed(x, y, form):
    assert parse_cell(form.format(x, y)) == parse_cell([x, y]) == (x, y)


@given(pairs)
def test_map_survives_being_written_and_read(pair):
    again = read(pair[1].text())
    assert (again.walls == pair[1].walls).all()
    assert (again.start, again.goal) == (pair[1].start, pair[1].goal)


@given(pairs)
def test_optimal_steps_agree_with_dijkstra(pair):
    grid = pair[1]
    cells = np.argwhere(~grid.walls)[:, ::-1]
    adjacent = np.abs(cells[:, None] - cells[None]).sum(axis=2) == 1
    start, goal = (cells.tolist().index(list(cell)) for cell in (grid.start, grid.goal))
    assert grid.optimal_steps == shortest_path(adjacent, indices=start)[goal] >= grid.width


@given(st.integers(0, 10**6), st.integers(5, 12))
def test_generated_pairs_differ_as_their_kind_says(seed, size):
    source, target = generate_pair("blocked", seed, size)
    assert (source.start, source.goal) == (target.start, target.goal)
    assert (target.walls >= source.walls).all()
    assert target.optimal_steps > source.optimal_steps
    source, target = generate_pair("moved", seed, size)
    assert (source.walls == target.walls).all()
    assert source.start == target.start
    assert source.goal != target.goal
    source, target = generate_pair("unrelated", seed, size)
    assert (source.walls != target.walls).any()


def test_generated_name_always_means_the_same_map():
    texts = [load_grid(name).text() for name in ("moved:3", "moved:3:10", "moved:4")]
    assert texts[0] == texts[1] != texts[2]
    with pytest.raises(TtqlError, match="size is from 5 to 100"):
        load_grid("moved:3:101")
