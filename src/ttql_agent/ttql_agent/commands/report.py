"""`ttql report`."""

from collections.abc import Sequence
from pathlib import Path

from ttql_agent.commands.parser import Parser
from ttql_agent.reports.subject import read_subject
from ttql_agent.settings.layers import parse_assignments, resolve
from ttql_agent.settings.report import ReportOptions
from ttql_ros.stopping import StopRequest


def report(parser: Parser, argv: Sequence[str], stop: StopRequest) -> int:
    parser.add_argument("folder", metavar="FOLDER", help="the folder of a run or of a sweep")
    parser.takes_settings(ReportOptions)
    arguments = parser.parse_args(argv)
    options = resolve(ReportOptions, parse_assignments(arguments.settings))
    folder = Path(arguments.folder).expanduser().absolute()
    subject = read_subject(folder, options)

    from ttql_agent.reports.report import write_report

    write_report(folder, subject, stop)
    return 0
