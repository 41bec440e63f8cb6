"""The settings with which a stopped run goes on."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from ttql_agent.runs.folder import SETTINGS
from ttql_agent.settings.layers import PARAMS_FILE, chosen_values, resolve
from ttql_agent.settings.run import GraphSettings
from ttql_ros.errors import TtqlError
from ttql_ros.settings import Section, SectionT

# These say where and how a run is carried out, and not what it learns.
_FREE = {
    *GraphSettings.model_fields,
    *("resume", "checkpoint_every", "device", "precision", "threads", "host", "port"),
    "steps",  # A longer run goes on from the end of a shorter one.
}


def resumed_settings(
    model: type[SectionT],
    chosen: Mapping[str, Any],
    implied: Callable[[Mapping[str, Any]], Mapping[str, Any]],
) -> SectionT:
    """Return the stored settings of `resume`, and refuse a choice that would make another run."""
    folder = Path(chosen["resume"]).expanduser().absolute()
    if not (folder / SETTINGS).is_file():
        raise TtqlError(f"resume: {folder} has no {SETTINGS}. Name the folder of a run.")
    try:
        values = chosen_values(model, {PARAMS_FILE: folder / SETTINGS})
    except TtqlError as error:
        raise TtqlError(
            f"resume: {folder} is damaged, or a run of another job ({error})"
        ) from error
    # A real drone's mode is never taken from a file alone.
    implied({name: value for name, value in values.items() if name != "mode"} | dict(chosen))
    stored, wanted = resolve(model, values), resolve(model, values | dict(chosen))
    if values.get("mode", "train") != "train":
        raise TtqlError(f"resume: {folder} only flew a policy, so there is nothing to go on with.")
    if getattr(wanted, "out", None) not in (None, folder):
        raise TtqlError("a resumed run goes on in its own folder. Leave `out` out.")
    for name in model.model_fields.keys() - _FREE - {"out"}:
        if (theirs := getattr(stored, name)) != getattr(wanted, name):
            raise TtqlError(
                f"resume: {folder} has {name}:={theirs}, which can't change in mid-run. "
                "Leave it out, or start a new run."
            )
    return wanted


def check_unedited(
    folder: Path, learnt: Mapping[str, Any], settings: Section, free: Iterable[str] = ()
) -> None:
    """Refuse to go on if settings.yaml no longer says what the checkpoint was learnt with."""
    present = settings.model_dump(mode="json", exclude={*_FREE, *free, "out"})
    for name, stored in learnt.items():
        if present.get(name, stored) != stored:
            raise TtqlError(
                f"{folder / SETTINGS} has been edited: the checkpoint was learnt with "
                f"{name}:={stored}. Put that back, or start a new run."
            )
