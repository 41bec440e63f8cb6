"""Writing pictures as an MP4 or a GIF."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from ttql_agent.drawing.overlay import HEIGHT_PX, WIDTH_PX
from ttql_agent.settings.video import STEPS_PER_S
from ttql_ros.errors import TtqlError

_GIF_COLOURS = 64


def check_video(path: Path) -> None:
    """Refuse a file that exists, or that can't be made."""
    if os.path.lexists(path):
        raise TtqlError(f"video: {path} already exists, and is never overwritten. Name a new file.")
    nearest = next(folder for folder in path.parents if folder.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK | os.X_OK):
        raise TtqlError(f"video: {nearest} is not a folder that you can write in. Name another.")


class _Mp4:
    def __init__(self, path: Path) -> None:
        # OpenCV's wheels have no H.264 encoder.
        codec = cv2.VideoWriter.fourcc(*"mp4v")
        self._writer = cv2.VideoWriter(str(path), codec, STEPS_PER_S, (WIDTH_PX, HEIGHT_PX))
        if not self._writer.isOpened():
            raise TtqlError("this OpenCV can't write an MP4. Name a .gif file.")

    def add(self, rgb: NDArray[np.uint8]) -> None:
        self._writer.write(cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR))

    def finish(self) -> None:
        self._writer.release()


class _Gif:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._frames: list[Image.Image] = []

    def add(self, rgb: NDArray[np.uint8]) -> None:
        # The octree keeps rare, vivid colours, such as the path's.
        self._frames.append(Image.fromarray(rgb).quantize(_GIF_COLOURS, Image.Quantize.FASTOCTREE))

    def finish(self) -> None:
        first, *rest = self._frames
        first.save(
            self._path, save_all=True, append_images=rest, duration=1000 // STEPS_PER_S, loop=0
        )


Video = _Mp4 | _Gif


@contextmanager
def open_video(path: Path) -> Iterator[Video]:
    """The file only appears when the block has ended well, so its folder may be made there."""
    suffix = path.suffix.lower()
    with tempfile.TemporaryDirectory(prefix="ttql-video-") as folder:
        draft = Path(folder, f"draft{suffix}")
        video = _Gif(draft) if suffix == ".gif" else _Mp4(draft)
        yield video
        video.finish()
        path.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(draft, path)
