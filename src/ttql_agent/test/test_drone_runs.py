import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import cv2
import pytest
import yaml
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from ttql_agent.runs.checkpoint import stored_settings
from ttql_agent.runs.source import SHIPPED, stock_folder, stock_settings
from ttql_agent.settings.drone import DroneSettings
from ttql_agent.settings.layers import resolve

FORMAT_1_RUN = Path(__file__).parent / "data" / "drone_run_format_1"


def episodes(folder):
    return Path(folder, "episodes.csv").read_text()


def test_the_run_folders_files_agree(drone_run, read_run):
    summary, rows = read_run(drone_run)
    assert summary["completed"]
    assert summary["steps"] == sum(int(row["steps"]) for row in rows) == 400
    assert summary["episodes"] == len(rows)
    assert summary["updates"] == 44  # Every eighth step from 56 to 400.
    assert summary["crashes"] == sum(int(row["crashed"]) for row in rows) > 0
    assert summary["total_reward"] == pytest.approx(sum(float(row["reward"]) for row in rows))
    assert 0 < summary["transfer_share"] < 1
    assert summary["steps_per_s"] > 0 < summary["wall_s"]
    for row in rows:  # A step is 0.4 m, within the noise; a contact cuts the last one short.
        assert (
            0.38 * (int(row["steps"]) - 1)
            <= float(row["safe_flight_m"])
            <= 0.42 * int(row["steps"])
        )
    events = EventAccumulator(str(drone_run / "tensorboard"), {"tensors": 0}).Reload()
    assert [each.step for each in events.Tensors("episode/reward")] == [
        int(row["total_steps"]) for row in rows
    ]
    assert cv2.imread(str(drone_run / "report.png")).std() > 0
    stored = yaml.safe_load((drone_run / "settings.yaml").read_text())
    assert "auto" not in (stored["device"], stored["precision"])


def test_stored_settings_repeat_the_run_and_another_seed_does_not(drone_run, call_ttql):
    again = ("train", "drone", f"params_file:={drone_run / 'settings.yaml'}")
    assert call_ttql(*again, "out:=same") == call_ttql(*again, "out:=other", "seed:=4") == 0
    assert episodes("same") == episodes(drone_run) != episodes("other")


def test_the_default_source_ships_and_is_what_its_recipe_describes(drone_run, read_run):
    assert read_run(drone_run)[0]["source"] == str(SHIPPED)
    assert (SHIPPED / "checkpoint.safetensors").stat().st_size < 2_000_000
    shipped = stored_settings(SHIPPED)
    recipe = stock_settings(resolve(DroneSettings, {"source_steps": shipped.steps}))
    assert shipped == recipe.replace(device="cpu")


def test_another_stock_source_is_learnt_once_for_the_settings_that_shape_it(
    call_ttql, brief, capsys, read_run
):
    for out, more in (("a", {}), ("b", {"map": "complex", "exploration": "ucb"})):
        assert call_ttql("train", "drone", *brief(steps=10, source_steps=300, out=out, **more)) == 0
        assert ("The stock source is learnt" in capsys.readouterr().err) == (out == "a")
    source = Path(read_run(Path("b"))[0]["source"])
    learnt = stored_settings(source)
    assert (learnt.map, learnt.randomise, learnt.transfer) == ("generated", True, "none")

    def folder(**given):
        return stock_folder(stock_settings(resolve(DroneSettings, {"source_steps": 300, **given})))

    assert folder(seed=9, learning_rate=0.1) == source
    assert len({source, folder(gamma=0.9), folder(source_seed=1), folder(framing="crop")}) == 4


def test_the_papers_stock_source_is_the_papers_network_in_fixed_colours():
    stock = stock_settings(resolve(DroneSettings, {"preset": "paper"}))
    assert (stock.network, stock.map, stock.randomise) == ("paper", "pyramid", False)
    assert (stock.steps, stock.init, stock.transfer) == (150_000, "fresh", "none")


def test_the_paper_preset_transfers(call_ttql, read_run):
    tiny = ("preset:=paper", "steps:=20", "warmup_steps:=5", "batch_size:=4", "lagged_period:=18")
    tiny += ("evaluation_flights:=0", "threads:=1")
    assert call_ttql("train", "drone", *tiny, "map:=pyramid", "transfer:=none", "out:=a") == 0
    assert call_ttql("train", "drone", *tiny, "source:=a", "out:=b") == 0
    summary, _ = read_run(Path("b"))
    assert (summary["updates"], summary["source"]) == (1, str(Path("a").absolute()))


def test_learning_from_nothing_beats_a_random_policy(call_ttql, read_run, capsys):
    settings = ("map:=pyramid", "transfer:=none", "steps:=3000", "evaluation_flights:=10")
    assert call_ttql("train", "drone", *settings, "out:=a") == 0
    learnt, random = read_run(Path("a"))[0]["evaluation"].values()
    assert learnt["mean_safe_flight_m"] > 2 * random["mean_safe_flight_m"]
    printed = capsys.readouterr().out
    for shown in (learnt["mean_safe_flight_m"], random["mean_safe_flight_m"]):
        assert f" {shown:.1f} m" in printed
    assert printed.endswith(f"{Path('a', 'report.png').absolute()}\n")

    assert call_ttql("evaluate", "a", "episodes:=10", "out:=b") == 0
    assert read_run(Path("b"))[0].items() >= learnt.items()


def test_evaluation_flies_a_hundred_random_starts_and_caps_a_circler(call_ttql, read_run):
    assert call_ttql("evaluate", "random", "preset:=paper", "camera_width:=128", "out:=a") == 0
    summary, rows = read_run(Path("a"))
    assert len(rows) == 100
    assert (summary["capped_share"], summary["crashes"]) == (0, 100)
    assert yaml.safe_load(Path("a", "settings.yaml").read_text())["starts"] == "random"

    calm = ("angle_noise:=0", "episodes:=6", "map:=pyramid")
    assert call_ttql("evaluate", "constant:10", *calm, "out:=b") == 0
    summary, rows = read_run(Path("b"))
    capped = [row for row in rows if row["steps"] == "500"]
    assert summary["capped_share"] == len(capped) / 6 > 0
    assert all(int(row["coverage_m2"]) <= 16 for row in capped)


def test_a_run_of_format_1_still_opens(call_ttql, read_run, brief):
    assert call_ttql("evaluate", FORMAT_1_RUN, "episodes:=2", "out:=a") == 0
    assert read_run(Path("a"))[0]["episodes"] == 2
    again = f"params_file:={FORMAT_1_RUN / 'settings.yaml'}"
    given = brief(source=FORMAT_1_RUN, transfer="ttql", steps=60)
    assert call_ttql("train", "drone", again, *given) == 0

    shutil.copytree(FORMAT_1_RUN, "longer")
    stored, rows = read_run(FORMAT_1_RUN)
    steps = stored["steps"] + 50
    assert call_ttql("train", "drone", "resume:=longer", f"steps:={steps}") == 0
    summary, more_rows = read_run(Path("longer"))
    assert (summary["steps"], more_rows[: len(rows) - 1]) == (steps, rows[:-1])
    assert summary["updates"] > stored["updates"]


@pytest.mark.parametrize("command", ["train", "up", "graph"])
@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("stpes:=5", "unknown setting 'stpes'. Did you mean steps?"),
        ("steps=5", "Write it as name:=value"),
        ("gamma:=1.5", "gamma is '1.5', but it should be less than 1"),
        ("preset:=quick", "should be fast or paper"),
        ("exploration:=boltzman", "should be one of epsilon_linear, epsilon_exponential, bo"),
        ("map:=tecno", "tecno is not a file"),
        ("namespace:=my-drone", "not a ROS name"),
        ("network:=paper", "doesn't fit the paper network"),
        ("framing:=crop frame_width:=200", "can't be cropped"),
        ("replay_size:=1e11", "GB is free"),
        ("device:=cuda:99", "Use device:=cpu"),
        ("params_file:=gone.yaml", "gone.yaml: No such file"),
        ("source:=gone", "gone does not exist"),
        ("source:=.", "has no checkpoint.safetensors"),
        ("source:=cut", "damaged or cut short"),
        ("source:={run} gamma:=0.5", "but this run has gamma:=0.5"),
        ("source:={run} preset:=paper", "was learnt with network:=compact"),
        ("out:={run}", "never overwritten"),
        ("out:={run}/summary.json/x", "not a folder that you can write in"),
    ],
)
def test_a_refusal_is_one_line_before_anything_starts(
    drone_run, call_ttql, capfd, command, arguments, cause
):
    shutil.copytree(drone_run, "cut")
    os.truncate("cut/checkpoint.safetensors", 5_000)
    before = episodes(drone_run)
    capfd.readouterr()
    assert call_ttql(command, "drone", *arguments.format(run=drone_run).split()) == 1
    output, error = capfd.readouterr()
    assert (output, error.count("\n")) == ("", 1)
    assert cause in error
    assert not Path("runs").exists()
    assert episodes(drone_run) == before


def test_the_command_line_overrides_the_params_file_which_overrides_the_preset():
    Path("p.yaml").write_text(
        "/**:\n  ros__parameters:\n    preset: Paper\n    steps: 7\n    seed: 1\n"
    )
    settings = resolve(DroneSettings, {"params_file": "p.yaml", "seed": "2"})
    assert (settings.learning_rate, settings.steps, settings.seed) == (2e-6, 7, 2)


@pytest.mark.parametrize(
    ("given", "init"),
    [
        ({}, "source"),
        ({"transfer": "None"}, "fresh"),
        ({"preset": "paper"}, "fresh"),
        ({"transfer": "none", "init": "source"}, "source"),
    ],
)
def test_the_default_first_weights(given, init):
    assert resolve(DroneSettings, given).init == init


def test_help_describes_every_setting(call_ttql, capsys):
    with pytest.raises(SystemExit):
        call_ttql("up", "drone", "--help")
    printed = " ".join(capsys.readouterr().out.split())
    for name, field in DroneSettings.model_fields.items():
        assert f" {name} {field.description.split()[0]}" in printed
    assert "0.99 in paper" in printed


def test_training_never_imports_ros(drone_run, brief):
    script = "import sys, ttql_agent.cli as c; c.main(sys.argv[1:]); print('rclpy' in sys.modules)"
    command = [sys.executable, "-c", script, "train", "drone", *brief(steps=10)]
    assert subprocess.check_output(command, text=True).endswith("report.png\nFalse\n")


def test_ctrl_c_keeps_what_was_learnt(drone_run, brief, spawn, wait_until, read_run):
    process = spawn("ttql", "train", "drone", *brief(steps=10**6, out="a"))
    wait_until(lambda: Path("a/episodes.csv").exists() and episodes("a").count("\n") > 3)
    process.send_signal(signal.SIGINT)
    output, _ = process.communicate(timeout=60)
    assert process.returncode == 130
    assert "Traceback" not in output
    summary, rows = read_run(Path("a"))
    assert not summary["completed"]
    assert summary["steps"] == int(rows[-1]["total_steps"])
    assert stored_settings(Path("a")).steps == 10**6


def test_an_interrupted_stock_source_is_not_cached(brief, spawn, wait_until, tmp_path):
    environment = {**os.environ, "XDG_CACHE_HOME": str(tmp_path / "cache")}
    process = spawn("ttql", "train", "drone", *brief(source_steps=10**6), env=environment)
    wait_until(lambda: list(tmp_path.glob("cache/**/episodes.csv")))
    process.terminate()
    assert process.wait(60) == 143
    assert not list(tmp_path.glob("cache/**/*.safetensors"))


def test_runs_without_out_get_folders_of_their_own(call_ttql):
    for _ in range(3):
        assert call_ttql("evaluate", "random", "episodes:=1") == 0
    summaries = [json.loads(file.read_text()) for file in Path("runs").glob("*/summary.json")]
    assert len(summaries) == 3
