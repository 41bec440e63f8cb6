"""sweep.json: which run folders make up a sweep, and under which labels."""

import json
from pathlib import Path
from typing import Any, Literal

from ttql_agent.runs.folder import write_whole
from ttql_agent.settings.report import ReportOptions
from ttql_ros.errors import TtqlError
from ttql_ros.settings import Section

MANIFEST = "sweep.json"


class Entry(Section):
    label: str
    map: str
    seed: int
    folder: str
    """Relative to the sweep's. It exists once the run has finished."""


class Manifest(ReportOptions):
    name: str
    job: Literal["drone", "gridworld"]
    figures: str | None = None
    runs: list[Entry]
    circlers: dict[str, str]
    """The folder of the blind circler's flights on each map."""

    def write(self, folder: Path) -> None:
        write_whole(folder / MANIFEST, self.model_dump_json(indent=1).encode())


def read_json(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes()))
    except (ValueError, TypeError) as error:
        raise TtqlError(f"{path} is damaged ({error}).") from error


def read_manifest(folder: Path) -> Manifest:
    return Manifest.parse(read_json(folder / MANIFEST), origin=str(folder / MANIFEST))
