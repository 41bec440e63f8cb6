"""A sweep: named experiments, each a grid of settings."""

import itertools
from collections.abc import Mapping
from typing import Any, NamedTuple

from ttql_agent.settings.layers import CONFIG, PARAMS_FILE, resolve
from ttql_ros.errors import TtqlError
from ttql_ros.settings import SectionT
from ttql_ros.yaml_file import read_yaml


class Condition(NamedTuple):
    experiment: str
    varied: dict[str, Any]
    """The settings that tell it from the sweep's other conditions."""
    settings: Any


def sweep_conditions(name: str, model: type[SectionT], given: Mapping[str, Any]) -> list[Condition]:
    """Return a shipped sweep's conditions.

    `given` replaces what the experiments share, but not what one of them sets for itself.
    """
    sweep = read_yaml(CONFIG / "sweeps" / f"{name}.yaml")
    given = dict(given)
    if given.pop(PARAMS_FILE, None):
        raise TtqlError(f"a sweep takes no {PARAMS_FILE}. Give its settings as name:=value.")
    shared = sweep["settings"] | given
    conditions = []
    for experiment, own in sweep["experiments"].items():
        if clash := sorted(set(own) & set(given)):
            raise TtqlError(f"{name} sets {clash[0]} itself. Leave it out, or use `ttql train`.")
        grid = shared | own
        lists = [value if isinstance(value, list) else [value] for value in grid.values()]
        for combination in itertools.product(*lists):
            settings = resolve(model, dict(zip(grid, combination, strict=True)))
            names = [
                key for key in grid if key in own or isinstance(sweep["settings"].get(key), list)
            ]
            varied = {key: getattr(settings, key) for key in names}
            conditions.append(Condition(experiment, varied, settings))
    return conditions
