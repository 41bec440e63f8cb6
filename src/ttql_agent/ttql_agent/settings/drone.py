"""The drone job's settings."""

from pathlib import Path
from typing import Literal

from pydantic import Field, field_validator, model_validator

from ttql_agent.learning.architectures import check_frame
from ttql_agent.learning.settings import ComputeSettings
from ttql_agent.settings.real_flight import RealFlightSettings
from ttql_agent.settings.run import DeepRunSettings, GraphSettings, RunSettings
from ttql_agent.task.settings import FlightSettings

STOCK = "stock"
EVALUATION_FLIGHTS = 100
EVALUATION_STEPS = 500


class DroneTaskSettings(FlightSettings):
    """What `ttql/Drone-v0` takes."""

    preset: Literal["fast", "paper"] = "fast"
    """The values to start from: a compact network that learns in minutes, or the paper's."""


class DroneSettings(  # type: ignore[misc]  # It widens `backend` to real drones.
    RealFlightSettings, DroneTaskSettings, DeepRunSettings, GraphSettings
):
    source: str = Field(STOCK, min_length=1)
    """A run folder to transfer from. The stock source of `fast` ships. For `paper`, or another
    camera, frame or action grid, one is learnt when first needed."""
    source_steps: int | None = Field(None, ge=1, le=1_000_000_000)
    """Learn a stock source of this many steps, in place of the shipped one or the usual length."""
    source_seed: int = Field(0, ge=0, lt=2**32)
    """Seed of the run that learns the stock source."""
    evaluation_flights: int = Field(EVALUATION_FLIGHTS, ge=0)
    """Greedy flights after the run, beside as many random ones."""

    @property
    def real_time(self) -> bool:
        return self.is_real or self.rehearsal

    @property
    def patience_s(self) -> float:
        # The learner must outwait the bridge, which knows why the simulator is silent.
        return self.step_timeout_s + (self.outage_s if self.backend == "airsim" else 0)

    @property
    def longest_resend_s(self) -> float:
        # The guard takes each resend as a sign of life.
        return min(self.stale_s / 4, 0.1) if self.real_time else super().longest_resend_s

    @model_validator(mode="after")
    def _mode_has_what_it_needs(self) -> "DroneSettings":
        if self.mode == "train" and self.policy:
            raise ValueError("policy is for mode:=fly or mode:=shadow. To learn on, use source.")
        if self.mode != "train" and not self.policy:
            raise ValueError(f"mode:={self.mode} needs policy:=RUN, the folder of a drone run.")
        if self.mode == "shadow" and not self.real_time:
            raise ValueError("on a simulator, mode:=shadow needs rehearsal:=true.")
        if self.is_real and self.evaluation_flights:
            raise ValueError("evaluation_flights need a simulator. Use evaluation_flights:=0.")
        return self

    @field_validator("source")
    @classmethod
    def _stock_or_absolute_path(cls, source: str) -> str:
        return STOCK if source.lower() == STOCK else str(Path(source).expanduser().absolute())

    @model_validator(mode="after")
    def _frame_fits_the_network(self) -> "DroneSettings":
        check_frame(self.network, self.frame_width, self.frame_height)
        return self


class EvaluationSettings(DroneTaskSettings, ComputeSettings, RunSettings):
    episodes: int = Field(EVALUATION_FLIGHTS, ge=1)
    """Number of flights."""
