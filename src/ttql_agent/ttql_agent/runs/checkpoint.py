"""A drone run's checkpoint: the network's weights, and the settings that they were learnt with.

It is a safetensors file, so opening one never runs code. Reading its settings needs no torch.
"""

import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from safetensors import SafetensorError, safe_open

from ttql_agent.learning.architectures import LAYOUTS
from ttql_agent.learning.settings import ComputeSettings
from ttql_agent.runs.folder import CHECKPOINT, write_whole
from ttql_agent.settings.drone import DroneSettings
from ttql_agent.task.actions import ACTION_GRID
from ttql_ros.errors import TtqlError

if TYPE_CHECKING:
    from torch import Tensor

FORMAT = 1
_NETWORK = "network."


def save_checkpoint(
    folder: Path, settings: DroneSettings, weights: Mapping[str, "Tensor"], steps: int
) -> None:
    from safetensors.torch import save

    tensors = {_NETWORK + name: tensor.cpu().contiguous() for name, tensor in weights.items()}
    metadata = {
        "format": str(FORMAT),
        "job": "drone",
        "steps": str(steps),
        "settings": settings.model_dump_json(exclude={"out"}),
    }
    write_whole(folder / CHECKPOINT, save(tensors, metadata))


def stored_settings(folder: Path) -> DroneSettings:
    path = folder / CHECKPOINT
    if not path.is_file():
        cause = f"has no {CHECKPOINT}" if folder.exists() else "does not exist"
        raise TtqlError(f"{folder} {cause}. Name the folder of a drone run.")
    try:
        with safe_open(path, framework="numpy") as file:
            metadata = file.metadata() or {}
    except SafetensorError as error:
        raise TtqlError(f"{path} is damaged or cut short ({error}).") from error
    if metadata.get("job") != "drone":
        raise TtqlError(f"{path} is not the checkpoint of a drone run.")
    if metadata["format"] != str(FORMAT):
        raise TtqlError(f"{path} has format {metadata['format']}, which needs a later ttql.")
    return DroneSettings.parse(json.loads(metadata["settings"]), origin=str(path))


def stored_weights(folder: Path) -> dict[str, "Tensor"]:
    from safetensors.torch import load_file

    return {
        name.removeprefix(_NETWORK): tensor
        for name, tensor in load_file(folder / CHECKPOINT).items()
        if name.startswith(_NETWORK)
    }


def stored_policy(folder: Path, settings: ComputeSettings) -> Callable[[Any], int]:
    """Return the run's greedy policy."""
    from ttql_agent.learning.compute import QFunction, set_up_compute
    from ttql_agent.learning.networks import QNetwork

    learnt = stored_settings(folder)
    network = QNetwork(LAYOUTS[learnt.network], learnt.frame_shape, ACTION_GRID)
    network.load_state_dict(stored_weights(folder))
    return QFunction(network, set_up_compute(settings)).best_action
