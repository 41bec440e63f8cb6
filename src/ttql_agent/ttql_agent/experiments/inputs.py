"""The user's files that a run reads."""

import functools
import hashlib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from ttql_agent.runs.folder import CHECKPOINT

# The settings that may name a file. Validation has made each such name absolute.
_PATH_SETTINGS = ("map", "starts", "source", "source_map", "state_mapping")


def input_files(kind: str, values: Mapping[str, Any]) -> dict[str, tuple[Path, ...]]:
    """Return the files behind each setting that names some."""
    files: dict[str, tuple[Path, ...]] = {}
    for name in _PATH_SETTINGS:
        if (path := Path(values.get(name) or "")).is_absolute():
            if name == "source":
                files[name] = (path / CHECKPOINT,)
            elif name == "map" and kind != "gridworld":
                files[name] = _world_files(path)
            else:
                files[name] = (path,)
    return files


@functools.cache  # Every seed asks, and a large world is slow to read.
def _world_files(path: Path) -> tuple[Path, ...]:
    from drone_sim.world import world_files

    return tuple(world_files(path))


def fingerprint(paths: Iterable[Path]) -> str:
    """Return a digest of the files' contents, wherever they lie."""
    digests = b"".join(hashlib.sha256(path.read_bytes()).digest() for path in paths)
    return hashlib.sha256(digests).hexdigest()
