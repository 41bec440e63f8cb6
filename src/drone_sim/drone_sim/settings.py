"""The simulator's section of the settings."""

import re
from pathlib import Path

from pydantic import Field, field_validator

from ttql_ros.vehicle import VehicleSettings

SHIPPED_WORLDS = {file.stem: file for file in sorted(Path(__file__).parent.glob("worlds/*.yaml"))}
GENERATED = "generated"


class SimulatorSettings(VehicleSettings):
    map: str = Field("techno", min_length=1)
    """The building: techno, pyramid, complex, warehouse, gallery, garage, a world file or a floor
    plan; generated:N, the generator's Nth; or generated, another of those in each episode."""
    randomise: bool = False
    """Redraw colours, patterns and light at each episode."""
    drone_radius_m: float = Field(0.2, ge=0.05, le=1)
    """The drone collides as a sphere of this radius."""
    velocity_lag_s: float = Field(0.0, ge=0, le=5)
    """Time constant with which the drone's velocity follows a command."""
    latency_s: float = Field(0.0, ge=0, le=5)
    """Delay before a command takes effect."""
    wind_m_s: float = Field(0.0, ge=0, le=5)
    """Deviation of the drift that gusts cause, along each level axis."""
    image_noise: float = Field(0.0, ge=0, le=100)
    """Deviation of the colour noise, in levels of 255."""
    depth_noise: float = Field(0.0, ge=0, le=0.5)
    """Deviation of the depth noise, as a share of the depth."""

    @field_validator("map")
    @classmethod
    def _name_or_absolute_path(cls, name: str) -> str:
        word = name.lower()
        if word in SHIPPED_WORLDS or re.fullmatch(rf"{GENERATED}(:[0-9]{{1,9}})?", word):
            return word
        return str(Path(name).expanduser().absolute())

    @property
    def world_file(self) -> Path | None:
        """A generated building has none."""
        generated = self.map.startswith(GENERATED)
        return None if generated else SHIPPED_WORLDS.get(self.map, Path(self.map))
