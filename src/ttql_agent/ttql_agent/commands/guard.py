"""`ttql guard`."""

import os
from collections.abc import Sequence

from ttql_agent.commands.parser import Parser
from ttql_agent.settings.layers import parse_assignments, resolve
from ttql_agent.settings.run import ReachSettings
from ttql_ros.errors import TtqlError
from ttql_ros.stopping import StopRequest


def guard(parser: Parser, argv: Sequence[str], stop: StopRequest) -> int:
    parser.add_argument("position", choices=["enable", "disable"])
    parser.takes_settings(ReachSettings)
    arguments = parser.parse_args(argv)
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
