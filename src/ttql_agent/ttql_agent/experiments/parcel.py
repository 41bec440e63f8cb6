"""A run as data, for a computer that shares no disk with this one."""

import json
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

import yaml

from ttql_agent.experiments.inputs import input_files
from ttql_agent.experiments.process import WorkerPool
from ttql_agent.runs.folder import CHECKPOINT, SETTINGS, SUMMARY, write_summary
from ttql_ros.errors import TtqlError


class Parcel(NamedTuple):
    kind: str
    values: dict[str, Any]
    files: dict[str, dict[str, bytes]]
    """For each setting that names files, their contents by file name."""


class Reply(NamedTuple):
    fault: str | None
    log: bytes
    files: dict[str, bytes]
    """The run folder's contents, by relative path."""


def pack(kind: str, values: dict[str, Any]) -> Parcel:
    files = {
        name: {path.name: path.read_bytes() for path in paths}
        for name, paths in input_files(kind, values).items()
    }
    return Parcel(kind, values, files)


def carry_out(
    parcel: Parcel, pool: WorkerPool, scratch: Path, abandoned: Callable[[], object]
) -> Reply:
    """Run a parcel in a folder of its own under `scratch`, and leave nothing there."""
    with tempfile.TemporaryDirectory(dir=scratch, prefix="ttql-") as name:
        root = Path(name).absolute()
        out, log = root / "run", root / "log"
        moved = _lay_out(parcel, root / "inputs")
        try:
            pool.run(parcel.kind, parcel.values | moved, out, log, abandoned)
        except TtqlError as error:
            return Reply(str(error), log.read_bytes() if log.exists() else b"", {})
        if moved:
            _restore_paths(out, {name: parcel.values[name] for name in moved})
        files = [path for path in out.rglob("*") if path.is_file()]
        contents = {path.relative_to(out).as_posix(): path.read_bytes() for path in files}
        return Reply(None, log.read_bytes(), contents)


def unpack(reply: Reply, out: Path, log: Path) -> None:
    """Write a reply's files, unless any of them would lie outside `out`."""
    log.write_bytes(reply.log)
    if reply.fault is not None:
        raise TtqlError(reply.fault)
    for name in reply.files:
        path = PurePosixPath(name)
        if path.is_absolute() or ".." in path.parts or not path.parts:
            raise TtqlError(f"the cluster sent back {name!r}, which is outside the run's folder.")
    for name, content in reply.files.items():
        (out / name).parent.mkdir(parents=True, exist_ok=True)
        (out / name).write_bytes(content)


def _lay_out(parcel: Parcel, root: Path) -> dict[str, str]:
    """Write each setting's files into a folder of their own, and return its new value."""
    moved = {}
    for setting, files in parcel.files.items():
        (folder := root / setting).mkdir(parents=True)
        for name, content in files.items():
            (folder / name).write_bytes(content)
        moved[setting] = str(folder if setting == "source" else folder / next(iter(files)))
    return moved


def _restore_paths(out: Path, originals: Mapping[str, str]) -> None:
    """Make the run name the sender's files, so that it can be evaluated and repeated there."""
    settings = yaml.safe_load((out / SETTINGS).read_bytes()) | dict(originals)
    (out / SETTINGS).write_text(yaml.safe_dump(settings, allow_unicode=True), encoding="utf-8")
    if "source" in originals:
        summary = json.loads((out / SUMMARY).read_bytes())
        write_summary(out, summary | {"source": originals["source"]})
    if (checkpoint := out / CHECKPOINT).exists():
        # The format is the header's length, the header in JSON, then the tensors.
        content = checkpoint.read_bytes()
        end = 8 + int.from_bytes(content[:8], "little")
        header = json.loads(content[8:end])
        metadata = header["__metadata__"]
        metadata["settings"] = json.dumps(json.loads(metadata["settings"]) | dict(originals))
        text = json.dumps(header).encode()
        text += b" " * (-len(text) % 8)
        checkpoint.write_bytes(len(text).to_bytes(8, "little") + text + content[end:])
