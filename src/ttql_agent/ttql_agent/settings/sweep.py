"""A sweep's file: conditions, each a grid of settings, times seeds. docs/experiments.md has it."""

import itertools
import math
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import BeforeValidator, Field, model_validator

from ttql_agent.settings.layers import CONFIG, PARAMS_FILE
from ttql_agent.settings.report import ReportOptions
from ttql_agent.settings.run import AbsolutePath
from ttql_ros.errors import TtqlError
from ttql_ros.yaml_file import read_yaml

MAX_RUNS = 10_000
SHIPPED_SWEEPS = {file.stem: file for file in sorted(CONFIG.glob("sweeps/*.yaml"))}
# A report has a table for each map, so these need no place in a label.
_PLACES = ("map", "level")
_SWEEPS_OWN = {
    "seed": "List the seeds under `seeds`",
    "out": "Name the sweep's folder on the command line, as out:=FOLDER",
    "resume": "A sweep goes on by itself when it is started again",
}


def _grid(written: Any) -> Any:
    if written == "":  # A name with nothing under it.
        return {}
    if not isinstance(written, Mapping):
        raise ValueError("expected lines of `name: value`, indented under it.")
    for name, value in written.items():
        if not (values := value if isinstance(value, list) else [value]):
            raise ValueError(f"the list of {name} is empty.")
        if not all(isinstance(each, str) for each in values):
            raise ValueError(f"{name} should be a value, or a list of values such as [1, 2].")
        if len(set(values)) < len(values):
            raise ValueError(f"{name} lists a value twice.")
    return written


def _seeds(written: Any) -> Any:
    """Read a count, or a list of the seeds themselves."""
    if not isinstance(written, str):
        return written
    if not re.fullmatch(r"[0-9]{1,9}", written) or not 1 <= int(written) <= MAX_RUNS:
        raise ValueError(
            f"{written!r:.60} is neither a count from 1 to {MAX_RUNS:,} nor a list such as [3, 4]."
        )
    return list(range(int(written)))


Grid = Annotated[dict[str, str | list[str]], BeforeValidator(_grid)]
Seed = Annotated[int, Field(ge=0, lt=2**32)]


class SweepOptions(ReportOptions):
    """What the command line may say of the sweep itself."""

    out: AbsolutePath | None = None
    """The sweep's folder: new, empty, or a sweep to go on with. Unset, it is runs/NAME."""
    seeds: str | None = None
    """A count, or a list such as [3,4], in place of the file's."""
    workers: int = Field(0, ge=0, le=MAX_RUNS)
    """Runs at once; 0 is one for each core, or all that the cluster takes."""
    scheduler: str | None = None
    """The address of a Dask scheduler, such as tcp://HOST:8786. Unset, the runs stay here."""
    max_runs: int | None = Field(None, ge=1)
    """Start no more runs than this, and leave the rest for the next time."""
    report: bool = True
    """Write the report at the end."""


class Condition(NamedTuple):
    label: str
    given: dict[str, str]


class Sweep(ReportOptions):
    name: str = Field(pattern=r"^[^/]*[^/.][^/]*$")
    job: Literal["drone", "gridworld"]
    seeds: Annotated[list[Seed], BeforeValidator(_seeds)] = Field([0], min_length=1)
    settings: Grid = Field({})
    """What all the conditions share."""
    sources: dict[str, Grid] = Field({})
    """Drone runs that are learnt first, for conditions to name as their `source`."""
    conditions: dict[str, Grid] = Field(min_length=1)
    figures: Literal["gridworld_paper"] | None = None
    """A paper's own figures, which the report draws in place of the general ones."""

    @model_validator(mode="after")
    def _can_be_run(self) -> "Sweep":
        if len(set(self.seeds)) < len(self.seeds):
            raise ValueError("seeds lists a seed twice.")
        for own in (self.settings, *self.conditions.values()):
            for name in own.keys() & _SWEEPS_OWN.keys():
                raise ValueError(f"a sweep sets each run's {name} itself. {_SWEEPS_OWN[name]}.")
        if self.sources and self.job != "drone":
            raise ValueError("only the drone has `sources`. A gridworld trial learns source_map.")
        for name, own in self.sources.items():
            if name.lower() == "stock" or _lists(own) or own.keys() & {"out", "resume"}:
                raise ValueError(
                    f"the source {name!r} must be one run: no lists, no out or resume, and a name "
                    "other than stock."
                )
        grids = (_lists(self.settings | own).values() for own in self.conditions.values())
        runs = len(self.seeds) * sum(math.prod(map(len, lists)) for lists in grids)
        if runs > MAX_RUNS:
            raise ValueError(f"it has {runs:,} runs, over the limit of {MAX_RUNS:,}. Split it.")
        return self

    def expanded(self) -> Iterator[Condition]:
        """Yield each condition's combinations of its own lists and the shared ones."""
        for name, own in self.conditions.items():
            grid = self.settings | own
            lists = _lists(grid)
            for combination in itertools.product(*lists.values()):
                picked = dict(zip(lists, combination, strict=True))
                parts = [f"{key} {value}" for key, value in picked.items() if key not in _PLACES]
                yield Condition(", ".join([name, *parts]), _single(grid) | picked)

    def source_values(self, name: str) -> dict[str, str]:
        """Return a source's settings: the shared single values under its own, without transfer."""
        fresh = {"transfer": "none", "init": "fresh", "source": "stock"}
        return _single(self.settings) | fresh | _single(self.sources[name])


def _lists(grid: Grid) -> dict[str, list[str]]:
    return {name: value for name, value in grid.items() if isinstance(value, list)}


def _single(grid: Grid) -> dict[str, str]:
    return {name: value for name, value in grid.items() if isinstance(value, str)}


def _value_or_list(text: str) -> str | list[str]:
    if text.startswith("[") and text.endswith("]"):
        return [part.strip() for part in text[1:-1].split(",") if part.strip()]
    return text


def read_sweep(name: str, given: Mapping[str, str]) -> tuple[Sweep, SweepOptions]:
    """Return a shipped sweep or a file's, with the command line over it."""
    path = SHIPPED_SWEEPS.get(name, Path(name).expanduser())
    if not path.is_file():
        raise TtqlError(f"{name} is no file, nor one of the sweeps {', '.join(SHIPPED_SWEEPS)}.")
    sweep = Sweep.parse({"name": path.stem, **read_yaml(path)}, origin=str(path))

    rest = dict(given)
    if "resume" in rest:
        rest["out"] = rest.pop("resume")
    if "seed" in rest:
        rest["seeds"] = f"[{rest.pop('seed')}]"
    own = {key: rest.pop(key) for key in SweepOptions.model_fields if key in rest}
    options = SweepOptions.parse(own)
    changes = options.model_dump(include=own.keys() & ReportOptions.model_fields.keys())
    if options.seeds:
        changes["seeds"] = _value_or_list(options.seeds)

    shared, sources = dict(sweep.settings), {key: dict(each) for key, each in sweep.sources.items()}
    for key, text in rest.items():
        source, _, setting = key.rpartition(".")
        if source in sources:
            sources[source][setting] = text
        elif key != PARAMS_FILE and any(key in each for each in sweep.conditions.values()):
            raise TtqlError(f"{sweep.name} sets {key} itself. Leave it out, or edit a copy of it.")
        else:
            shared[key] = _value_or_list(text)
    return sweep.replace(settings=shared, sources=sources, **changes), options
