"""What each setting means, for `--help`, for launch arguments and for docs/settings.md."""

from typing import Any, NamedTuple

from pydantic.fields import FieldInfo

from ttql_agent.settings.layers import PARAMS_FILE, PARAMS_FILE_HELP, preset_values
from ttql_ros.settings import Section, choices

_BOUNDS = {"ge": "≥", "gt": ">", "le": "≤", "lt": "<"}


class Entry(NamedTuple):
    meaning: str
    words: tuple[str, ...]
    """The choices, if it has any."""
    bounds: tuple[str, ...]
    default: str
    """For each preset, if they differ. It is empty for a setting that is unset."""


def entries(model: type[Section]) -> dict[str, Entry]:
    preset_field = model.model_fields.get("preset")
    names = choices(preset_field.annotation) if preset_field else ()
    presets = {name: preset_values(model, name) for name in names} or {"": {}}
    described = {}
    for name, field in sorted(model.model_fields.items()):
        own = None if field.default_factory or field.is_required() else field.default
        defaults = {preset: _text(values.get(name, own)) for preset, values in presets.items()}
        if len(distinct := set(defaults.values())) > 1:
            default = ", ".join(f"{value} in {preset}" for preset, value in defaults.items())
        else:
            default = "" if distinct == {"unset"} else distinct.pop()
        meaning = " ".join((field.description or "").split())
        described[name] = Entry(meaning, choices(field.annotation), _bounds(field), default)
    return described


def describe_settings(model: type[Section]) -> dict[str, str]:
    """Return each setting's help, with its choices and its default in each preset."""
    described = {}
    for name, entry in entries(model).items():
        sentences = [entry.meaning]
        if entry.words:
            sentences.append(f"One of: {', '.join(entry.words)}.")
        if entry.default:
            sentences.append(f"Default: {entry.default}.")
        described[name] = " ".join(sentences)
    return described | {PARAMS_FILE: PARAMS_FILE_HELP}


def _bounds(field: FieldInfo) -> tuple[str, ...]:
    return tuple(
        f"{sign} {getattr(rule, name):,.10g}"
        for name, sign in _BOUNDS.items()
        for rule in field.metadata
        if hasattr(rule, name)
    )


def _text(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.4g}"
    return "unset" if value is None else str(value).lower()
