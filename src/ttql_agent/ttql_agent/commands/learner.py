"""`ttql pause`, `ttql resume` and `ttql save`."""

from collections.abc import Sequence
from functools import partial

from ttql_agent.commands.parser import Parser
from ttql_agent.nodes.learner_requests import ask_learner
from ttql_agent.settings.layers import parse_assignments, resolve
from ttql_agent.settings.run import ReachSettings
from ttql_ros.stopping import StopRequest


def _ask(request: str, parser: Parser, argv: Sequence[str], stop: StopRequest) -> int:
    parser.takes_settings(ReachSettings)
    settings = resolve(ReachSettings, parse_assignments(parser.parse_args(argv).settings))
    print(ask_learner(request, settings, stop))
    return 0


pause, resume, save = (partial(_ask, request) for request in ("pause", "resume", "save"))
