"""Registers the Gymnasium environments without importing Gymnasium.

That import takes 0.2 s, which `ttql --help` and most nodes would wait for in vain. So if it hasn't
happened yet, the environments are registered as it ends.
"""

import importlib.util
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

_ENVIRONMENTS = {"ttql/Drone-v0": "make_drone", "ttql/Gridworld-v0": "make_gridworld"}


def register_environments() -> None:
    if "gymnasium" in sys.modules:
        _register(sys.modules["gymnasium"])
    else:
        sys.meta_path.insert(0, _AfterGymnasium())


def _register(gymnasium: ModuleType) -> None:
    for name, maker in _ENVIRONMENTS.items():
        gymnasium.register(name, entry_point=f"ttql_agent.environments:{maker}")


class _AfterGymnasium:
    _searching = False

    def find_spec(self, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        if name != "gymnasium" or self._searching:
            return None
        self._searching = True
        try:
            spec: Any = importlib.util.find_spec(name)
        finally:
            self._searching = False
        if spec:
            load = spec.loader.exec_module

            def load_and_register(module: ModuleType) -> None:
                load(module)
                _register(module)

            spec.loader.exec_module = load_and_register
        return spec
