"""What each setting means, for `--help` and for launch arguments."""

from typing import Any

from ttql_agent.settings.layers import PARAMS_FILE, PARAMS_FILE_HELP, preset_values
from ttql_ros.settings import Section, choices


def describe_settings(model: type[Section]) -> dict[str, str]:
    """Return each setting's help, with its choices and its default in each preset."""
    preset_field = model.model_fields.get("preset")
    names = choices(preset_field.annotation) if preset_field else ()
    presets = {name: preset_values(model, name) for name in names} or {"": {}}
    described = {}
    for name, field in sorted(model.model_fields.items()):
        sentences = [" ".join((field.description or "").split())]
        if words := choices(field.annotation):
            sentences.append(f"One of: {', '.join(words)}.")
        own = None if field.default_factory or field.is_required() else field.default
        defaults = {preset: _text(values.get(name, own)) for preset, values in presets.items()}
        if len(distinct := set(defaults.values())) > 1:
            each = ", ".join(f"{value} in {preset}" for preset, value in defaults.items())
            sentences.append(f"Default: {each}.")
        elif distinct != {"unset"}:
            sentences.append(f"Default: {distinct.pop()}.")
        described[name] = " ".join(sentences)
    return described | {PARAMS_FILE: PARAMS_FILE_HELP}


def _text(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.4g}"
    return "unset" if value is None else str(value).lower()
