"""The settings of `ttql evaluate`: an evaluation's, and those of its video."""

from pathlib import Path

from pydantic import Field, field_validator, model_validator

from ttql_agent.settings.drone import EvaluationSettings
from ttql_agent.settings.run import AbsolutePath

STEPS_PER_S = 10
# A GIF's frames are all kept in memory until it is written.
LONGEST_S = {".mp4": 600, ".gif": 60}


class VideoSettings(EvaluationSettings):
    video: AbsolutePath | None = None
    """A new .mp4 or .gif file to record the overlay in. The flights are then plotted too."""
    video_s: float = Field(60.0, ge=0.1)
    """The video ends after this long, at 10 steps a second. At most 600, or 60 for a GIF."""

    @field_validator("video")
    @classmethod
    def _known_format(cls, video: Path | None) -> Path | None:
        if video and video.suffix.lower() not in LONGEST_S:
            raise ValueError(f"{video.name!r:.60} should end in {' or '.join(LONGEST_S)}.")
        return video

    @model_validator(mode="after")
    def _within_the_limit(self) -> "VideoSettings":
        if self.video and self.video_s > (limit_s := LONGEST_S[self.video.suffix.lower()]):
            raise ValueError(
                f"video_s is {self.video_s:g}, over the limit of {limit_s} for {self.video.suffix}."
            )
        return self
