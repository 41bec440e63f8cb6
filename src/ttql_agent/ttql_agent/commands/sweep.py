"""`ttql sweep`."""

from collections.abc import Sequence
from pathlib import Path

from ttql_agent.commands.parser import Parser
from ttql_agent.settings.layers import parse_assignments
from ttql_agent.settings.sweep import SHIPPED_SWEEPS, SweepOptions, read_sweep
from ttql_ros.stopping import StopRequest


def sweep(parser: Parser, argv: Sequence[str], stop: StopRequest) -> int:
    parser.add_argument(
        "name",
        metavar="NAME|FILE",
        help=f"{', '.join(SHIPPED_SWEEPS)}, or a YAML file like theirs",
    )
    parser.takes_settings(SweepOptions)
    parser.description = (
        f"{parser.description} The same command goes on where it stopped. Besides the settings "
        "below it takes the job's, over the file's shared ones, as in steps:=500 or "
        "'map:=[techno,complex]', and a source's, as SOURCE.name:=value."
    )
    arguments = parser.parse_args(argv)
    described, options = read_sweep(arguments.name, parse_assignments(arguments.settings))

    from ttql_agent.experiments.sweep import run_sweep

    folder = options.out or Path("runs", described.name).absolute()
    return run_sweep(described, options, folder, stop)
