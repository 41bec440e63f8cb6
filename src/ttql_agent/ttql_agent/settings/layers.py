"""Where a setting's value comes from: the preset, then `params_file`, then `name:=value`."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from ttql_ros.errors import TtqlError
from ttql_ros.settings import Section, SectionT, choices, unknown_name
from ttql_ros.yaml_file import read_yaml

CONFIG = Path(__file__).parent.parent / "config"
PARAMS_FILE = "params_file"
PARAMS_FILE_HELP = "A YAML file of settings. It overrides the preset, and name:=value overrides it."

# What `ros2 param dump` adds to a node's own parameters.
_ROS_OWN = ("use_sim_time", "start_type_description_service", "qos_overrides")


def parse_assignments(arguments: Iterable[str]) -> dict[str, str]:
    """Read `name:=value` arguments. As in `ros2 launch`, the last one of a name wins."""
    given = {}
    for argument in arguments:
        name, separator, value = argument.partition(":=")
        if not separator or not name:
            raise TtqlError(f"{argument!r} is not a setting. Write it as name:=value.")
        given[name] = value
    return given


def preset_values(model: type[Section], preset: str) -> dict[str, Any]:
    values = read_yaml(CONFIG / "presets" / f"{preset}.yaml")
    return {name: value for name, value in values.items() if name in model.model_fields}


def chosen_values(model: type[Section], given: Mapping[str, Any]) -> dict[str, Any]:
    """Return what the user has set, in the params file or by name."""
    chosen = dict(given)
    if params_file := chosen.pop(PARAMS_FILE, None):
        return _read_params(Path(params_file).expanduser(), model) | chosen
    return chosen


def resolve(
    model: type[SectionT], given: Mapping[str, Any], defaults: Mapping[str, Any] | None = None
) -> SectionT:
    """Return validated settings. `defaults` go between the preset and the params file."""
    chosen = {**(defaults or {}), **chosen_values(model, given)}
    if field := model.model_fields.get("preset"):
        preset = str(chosen.get("preset", field.default)).strip().lower()
        if preset not in (presets := choices(field.annotation)):
            raise TtqlError(f"preset is {preset!r}, but it should be {' or '.join(presets)}.")
        chosen = preset_values(model, preset) | chosen
    return model.parse(chosen)


def _read_params(path: Path, model: type[Section]) -> dict[str, Any]:
    """Read `name: value` lines, on their own or as a ROS parameter file has them."""
    values: dict[str, Any] = {}

    def collect(mapping: Mapping[str, Any]) -> None:
        for name, value in mapping.items():
            if name in _ROS_OWN or (name, value) == ("ros__parameters", ""):
                continue
            if isinstance(value, Mapping) and name not in model.model_fields:
                collect(value)  # A namespace, a node's name or ros__parameters.
            elif name not in model.model_fields:
                raise TtqlError(f"{path}: {unknown_name(name, model)}")
            elif values.setdefault(name, value) != value:
                both = f"{values[name]!s:.60} and {value!s:.60}"
                raise TtqlError(f"{path}: {name} is both {both}. Keep one.")

    collect(read_yaml(path))
    return values
