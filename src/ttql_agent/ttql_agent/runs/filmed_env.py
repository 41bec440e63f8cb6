"""A drone environment that records its flights."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ttql_agent.drawing.buildings import Buildings
from ttql_agent.drawing.overlay import Moment, Overlay
from ttql_agent.runs.video_file import Video
from ttql_agent.settings.video import STEPS_PER_S, VideoSettings
from ttql_agent.task.drone_env import DroneEnv
from ttql_ros.stopping import StopRequest

Values = Callable[[Any], NDArray[np.floating] | None]

# The end of a flight stays for half a second.
_END_FRAMES = STEPS_PER_S // 2


@dataclass
class Track:
    seed: int
    episode: int
    points_m: list[tuple[float, float]] = field(default_factory=list)
    crashed: bool = False


class FilmedEnv(DroneEnv):
    """Its steps are exactly DroneEnv's. Each adds a frame, until the video is long enough."""

    def __init__(
        self, settings: VideoSettings, stop: StopRequest, video: Video, values: Values
    ) -> None:
        super().__init__(settings, stop=stop)
        self.buildings = Buildings(settings, settings.backend)
        self.tracks: list[Track] = []
        self._overlay, self._video, self._values = Overlay(settings), video, values
        self._frames_left = round(settings.video_s * STEPS_PER_S)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[NDArray[np.uint8], dict[str, Any]]:
        self._seen, info = super().reset(seed=seed, options=options)
        self.tracks.append(Track(*self._key, [info["position_m"][:2]]))
        return self._seen, info

    def step(self, action: int) -> tuple[NDArray[np.uint8], float, bool, bool, dict[str, Any]]:
        self._film(action)
        self._seen, _, crashed, truncated, info = result = super().step(action)
        self.tracks[-1].points_m.append(info["position_m"][:2])
        self.tracks[-1].crashed = crashed
        if crashed or truncated:
            self._film(None, "crashed" if crashed else "", _END_FRAMES)
        if info["interrupted"]:  # An evaluation flies another in its place.
            self.tracks.pop()
        return result

    def _film(self, action: int | None, note: str = "", frames: int = 1) -> None:
        if not (frames := min(frames, self._frames_left)):
            return
        self._frames_left -= frames
        frame, track = self._frame, self.tracks[-1]
        here = [track] if self.buildings.change else self.tracks
        moment = Moment(
            rgb=frame.rgb,
            depth_m=frame.depth_m,
            values=self._values(self._seen),
            action=action,
            pose=frame.pose,
            building=self.buildings.of(track.seed, track.episode),
            path_m=np.array(track.points_m),
            crashes_m=np.reshape([each.points_m[-1] for each in here if each.crashed], (-1, 2)),
            episode=track.episode,
            step=len(track.points_m) - 1,
            distance_m=frame.distance_m,
            note=note,
        )
        picture = self._overlay.draw(moment)
        for _ in range(frames):
            self._video.add(picture)
