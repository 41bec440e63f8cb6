"""A deep run's checkpoint. docs/runs.md describes the format.

It is a safetensors file, so opening one never runs code. Reading its settings needs no torch.
"""

import json
import math
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from safetensors import SafetensorError, safe_open

from ttql_agent.runs.folder import CHECKPOINT, SUMMARY, drafted
from ttql_agent.runs.resumption import check_unedited
from ttql_agent.settings.drone import DroneSettings
from ttql_ros.errors import TtqlError
from ttql_ros.settings import Section

if TYPE_CHECKING:
    from torch import Tensor

FORMAT = 1
# All that flying a policy, or transferring from it, needs.
POLICY_PARTS = ("network.", "source.")
_PROGRESS = "progress"
_COPIED_BYTES = 2**26


def save_checkpoint(
    folder: Path,
    facts: Mapping[str, object],
    settings: Section,
    tensors: Mapping[str, "Tensor"],
    progress: Mapping[str, Any] | None,
) -> None:
    """Replace the folder's checkpoint. Without `progress` it can't be resumed."""
    import torch
    from safetensors.torch import save_file

    stored = {name: tensor.cpu().contiguous() for name, tensor in tensors.items()}
    if progress:  # It grows with the episodes, and a header's size is limited.
        text = bytearray(json.dumps(progress), "ascii")
        stored[_PROGRESS] = torch.frombuffer(text, dtype=torch.uint8)
    metadata = {name: str(fact) for name, fact in facts.items()} | {
        "format": str(FORMAT),
        "settings": settings.model_dump_json(exclude={"out", "resume"}),
    }
    try:
        with drafted(folder / CHECKPOINT) as draft:
            save_file(stored, draft, metadata)
    except (SafetensorError, OSError) as error:
        raise TtqlError(
            f"no checkpoint can be written in {folder} ({error}). Any earlier one is intact: make "
            f"room, then go on with resume:={folder}."
        ) from error


def stored_facts(folder: Path, job: str = "drone") -> dict[str, str]:
    """Return a checkpoint's metadata, or refuse a folder that has none of this job."""
    path = folder / CHECKPOINT
    if not path.is_file():
        cause = f"has no {CHECKPOINT}" if folder.exists() else "does not exist"
        raise TtqlError(f"{folder} {cause}. Name the folder of a {job} run.")
    try:
        with safe_open(path, framework="numpy") as file:
            metadata = file.metadata() or {}
    except SafetensorError as error:
        raise TtqlError(f"{path} is damaged or cut short ({error}).") from error
    if metadata.get("job") != job:
        raise TtqlError(f"{path} is not the checkpoint of a {job} run.")
    if metadata.get("format") != str(FORMAT):
        raise TtqlError(f"{path} has format {metadata.get('format')}, which needs a later ttql.")
    return metadata


def stored_settings(folder: Path) -> DroneSettings:
    values = json.loads(stored_facts(folder)["settings"])
    return DroneSettings.parse(values, origin=str(folder / CHECKPOINT))


def stored_progress(folder: Path, settings: Section, job: str = "drone") -> dict[str, Any] | None:
    """Return where a run stood, or None if it was killed before its first checkpoint."""
    if not (folder / CHECKPOINT).exists():
        if (folder / SUMMARY).exists() and json.loads((folder / SUMMARY).read_bytes())["steps"]:
            raise TtqlError(f"resume: {folder} has results but no {CHECKPOINT}. Start a new run.")
        return None
    facts = stored_facts(folder, job)
    check_unedited(folder, json.loads(facts["settings"]), settings)
    if getattr(settings, "steps", math.inf) < int(facts["steps"]):
        raise TtqlError(f"resume: {folder} has already taken {facts['steps']} steps. Raise steps.")
    with safe_open(folder / CHECKPOINT, framework="numpy") as file:
        if _PROGRESS not in file.keys():  # noqa: SIM118 (it is no mapping)
            raise TtqlError(f"resume: {folder} kept only its policy. Use it as a source instead.")
        return json.loads(file.get_tensor(_PROGRESS).tobytes())


def stored_weights(folder: Path, part: str = "network.") -> dict[str, "Tensor"]:
    with safe_open(folder / CHECKPOINT, framework="pt") as file:
        names = [name for name in file.keys() if name.startswith(part)]  # noqa: SIM118
        return {name.removeprefix(part): file.get_tensor(name) for name in names}


def copy_stored(folder: Path, name: str, tensor: "Tensor") -> None:
    """Fill a tensor from the checkpoint, in pieces, so that a replay is never in memory twice."""
    if tensor.nbytes <= _COPIED_BYTES:
        pieces: list[Any] = [...]
    else:
        rows = max(_COPIED_BYTES // tensor[0].nbytes, 1)
        pieces = [slice(start, start + rows) for start in range(0, len(tensor), rows)]
    for piece in pieces:
        with safe_open(folder / CHECKPOINT, framework="pt") as file:
            tensor[piece] = file.get_tensor(name)[piece]
