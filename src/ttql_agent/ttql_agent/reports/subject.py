"""What a report is about. A single run is reported as a sweep of one."""

from pathlib import Path

from ttql_agent.experiments.manifest import MANIFEST, Entry, Manifest, read_manifest
from ttql_agent.runs.folder import EPISODES, SETTINGS, SUMMARY
from ttql_agent.settings.report import ReportOptions
from ttql_ros.errors import TtqlError
from ttql_ros.yaml_file import read_yaml

ITSELF = "."


def read_subject(folder: Path, options: ReportOptions) -> Manifest:
    subject = read_manifest(folder) if (folder / MANIFEST).is_file() else _single_run(folder)
    subject = subject.replace(**options.model_dump(exclude_unset=True))
    subject.check_baseline(entry.label for entry in subject.runs)
    if not any((folder / entry.folder).exists() for entry in subject.runs):
        raise TtqlError(f"{folder}: none of the sweep's runs has finished yet.")
    return subject


def _single_run(folder: Path) -> Manifest:
    for name in (SETTINGS, EPISODES, SUMMARY):
        if not (folder / name).is_file():
            cause = f"has no {MANIFEST} and no {name}" if folder.is_dir() else "is no folder"
            raise TtqlError(f"{folder} {cause}. Name the folder of a sweep, or of an ended run.")
    settings = read_yaml(folder / SETTINGS)
    if "transfer" not in settings:
        raise TtqlError(f"{folder} holds an evaluation, whose result is its {SUMMARY}.")
    backend = settings.get("backend", "builtin")
    place = settings.get("map", "") if backend == "builtin" else settings.get("level", backend)
    learnt = settings.get("mode", "train") == "train"
    label = f"transfer {settings['transfer']}" if learnt else f"mode {settings['mode']}"
    entry = {
        "label": label,
        "map": Path(place).stem,
        "seed": settings.get("seed"),
        "folder": ITSELF,
    }
    return Manifest(
        name=folder.resolve().name,
        job="gridworld" if "trials" in settings else "drone",
        runs=[Entry.parse(entry, origin=str(folder / SETTINGS))],
        circlers={},
    )
