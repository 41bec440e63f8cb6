"""`ttql airsim-standin`."""

from collections.abc import Sequence

from airsim_bridge.settings import StandinSettings
from ttql_agent.commands.parser import Parser
from ttql_agent.settings.layers import parse_assignments, resolve
from ttql_ros.stopping import StopRequest


def standin(parser: Parser, argv: Sequence[str], stop: StopRequest) -> int:
    parser.takes_settings(StandinSettings)
    settings = resolve(StandinSettings, parse_assignments(parser.parse_args(argv).settings))

    from airsim_bridge.standin import serve

    serve(settings, stop)
    return 0
