"""What is known of the building that an episode is flown in."""

from typing import NamedTuple

from drone_sim.settings import GENERATED, SimulatorSettings
from drone_sim.world import Colour, Solid


class Building(NamedTuple):
    solids: list[Solid]
    """Lowest top first, which is the order to paint them in. None is above the ceiling."""
    colours: dict[str, Colour]
    """Of each material."""


class Buildings:
    """Only the built-in simulator's are known."""

    def __init__(self, settings: SimulatorSettings, backend: str) -> None:
        self._settings = settings
        self.change = backend == "builtin" and settings.map == GENERATED
        """Each episode has its own."""
        # A rehearsing simulator never hears which episode the learner is in.
        self._known = backend == "builtin" and not (self.change and settings.rehearsal)
        self._key: tuple[int, int] | None = None
        self._building = Building([], {})

    def of(self, seed: int, episode: int) -> Building:
        """Return the same object for as long as the building stays the same."""
        key = (seed, episode) if self.change else (0, 0)
        if self._known and key != self._key:
            from drone_sim.simulator import world_of  # It loads numba, which takes a second.

            world = world_of(self._settings, *key)
            ceiling_m = self._settings.ceiling_m or world.ceiling_m
            solids = [
                solid._replace(top_m=min(solid.top_m, ceiling_m))
                for solid in world.solids()
                if solid.bottom_m < ceiling_m
            ]
            colours = {name: material.colour for name, material in world.materials.items()}
            self._key = key
            self._building = Building(sorted(solids, key=lambda solid: solid.top_m), colours)
        return self._building
