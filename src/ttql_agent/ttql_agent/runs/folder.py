"""The run folder. docs/runs.md describes its files."""

import csv
import itertools
import json
import os
import shutil
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import yaml

from ttql_agent.settings.run import TrainingSettings
from ttql_ros.errors import TtqlError
from ttql_ros.settings import Section

SETTINGS = "settings.yaml"
EPISODES = "episodes.csv"
SUMMARY = "summary.json"
CHECKPOINT = "checkpoint.safetensors"
REPORT = "report.png"
EVENTS = "tensorboard"

Row = Mapping[str, int | float | None]


def check_unused(out: Path | None) -> None:
    """Refuse a folder that holds anything, or that can't be made."""
    wanted = out or Path("runs", "new").absolute()
    nearest = next(path for path in (wanted, *wanted.parents) if path.exists())
    if out == nearest and (not out.is_dir() or any(out.iterdir())):
        raise _in_use(out)
    if not nearest.is_dir() or not os.access(nearest, os.W_OK | os.X_OK):
        raise TtqlError(f"out: {nearest} is not a folder that you can write in. Name another.")


def _in_use(out: Path) -> TtqlError:
    return TtqlError(f"out: {out} already exists, and is never overwritten. Name a new folder.")


def settings_text(settings: Section) -> bytes:
    # Without `out`, so that the file can be the params_file of another run.
    values = settings.model_dump(mode="json", exclude={"out", "resume"}, exclude_none=True)
    return yaml.safe_dump(values, allow_unicode=True, encoding="utf-8")


def create_run_folder(out: Path | None, label: str, settings: Section) -> Path:
    """Claim `out`, or a new folder under runs/, by writing the settings into it."""
    check_unused(out)
    folder = out or _new_folder(label)
    folder.mkdir(parents=True, exist_ok=True)
    text = settings_text(settings)
    try:
        with (folder / SETTINGS).open("xb") as file:
            file.write(text)
    except FileExistsError:
        raise _in_use(folder) from None
    return folder


def check_run_folder(settings: TrainingSettings) -> None:
    """Refuse a folder that is used, or for `resume` one that another run holds."""
    if settings.resume:
        with held(settings.resume):
            return
    check_unused(settings.out)


@contextmanager
def open_run_folder(settings: TrainingSettings, label: str) -> Iterator[Path]:
    """Hold a new run folder, or the one to resume."""
    with held(settings.resume or create_run_folder(settings.out, label, settings)) as folder:
        yield folder


@contextmanager
def held(folder: Path) -> Iterator[Path]:
    """Keep every other run out of a folder. The lock dies with the process."""
    from filelock import FileLock, Timeout  # It loads asyncio, which --help shouldn't wait for.

    lock = FileLock(folder / ".lock")
    try:
        lock.acquire(timeout=0)
    except Timeout:
        raise TtqlError(f"{folder} is in use by a run that is still going.") from None
    try:
        yield folder
    finally:
        lock.release()


def _new_folder(label: str) -> Path:
    stem = f"{label}-{time.strftime('%Y%m%d-%H%M%S')}"
    for number in itertools.count(1):
        folder = Path("runs", stem if number == 1 else f"{stem}-{number}").absolute()
        try:
            folder.mkdir(parents=True)
            break
        except FileExistsError:
            continue
    return folder


@contextmanager
def drafted(path: Path) -> Iterator[Path]:
    """Yield where to write, so that a reader, or a crash, finds all of a file or the one before."""
    # A folder, which also catches the temporary files of a library that is killed in mid-write.
    drafts = path.with_name(f".{path.name}.draft")
    drafts.mkdir(exist_ok=True)
    try:
        yield (draft := drafts / path.name)
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
        draft.chmod(drafts.stat().st_mode & 0o666)  # safetensors would make it private.
        draft.replace(path)
    finally:
        shutil.rmtree(drafts)


def write_whole(path: Path, content: bytes) -> None:
    with drafted(path) as draft:
        draft.write_bytes(content)


def write_summary(folder: Path, summary: Mapping[str, Any]) -> None:
    write_whole(folder / SUMMARY, (json.dumps(summary, indent=2) + "\n").encode())


class EpisodeLog:
    """Writes each episode's row to episodes.csv as it comes, and keeps the rows."""

    def __init__(self, file: Any, events: Any) -> None:
        self.rows: list[Row] = []
        self._writer = csv.writer(file, lineterminator="\n")
        self._events = events

    def add(self, row: Row) -> None:
        if not self.rows:
            self._writer.writerow(row.keys())
        self.rows.append(row)
        self._writer.writerow(row.values())
        for name, value in row.items():
            if value is not None and name not in ("episode", "total_steps"):
                self._events.add_scalar(f"episode/{name}", value, step=row["total_steps"])


@contextmanager
def open_episode_log(folder: Path, kept: Iterable[Row] = ()) -> Iterator[EpisodeLog]:
    """Begin the log anew, with the rows that a resumed run's checkpoint has kept."""
    from tensorboard.summary import Writer  # Slow to load, and a refused setting must be quick.

    shutil.rmtree(folder / EVENTS, ignore_errors=True)
    with (
        closing(Writer(str(folder / EVENTS))) as events,
        (folder / EPISODES).open("w", buffering=1, newline="") as file,
    ):
        log = EpisodeLog(file, events)
        for row in kept:
            log.add(row)
        yield log
