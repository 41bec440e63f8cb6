"""A sweep: named experiments, each a grid of settings."""

import itertools
from collections.abc import Mapping
from typing import Any, NamedTuple

from ttql_agent.settings.layers import CONFIG, resolve
from ttql_ros.errors import TtqlError
from ttql_ros.settings import Section
from ttql_ros.yaml_file import read_yaml

Grid = dict[str, str | list[str]]


class Condition(NamedTuple):
    experiment: str
    varied: dict[str, Any]
    """The settings that tell it from the sweep's other conditions."""
    settings: Any


class Sweep(Section):
    name: str
    settings: Grid
    """What all the experiments share."""
    experiments: dict[str, Grid]

    def conditions(self, model: type[Section]) -> list[Condition]:
        """Return each experiment's combinations of its own lists and the shared ones."""
        conditions = []
        for experiment, own in self.experiments.items():
            grid = self.settings | own
            names = [name for name, value in grid.items() if name in own or isinstance(value, list)]
            lists = [value if isinstance(value, list) else [value] for value in grid.values()]
            for combination in itertools.product(*lists):
                settings = resolve(model, dict(zip(grid, combination, strict=True)))
                varied = {name: getattr(settings, name) for name in names}
                conditions.append(Condition(experiment, varied, settings))
        return conditions


def read_sweep(name: str, given: Mapping[str, str]) -> Sweep:
    """Return a shipped sweep, with `given` over the settings that its experiments share."""
    path = CONFIG / "sweeps" / f"{name}.yaml"
    sweep = Sweep.parse({"name": name, **read_yaml(path)}, origin=str(path))
    for own in sweep.experiments.values():
        if clash := sorted(set(own) & set(given)):
            raise TtqlError(f"{name} sets {clash[0]} itself. Leave it out, or use `ttql train`.")
    return sweep.replace(settings=sweep.settings | dict(given))
