"""The argument parser of every command."""

import argparse
import textwrap
from typing import TYPE_CHECKING, NoReturn

if TYPE_CHECKING:
    from ttql_ros.settings import Section


class Parser(argparse.ArgumentParser):
    """Lists the settings under its help, and keeps a mistake to one line."""

    model: "type[Section] | None" = None

    def takes_settings(self, model: "type[Section]") -> None:
        self.model = model
        self.add_argument("settings", nargs="*", default=[], metavar="name:=value")

    def format_help(self) -> str:
        lines = [super().format_help()]
        if self.model:
            from ttql_agent.settings.manual import describe_settings

            lines.append("settings:")
            for name, text in describe_settings(self.model).items():
                first = f"  {name:20} "
                lines.append(
                    textwrap.fill(text, 99, initial_indent=first, subsequent_indent=" " * 23)
                )
        return "\n".join(lines).rstrip() + "\n"

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}. See {self.prog} --help.\n")
