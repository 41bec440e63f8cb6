"""The `ttql` command. A command's module is imported only when that command is called."""

import importlib
import sys
from collections.abc import Sequence

from ttql_agent.commands.parser import Parser
from ttql_ros.errors import exit_status
from ttql_ros.stopping import Stopped, StopRequest

# Each is a function(parser, argv, stop) -> status, in a module of ttql_agent.commands.
COMMANDS = {
    "up": ("jobs:up", "run a job as separate ROS 2 nodes"),
    "train": ("jobs:train", "run the same job in one process, without ROS"),
    "graph": ("jobs:graph", "print a job's nodes as JSON, for the launch files"),
    "pause": ("learner:pause", "pause the run that `ttql up` or a launch file started"),
    "resume": ("learner:resume", "let a paused run go on"),
    "save": ("learner:save", "make a running learner write a checkpoint"),
    "evaluate": ("evaluate:evaluate", "fly a policy greedily, from random starts"),
    "sweep": ("sweep:sweep", "run a grid of settings and seeds, on all cores or a cluster"),
    "report": ("report:report", "write the page, figures and tables of a run or a sweep"),
    "airsim-standin": ("standin:standin", "serve the built-in world over AirSim's protocol"),
    "doctor": ("doctor:doctor", "check the installation and a drone backend"),
    "guard": ("guard:guard", "let the flight guard fly the drone, or stop it"),
}


def _chosen_command(argv: Sequence[str]) -> str:
    parser = Parser(prog="ttql", description="Transfer reinforcement learning for camera drones.")
    commands = parser.add_subparsers(required=True, dest="command", metavar="COMMAND")
    for name, (_, text) in COMMANDS.items():
        commands.add_parser(name, help=text)
    return parser.parse_args(argv[:1]).command


def main(argv: Sequence[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    name = _chosen_command(argv)
    target, text = COMMANDS[name]
    module, function = target.split(":")
    parser = Parser(prog=f"ttql {name}", description=f"{text[0].upper()}{text[1:]}.")
    stop = StopRequest.from_signals()

    def work() -> int:
        command = getattr(importlib.import_module(f"ttql_agent.commands.{module}"), function)
        try:
            return command(parser, argv[1:], stop)
        except Stopped:
            return stop.exit_status

    return exit_status("ttql", work)
