"""A gridworld run's checkpoint: the finished trials' results, and the trials under way.

It is a safetensors file, so opening one never runs code. It holds every episode, so episodes.csv
is made again from it. There is no generator to store, since noise is keyed by episode and step.
"""

import hashlib
import json
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from ttql_agent.runs.folder import CHECKPOINT, write_whole
from ttql_agent.runs.grid_problem import Problem
from ttql_agent.runs.grid_results import Results
from ttql_agent.runs.grid_trials import Arrays, Kept, begin_trial, prefixed, under
from ttql_agent.runs.resumption import check_unedited
from ttql_ros.errors import TtqlError
from ttql_ros.stopping import StopRequest

FORMAT = 1
_FINISHED = "finished."
# A file is known by what it holds, so a map may move.
_FILES = ("map", "source_map", "state_mapping")


def save_checkpoint(folder: Path, results: Results, kept: Kept, wall_s: float) -> None:
    """`results` holds finished trials only."""
    arrays: Arrays = {}
    states = dict(kept)
    if results.first:
        arrays |= prefixed(_FINISHED, results.state())
        states[0] = results.first.state()
    for number, state in states.items():
        arrays |= prefixed(f"{number}." if number else "", state)
    metadata = {
        "format": str(FORMAT),
        "job": "gridworld",
        "settings": results.problem.settings.model_dump_json(exclude={"out", "resume"}),
        "maps": _digest(results.problem),
        "wall_s": repr(wall_s),
    }
    dense = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
    write_whole(folder / CHECKPOINT, save(dense, metadata))


def load_checkpoint(folder: Path, problem: Problem) -> tuple[Results, Kept, float]:
    """Return what was saved. A run that was killed before its first checkpoint begins again."""
    results, path = Results(problem), folder / CHECKPOINT
    if not path.exists():
        return results, {}, 0.0
    try:
        with safe_open(path, framework="numpy") as file:
            metadata, names = file.metadata() or {}, file.keys()
            _check(folder, metadata, problem)
            arrays = {name: file.get_tensor(name) for name in names}
    except SafetensorError as error:
        raise TtqlError(
            f"{path} is damaged or cut short ({error}). Remove it to run from the start."
        ) from error
    kept: Kept = {}
    for name, array in arrays.items():
        number, _, rest = name.partition(".")
        if number.isdigit():
            kept.setdefault(int(number), {})[rest] = array
        elif not name.startswith(_FINISHED):
            kept.setdefault(0, {})[name] = array
    if finished := under(_FINISHED, arrays):
        results.restore(finished, begin_trial(problem, 0, StopRequest(), {0: kept.pop(0)}))
    return results, kept, float(metadata["wall_s"])


def _check(folder: Path, metadata: dict[str, str], problem: Problem) -> None:
    path = folder / CHECKPOINT
    if metadata.get("job") != "gridworld" or "format" not in metadata:
        raise TtqlError(f"{path} is not the checkpoint of a gridworld run.")
    if metadata["format"] != str(FORMAT):
        raise TtqlError(f"{path} has format {metadata['format']}, which needs a later ttql.")
    check_unedited(folder, json.loads(metadata["settings"]), problem.settings, _FILES)
    if metadata["maps"] != _digest(problem):
        raise TtqlError(
            f"resume: a map or the state_mapping has changed since {folder} began. "
            "Put it back (that folder has copies of the maps), or start a new run."
        )


def _digest(problem: Problem) -> str:
    digest = hashlib.sha256(problem.grid.text().encode())
    if source := problem.source:
        digest.update(source.grid.text().encode())
        digest.update(source.mapping.states.astype("<i8").tobytes())
    return digest.hexdigest()
