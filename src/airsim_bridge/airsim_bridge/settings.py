"""The bridge's and the stand-in's sections of the settings."""

from typing import Literal

from pydantic import Field, field_validator

from ttql_ros.settings import Section
from ttql_ros.vehicle import CameraSettings, VehicleSettings

LOOPBACK = "127.0.0.1"
PORT = 41451


class AirSimSettings(Section):
    """What only AirSim is told."""

    host: str = Field(LOOPBACK, min_length=1, max_length=253)
    """The computer that AirSim runs on."""
    port: int = Field(PORT, ge=1, le=65535)
    """AirSim's ApiServerPort."""
    level: str | None = None
    """An Unreal level for AirSim to load. Unset, the one that is open."""
    vehicle: str | None = None
    """The vehicle's name in AirSim's settings.json. Unset, the default one."""
    camera: str = Field("front_center", min_length=1)
    """The name of that vehicle's camera."""
    stepping: Literal["lockstep", "realtime", "teleport"] = "lockstep"
    """AirSim is paused between actions, runs on, or is paused and the drone jumps, as in PEDRA."""
    start_height_m: float = Field(1.3, ge=0, le=1000)
    """Without a file of poses, episodes start this far above AirSim's own start."""
    airsim_client: Literal["auto", "airsim", "cosysairsim"] = "auto"
    """The Python package that talks to AirSim. Auto goes by the server's version."""
    colour_order: Literal["auto", "bgr", "rgb"] = "auto"
    """The order of the channels that AirSim sends. Auto is rgb for Cosys-AirSim, else bgr."""
    airsim_timeout_s: float = Field(10.0, ge=0.1, le=600)
    """If AirSim takes longer than this to answer, the episode is truncated."""
    reconnect_s: float = Field(120.0, ge=0, le=86_400)
    """How long a run waits for AirSim to come back, before it saves and exits."""

    @field_validator("host")
    @classmethod
    def _is_a_bare_host(cls, host: str) -> str:
        if host.count(":") == 1 or "/" in host or " " in host:
            raise ValueError(f"{host!r} is not a name or an address. Give the port as port:=N.")
        return host

    @property
    def address(self) -> str:
        return f"{self.host}:{self.port}"

    @property
    def outage_s(self) -> float:
        """The longest that a reset waits for a missing simulator, with its last attempt."""
        return self.reconnect_s + 3 * self.airsim_timeout_s


class BridgeSettings(AirSimSettings, VehicleSettings):
    """The parameters of the airsim_bridge node."""


class StandinSettings(CameraSettings):
    port: int = Field(PORT, ge=0, le=65535)
    """The port to listen on, on 127.0.0.1 only. 0 picks a free one."""
    map: str = Field("techno", min_length=1)
    """The building: techno, pyramid, complex, or a world file."""
    dialect: Literal["airsim", "cosys", "colosseum"] = "airsim"
    """Answer as AirSim 1.8.1, as Cosys-AirSim 3.3, or as Colosseum 2.3."""
    clock_speed: float = Field(1000.0, ge=0.01, le=10_000)
    """AirSim's ClockSpeed: simulated seconds in a real one. Use 1 to rehearse real time."""
