"""From a sweep to its runs, each checked, and named by a digest of all that decides its result."""

import dataclasses
import functools
import hashlib
import json
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ttql_agent.experiments.inputs import fingerprint, input_files
from ttql_agent.experiments.manifest import Entry, Manifest
from ttql_agent.jobs import JOBS
from ttql_agent.jobs.job import job_settings
from ttql_agent.runs.folder import CHECKPOINT
from ttql_agent.runs.source import SHIPPED, shared_with_source
from ttql_agent.settings.drone import STOCK, DroneSettings
from ttql_agent.settings.layers import CONFIG, chosen_values
from ttql_agent.settings.real_flight import SIMULATORS
from ttql_agent.settings.report import ReportOptions
from ttql_agent.settings.run import GraphSettings
from ttql_agent.settings.sweep import Sweep
from ttql_ros.errors import TtqlError
from ttql_ros.stopping import StopRequest

RUNS = "runs"
_WITHOUT_EFFECT = {*GraphSettings.model_fields, "checkpoint_every"}


@dataclasses.dataclass(frozen=True)
class Run:
    kind: str
    """A job's name, or `circler`."""
    title: str
    values: dict[str, Any]
    folder: Path
    """Where it is moved when it has finished."""
    source: "Run | None"
    """The sweep's own run that must finish first."""
    inputs: dict[tuple[Path, ...], str]
    """The files that its settings name, with their fingerprints when it was planned."""

    @property
    def airsim_port(self) -> int | None:
        """The port stands for the simulator, since one host has many names."""
        return self.values["port"] if self.values.get("backend") == "airsim" else None

    def check_inputs(self) -> None:
        for files, planned in self.inputs.items():
            if fingerprint(files) != planned:
                raise TtqlError(f"{files[0]} has changed since the sweep began.")


def plan_sweep(sweep: Sweep, folder: Path, stop: StopRequest) -> tuple[list[Run], Manifest]:
    """Return the runs in their order: sources, circlers, then the conditions seed by seed."""
    planner = _Planner(sweep, folder)
    for name in sweep.sources:
        with _blamed(f"the source {name!r}"):
            planner.add_source(name)
    conditions = []
    for label, given in sweep.expanded():
        with _blamed(f"the condition {label!r}"):
            conditions.append((label, *planner.settings(given)))
    sweep.check_baseline(label for label, _, _ in conditions)
    places = _place_names([settings for _, settings, _ in conditions])
    seen = set()
    for (label, _, _), place in zip(conditions, places, strict=True):
        if (label, place) in seen:
            raise TtqlError(f"two conditions are labelled {label!r} on {place}. Rename one.")
        seen.add((label, place))

    circlers: dict[str, str] = {}
    for (label, settings, _), place in zip(conditions, places, strict=True):
        stop.check()
        with _blamed(f"the condition {label!r}"):
            planner.check(settings)
        if sweep.job == "drone" and settings.evaluation_flights and place not in circlers:
            circlers[place] = planner.add_circler(place, settings)
    entries = []
    for seed in sweep.seeds:
        for (label, settings, source), place in zip(conditions, places, strict=True):
            values = _values(settings) | {"seed": seed}
            run = planner.add(sweep.job, f"{label} on {place}, seed {seed}", values, source)
            entries.append(Entry(label=label, map=place, seed=seed, folder=_relative(run)))
    shared = sweep.model_dump(include={*ReportOptions.model_fields, "name", "job", "figures"})
    return list(planner.runs.values()), Manifest(**shared, runs=entries, circlers=circlers)


class _Planner:
    def __init__(self, sweep: Sweep, folder: Path) -> None:
        self.runs: dict[str, Run] = {}
        self._sweep, self._job, self._folder = sweep, JOBS[sweep.job], folder
        # Found by their digests alone, so that a new label keeps the old runs.
        self._finished = {_digest_of(path): path for path in (folder / RUNS).glob("*")}
        self._sources: dict[str, Run] = {}
        self._fingerprint = functools.cache(fingerprint)

    def settings(self, given: Mapping[str, str]) -> tuple[Any, Run | None]:
        """Return a run's settings, and the sweep's source that it needs."""
        chosen = {"threads": 1} | chosen_values(self._job.settings, given)
        if chosen.pop("resume", None) or chosen.pop("out", None):
            raise TtqlError("its params_file sets out or resume, which a sweep does itself.")
        if self._sweep.job != "drone":
            return job_settings(self._job, chosen), None
        _refuse_real_flights(chosen)
        source = self._sources.get(str(chosen.get("source")))
        settings = job_settings(self._job, chosen | ({"source": STOCK} if source else {}))
        if settings.real_time:
            raise TtqlError("a sweep can't rehearse in real time. Use `ttql up`.")
        if not settings.uses_source:
            return settings.replace(source=STOCK), None
        if source:
            _check_fits(source, settings)
        return settings, source

    def check(self, settings: Any) -> None:
        self._job.check(settings.replace(out=self._folder / RUNS / "new"))

    def add_source(self, name: str) -> None:
        settings, source = self.settings(self._sweep.source_values(name))
        self.check(settings)
        self._sources[name] = self.add("drone", f"source {name}", _values(settings), source)

    def add_circler(self, place: str, settings: DroneSettings) -> str:
        from ttql_agent.experiments.circler import circler_settings

        values = _values(circler_settings(settings))
        return _relative(self.add("circler", f"blind circler on {place}", values, None))

    def add(self, kind: str, title: str, values: dict[str, Any], source: Run | None) -> Run:
        """Return the run. Conditions that come to the same settings share one."""
        files = input_files(kind, values)
        fingerprints = {name: self._fingerprint(paths) for name, paths in files.items()}
        identity = {name: values[name] for name in values.keys() - _WITHOUT_EFFECT} | fingerprints
        if source:
            identity["source"] = _digest_of(source.folder)
            values = values | {"source": str(source.folder)}
        elif values.get("source") == STOCK and DroneSettings.parse(values).uses_source:
            identity["source"] = self._fingerprint(_stock_files(values["preset"]))
        text = json.dumps([kind, identity], sort_keys=True)
        digest = hashlib.sha256(text.encode()).hexdigest()[:12]
        words = "-".join(re.findall(r"[a-z0-9_.]+", title.lower()))[:120].lstrip(".")
        folder = self._finished.get(digest, self._folder / RUNS / f"{words}-{digest}")
        inputs = {files[name]: each for name, each in fingerprints.items()}
        return self.runs.setdefault(digest, Run(kind, title, values, folder, source, inputs))


def _refuse_real_flights(chosen: Mapping[str, Any]) -> None:
    backend = str(chosen.get("backend", "builtin")).strip().lower()
    if backend not in SIMULATORS:
        raise TtqlError(
            f"backend is {backend}, but a sweep never commands a real drone. "
            f"Use {' or '.join(SIMULATORS)}."
        )
    if str(chosen.get("mode", "train")).strip().lower() != "train":
        raise TtqlError("a sweep only trains. Leave `mode` out.")


def _check_fits(source: Run, settings: DroneSettings) -> None:
    """Refuse now what the run would refuse only after its source had been learnt."""
    for name in shared_with_source(settings):
        if (theirs := source.values[name]) != (ours := getattr(settings, name)):
            raise TtqlError(f"it has {name} {ours}, but the {source.title} {theirs}. Match them.")


def _stock_files(preset: str) -> tuple[Path, ...]:
    return CONFIG / "sources" / f"{preset}.yaml", SHIPPED / CHECKPOINT


def _place_names(conditions: list[Any]) -> list[str]:
    """Return each condition's map by its short name, unless two maps share that."""
    short = [getattr(settings, "place", Path(settings.map).stem) for settings in conditions]
    maps: dict[str, set[str]] = {}
    for name, settings in zip(short, conditions, strict=True):
        maps.setdefault(name, set()).add(settings.map)
    return [
        name if len(maps[name]) == 1 else settings.map
        for name, settings in zip(short, conditions, strict=True)
    ]


def _values(settings: Any) -> dict[str, Any]:
    return settings.model_dump(mode="json", exclude={"out", "resume"})


def _digest_of(folder: Path) -> str:
    return folder.name.rpartition("-")[2]


def _relative(run: Run) -> str:
    return f"{RUNS}/{run.folder.name}"


@contextmanager
def _blamed(part: str) -> Iterator[None]:
    try:
        yield
    except TtqlError as error:
        raise TtqlError(f"{part}: {error}") from error
