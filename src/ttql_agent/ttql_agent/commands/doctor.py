"""`ttql doctor`."""

from collections.abc import Sequence

from ttql_agent.commands.parser import Parser
from ttql_agent.jobs import JOBS
from ttql_agent.jobs.job import job_settings
from ttql_agent.settings.drone import DroneSettings
from ttql_agent.settings.layers import chosen_values, parse_assignments
from ttql_ros.stopping import StopRequest


def doctor(parser: Parser, argv: Sequence[str], stop: StopRequest) -> int:
    parser.takes_settings(DroneSettings)
    chosen = chosen_values(DroneSettings, parse_assignments(parser.parse_args(argv).settings))
    # Nothing flies, so the mode need not be named.
    mode = "fly" if "policy" in chosen else "train"
    settings = job_settings(JOBS["drone"], {"mode": mode, **chosen})

    from ttql_agent.doctor import examine

    return examine(settings, stop)
