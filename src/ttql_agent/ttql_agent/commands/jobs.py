"""`ttql up`, `ttql train` and `ttql graph`."""

import argparse
import dataclasses
import json
from collections.abc import Mapping, Sequence
from typing import Any

from ttql_agent.commands.parser import Parser
from ttql_agent.graph import Graph, describe_graph, learner_node
from ttql_agent.jobs import JOBS
from ttql_agent.jobs.gym import GYM_JOBS
from ttql_agent.jobs.job import Configurable, job_settings
from ttql_agent.monitor.graph import watching_nodes
from ttql_agent.settings.layers import parse_assignments
from ttql_agent.settings.manual import describe_settings
from ttql_ros.discovery import claimed_name
from ttql_ros.errors import TtqlError
from ttql_ros.stopping import StopRequest


def up(parser: Parser, argv: Sequence[str], stop: StopRequest) -> int:
    _add_jobs(parser)
    nodes = _checked_graph(parser.parse_args(argv))
    stop.check()

    from ttql_agent.supervisor import run_graph

    return run_graph(nodes, stop)


def train(parser: Parser, argv: Sequence[str], stop: StopRequest) -> int:
    _add_jobs(parser, {**JOBS, **GYM_JOBS})
    arguments = parser.parse_args(argv)
    if job := GYM_JOBS.get(arguments.job):
        job.run(job_settings(job, parse_assignments(arguments.settings)), stop)
        return 0
    settings = _checked_settings(arguments)
    if settings.rviz and not settings.resume:
        raise TtqlError("rviz:=true needs the ROS 2 nodes: use `ttql up`.")
    JOBS[arguments.job].run(settings, stop)
    return 0


def graph(parser: Parser, argv: Sequence[str], _stop: StopRequest) -> int:
    for job_parser in _add_jobs(parser):
        job_parser.add_argument(
            "--arguments", action="store_true", help="print the settings' help instead"
        )
    arguments = parser.parse_args(argv)
    if arguments.arguments:
        print(json.dumps(describe_settings(JOBS[arguments.job].settings), indent=2))
    else:
        print(json.dumps(dataclasses.asdict(_checked_graph(arguments)), indent=2))
    return 0


def _add_jobs(parser: Parser, offered: Mapping[str, Configurable[Any]] = JOBS) -> list[Parser]:
    jobs, parsers = parser.add_subparsers(dest="job", required=True), []
    for name, job in offered.items():
        parsers.append(jobs.add_parser(name, help=job.summary))
        parsers[-1].takes_settings(job.settings)
    return parsers


def _checked_settings(arguments: argparse.Namespace) -> Any:
    job = JOBS[arguments.job]
    settings = job_settings(job, parse_assignments(arguments.settings))
    job.check(settings)
    return settings


def _checked_graph(arguments: argparse.Namespace) -> Graph:
    settings = _checked_settings(arguments)
    with claimed_name(settings.namespace, "learner"):
        nodes = JOBS[arguments.job].task_nodes(settings) + watching_nodes(arguments.job, settings)
        return describe_graph(settings, [*nodes, learner_node(arguments.job, settings)])
