"""A ROS map_server map, read by the rules of Nav2's map_io: which cells are free, and where."""

import math
import warnings
from pathlib import Path, PureWindowsPath
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from PIL import Image, UnidentifiedImageError
from pydantic import Field, model_validator

from ttql_ros.errors import TtqlError
from ttql_ros.settings import Section

MAX_CELLS = 36_000_000
FREE, UNKNOWN, OCCUPIED = range(3)

# Map savers write unknown cells in this grey, often beside a free_thresh that would free them.
_UNKNOWN_GREY = 205


class OccupancyMap(Section):
    """The keys that Nav2 reads. Like Nav2, it needs all but `mode`."""

    image: str = Field(min_length=1)
    resolution: float = Field(ge=0.001, le=10)
    """The side of a cell, in metres."""
    origin: tuple[float, float, float]
    """The x, y and yaw of the image's lower left corner, in metres and radians."""
    negate: bool
    occupied_thresh: float = Field(ge=0, le=1)
    free_thresh: float = Field(ge=0, le=1)
    mode: Literal["trinary", "scale", "raw"] = "trinary"

    @model_validator(mode="after")
    def _check_thresholds(self) -> "OccupancyMap":
        if self.free_thresh > self.occupied_thresh:
            raise ValueError("free_thresh is above occupied_thresh. Swap them.")
        return self

    def image_file(self, yaml_file: Path) -> Path:
        # Some savers write the whole path, which is wrong once the map has moved.
        named = yaml_file.parent / self.image
        for file in (named, yaml_file.parent / PureWindowsPath(self.image).name):
            if file.is_file():
                return file
        raise TtqlError(f"{yaml_file}: its image, {named}, is not a file. Put it beside the YAML.")

    def cells(self, yaml_file: Path) -> NDArray[np.uint8]:
        """Return FREE, UNKNOWN or OCCUPIED for each cell, with row 0 at the bottom."""
        grey, opaque = _read_image(self.image_file(yaml_file))
        cells = self._cell_of_grey()[grey]
        if opaque is not None and self.mode != "raw":
            cells[~opaque] = UNKNOWN
        return cells[::-1]

    def _cell_of_grey(self) -> NDArray[np.uint8]:
        grey = np.arange(256)
        if self.mode == "raw":
            occupancy, unknown = grey / 100, grey > 100
        else:
            darkness = grey if self.negate else 255 - grey
            occupancy, unknown = darkness / 255, darkness == 255 - _UNKNOWN_GREY
        # The grades that `scale` and `raw` give between the thresholds are unknown to a drone.
        kinds = [unknown, occupancy <= self.free_thresh, occupancy >= self.occupied_thresh]
        return np.select(kinds, [UNKNOWN, FREE, OCCUPIED], UNKNOWN).astype(np.uint8)

    def in_metres(self, cells: NDArray[np.float64]) -> NDArray[np.float64]:
        """Return the map frame's (x, y) for (column, row), where cells lie between integers."""
        return cells * self.resolution @ self._axes() + self.origin[:2]

    def in_cells(self, points_m: NDArray[np.float64]) -> NDArray[np.float64]:
        return (points_m - self.origin[:2]) @ self._axes().T / self.resolution

    def _axes(self) -> NDArray[np.float64]:
        cos, sin = math.cos(self.origin[2]), math.sin(self.origin[2])
        return np.array([[cos, sin], [-sin, cos]])


def _read_image(file: Path) -> tuple[NDArray[np.uint8], NDArray[np.bool_] | None]:
    """Return the grey levels, and which pixels are opaque if the image says."""
    too_large = TtqlError(
        f"{file}: the image is over the limit of {MAX_CELLS:,} cells. "
        "Crop it, or save it at a coarser resolution."
    )
    if file.stat().st_size == 0:
        raise TtqlError(f"{file}: the image is empty.")
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", Image.DecompressionBombWarning)
            image = Image.open(file, formats=["PPM", "PNG", "BMP"])
        with image:
            if image.width * image.height > MAX_CELLS:
                raise too_large
            if image.mode.startswith("I"):  # 16 bits, which Pillow would clip and not scale.
                return ((np.asarray(image, np.uint32) + 128) // 257).astype(np.uint8), None
            if "A" not in image.getbands() and "transparency" not in image.info:
                return np.asarray(image.convert("L")), None
            rgba = image.convert("RGBA")
            return np.asarray(rgba.convert("L")), np.asarray(rgba.getchannel("A")) == 255
    except Image.DecompressionBombError:
        raise too_large from None
    except UnidentifiedImageError:
        raise TtqlError(f"{file}: this is not a whole PGM, PNG or BMP image.") from None
    except PermissionError as error:
        raise TtqlError(f"{file}: {error.strerror}.") from error
    except (OSError, ValueError, SyntaxError) as error:
        raise TtqlError(f"{file}: the image is truncated or damaged. Copy it again.") from error
