"""`ttql evaluate`."""

from collections.abc import Sequence

from ttql_agent.commands.parser import Parser
from ttql_agent.settings.layers import parse_assignments
from ttql_agent.settings.video import VideoSettings
from ttql_ros.stopping import StopRequest


def evaluate(parser: Parser, argv: Sequence[str], stop: StopRequest) -> int:
    parser.add_argument(
        "run",
        metavar="RUN",
        help="a run folder, whose settings become the defaults; `random`; or `constant:N`",
    )
    parser.takes_settings(VideoSettings)
    arguments = parser.parse_args(argv)

    from ttql_agent.runs import evaluate_command

    evaluate_command.evaluate(arguments.run, parse_assignments(arguments.settings), stop)
    return 0
