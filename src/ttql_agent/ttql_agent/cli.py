"""The `ttql` command."""

import argparse
import dataclasses
import json
import os
import textwrap
from collections.abc import Sequence
from typing import Any, NoReturn

from airsim_bridge.settings import StandinSettings
from ttql_agent.graph import Graph, describe_graph
from ttql_agent.jobs import JOBS
from ttql_agent.jobs.job import job_settings
from ttql_agent.settings.drone import DroneSettings, EvaluationSettings
from ttql_agent.settings.gridworld import GridworldSettings
from ttql_agent.settings.layers import chosen_values, parse_assignments, resolve
from ttql_agent.settings.manual import describe_settings
from ttql_agent.settings.run import ReachSettings
from ttql_agent.settings.sweep import read_sweep
from ttql_ros.discovery import claimed_name
from ttql_ros.errors import TtqlError, exit_status
from ttql_ros.settings import Section
from ttql_ros.stopping import Stopped, StopRequest


class _Parser(argparse.ArgumentParser):
    """Lists the settings under its help, and keeps a mistake to one line."""

    model: type[Section] | None = None

    def takes_settings(self, model: type[Section]) -> None:
        self.model = model
        self.add_argument("settings", nargs="*", default=[], metavar="name:=value")

    def format_help(self) -> str:
        lines = [super().format_help()]
        if self.model:
            lines.append("settings:")
            for name, text in describe_settings(self.model).items():
                first = f"  {name:20} "
                lines.append(
                    textwrap.fill(text, 99, initial_indent=first, subsequent_indent=" " * 23)
                )
        return "\n".join(lines).rstrip() + "\n"

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}. See {self.prog} --help.\n")


def _checked_settings(arguments: argparse.Namespace) -> Any:
    job = JOBS[arguments.job]
    settings = job_settings(job, parse_assignments(arguments.settings))
    job.check(settings)
    return settings


def _checked_graph(arguments: argparse.Namespace) -> Graph:
    settings = _checked_settings(arguments)
    with claimed_name(settings.namespace, "learner"):
        return describe_graph(arguments.job, settings, JOBS[arguments.job].task_nodes(settings))


def _up(arguments: argparse.Namespace, stop: StopRequest) -> int:
    from ttql_agent.supervisor import run_graph

    graph = _checked_graph(arguments)
    stop.check()
    return run_graph(graph, stop)


def _train(arguments: argparse.Namespace, stop: StopRequest) -> int:
    JOBS[arguments.job].run(_checked_settings(arguments), stop)
    return 0


def _graph(arguments: argparse.Namespace, _stop: StopRequest) -> int:
    if arguments.arguments:
        print(json.dumps(describe_settings(JOBS[arguments.job].settings), indent=2))
    else:
        print(json.dumps(dataclasses.asdict(_checked_graph(arguments)), indent=2))
    return 0


def _evaluate(arguments: argparse.Namespace, stop: StopRequest) -> int:
    from ttql_agent.runs.evaluate_command import evaluate

    evaluate(arguments.run, parse_assignments(arguments.settings), stop)
    return 0


def _airsim_standin(arguments: argparse.Namespace, stop: StopRequest) -> int:
    from airsim_bridge.standin import serve

    serve(resolve(StandinSettings, parse_assignments(arguments.settings)), stop)
    return 0


def _sweep(arguments: argparse.Namespace, stop: StopRequest) -> int:
    from ttql_agent.runs.folder import check_unused
    from ttql_agent.runs.grid_problem import load_problem

    sweep = read_sweep(arguments.name, parse_assignments(arguments.settings))
    conditions = sweep.conditions(GridworldSettings)
    check_unused(conditions[0].settings.out)
    problems = [load_problem(condition.settings) for condition in conditions]

    from ttql_agent.runs.grid_sweep import run_sweep  # Slow to load, so after the refusals.

    run_sweep(sweep, conditions, problems, stop)
    return 0


def _doctor(arguments: argparse.Namespace, stop: StopRequest) -> int:
    from ttql_agent.doctor import examine

    chosen = chosen_values(DroneSettings, parse_assignments(arguments.settings))
    # Nothing flies, so the mode need not be named.
    mode = "fly" if "policy" in chosen else "train"
    return examine(job_settings(JOBS["drone"], {"mode": mode, **chosen}), stop)


def _guard(arguments: argparse.Namespace, stop: StopRequest) -> int:
    try:
        from flight_guard.switch import set_enabled
        from ttql_ros.node import open_node
    except ImportError as error:
        raise TtqlError("this needs ROS 2. Use ./run or source a built workspace.") from error

    settings = resolve(ReachSettings, parse_assignments(arguments.settings))
    name = f"switch_{os.getpid()}"
    with open_node(name, settings.namespace, settings.discovery, stop=stop) as host:
        print(set_enabled(host, arguments.position == "enable"))
    return 0


def _parser() -> _Parser:
    parser = _Parser(prog="ttql", description="Transfer reinforcement learning for camera drones.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def add_command(name: str, handler: Any, text: str) -> _Parser:
        command = commands.add_parser(name, help=text, description=f"{text[0].upper()}{text[1:]}.")
        command.set_defaults(handler=handler)
        return command

    for name, handler, text in (
        ("up", _up, "run a job as separate ROS 2 nodes"),
        ("train", _train, "run the same job in one process, without ROS"),
        ("graph", _graph, "print a job's nodes as JSON, for the launch files"),
    ):
        jobs = add_command(name, handler, text).add_subparsers(dest="job", required=True)
        for job_name, job in JOBS.items():
            job_parser = jobs.add_parser(job_name, help=job.summary)
            job_parser.takes_settings(job.settings)
            if name == "graph":
                job_parser.add_argument(
                    "--arguments", action="store_true", help="print the settings' help instead"
                )

    evaluate = add_command("evaluate", _evaluate, "fly a policy greedily, from random starts")
    evaluate.add_argument(
        "run",
        metavar="RUN",
        help="a run folder, whose settings become the defaults; `random`; or `constant:N`",
    )
    evaluate.takes_settings(EvaluationSettings)
    add_command(
        "airsim-standin", _airsim_standin, "serve the built-in world over AirSim's protocol"
    ).takes_settings(StandinSettings)

    sweep = add_command("sweep", _sweep, "run a set of experiments, and draw its figures")
    sweep.add_argument(
        "name",
        metavar="NAME",
        choices=["gridworld_paper"],
        help="gridworld_paper: the experiments of Ikeda et al., in 100 trials on three maps",
    )
    sweep.takes_settings(GridworldSettings)
    doctor = add_command("doctor", _doctor, "check the installation and a drone backend")
    doctor.takes_settings(DroneSettings)
    guard = add_command("guard", _guard, "let the flight guard fly the drone, or stop it")
    guard.add_argument("position", choices=["enable", "disable"])
    guard.takes_settings(ReachSettings)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    arguments = _parser().parse_args(argv)
    stop = StopRequest.from_signals()

    def work() -> int:
        try:
            return arguments.handler(arguments, stop)
        except Stopped:
            return stop.exit_status

    return exit_status("ttql", work)
