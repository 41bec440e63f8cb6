"""From the staircase edges of solid cells to polygons with few, straight sides.

A point is a complex number, column + i × row, and a cell lies between whole numbers. An outline
stays closed however it is straightened, so no wall can open.
"""

import cmath
import math
from itertools import pairwise

import cv2
import numpy as np
from numpy.typing import NDArray

Points = NDArray[np.complex128]
_Line = tuple[complex, complex]
"""A point on it, and its direction."""


def trace(solid: NDArray[np.bool_]) -> list[Points]:
    """Return the corners of each border between solid and free cells. The outside is solid."""
    # OpenCV follows pixels' centres. In a picture of twice the size, each is next to one corner.
    padded = np.pad(solid, 1, constant_values=True).view(np.uint8)
    doubled = cv2.resize(padded, None, fx=2, fy=2, interpolation=cv2.INTER_NEAREST)
    contours, _ = cv2.findContours(doubled, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    outlines = []
    for contour in contours:
        if contour.min() > 0:  # Not the outside of the padding.
            corners = ((contour[:, 0] + 1) // 2 - 1) @ np.array([1, 1j])
            outlines.append(corners[corners != np.roll(corners, 1)])
    return outlines


def area(outline: Points) -> float:
    return abs(float((outline.conj() * np.roll(outline, -1)).imag.sum())) / 2


def straighten(outline: Points, tolerance: float) -> Points:
    """Return a polygon with few corners, whose sides keep within `tolerance` of the outline.

    The outline is cut into runs that are nearly straight, and each is replaced by the line that
    fits it best. So a wall lies midway through its staircase, and a clean one stays where it is.
    """
    # A post that is thinner than the tolerance would be flattened.
    tolerance = min(tolerance, math.sqrt(area(outline)) / 3)
    outline = np.roll(outline, -int(abs(outline - outline.mean()).argmax()))
    outline = np.append(outline, outline[0])
    cuts = _cuts(outline, tolerance)
    runs = [outline[first : last + 1] for first, last in pairwise(cuts)]
    lines, slacks = [_fit(run, tolerance) for run in runs], [tolerance] * len(runs)
    while True:
        joints = [
            _joint(
                lines[side - 1], lines[side], complex(run[0]), min(slacks[side - 1], slacks[side])
            )
            for side, run in enumerate(runs)
        ]
        # Rarely, a side's joints leave it too short for its run. It is then pinned to its chord.
        short = [
            side
            for side, run in enumerate(runs)
            if slacks[side]
            and _distances(run, joints[side][-1], joints[(side + 1) % len(runs)][0]).max()
            > tolerance
        ]
        if not short:
            return np.array([corner for joint in joints for corner in joint])
        for side in short:
            lines[side], slacks[side] = _chord(runs[side]), 0.0


def _cuts(points: Points, tolerance: float) -> list[int]:
    """Return the indices that Douglas and Peucker's method keeps, moved into the corners.

    The method may cut a wall anywhere if it is parallel to the chord. So each new cut has those
    just before it reconsidered: they go, or give way to the corner that they surround.
    """

    def farthest(first: int, last: int) -> int | None:
        distances = _distances(points[first : last + 1], points[first], points[last])
        index = int(distances.argmax())
        return first + index if distances[index] > tolerance else None

    cuts, ends = [0], [len(points) - 1]
    while ends:
        if (cut := farthest(cuts[-1], ends[-1])) is not None:
            ends.append(cut)
            continue
        cuts.append(ends.pop())
        for runs in (3, 2):
            if len(cuts) > runs:
                first, last = cuts[-runs - 1], cuts[-1]
                if (cut := farthest(first, last)) is None:
                    cuts[-runs:-1] = []
                elif farthest(first, cut) is None and farthest(cut, last) is None:
                    cuts[-runs:-1] = [cut]
    return cuts


def _distances(points: Points, start: complex, end: complex) -> NDArray[np.float64]:
    """Return how far each point is from a segment."""
    chord, offsets = end - start, points - start
    if chord:
        offsets -= chord * np.minimum(np.maximum((offsets / chord).real, 0), 1)
    return np.abs(offsets)


def _fit(run: Points, tolerance: float) -> _Line:
    """Return the run's principal axis, or its chord if the axis strays too far from it."""
    steps = np.diff(run)
    lengths, middles = abs(steps), run[:-1] + steps / 2
    centre = complex(lengths @ middles / lengths.sum())
    # Squaring doubles an angle, so that opposite directions add up.
    direction = cmath.exp(0.5j * cmath.phase(lengths @ ((middles - centre) ** 2 + steps**2 / 12)))
    if abs(((run - centre) / direction).imag).max() <= tolerance:
        return centre, direction
    return _chord(run)


def _chord(run: Points) -> _Line:
    chord = complex(run[-1] - run[0])
    return complex(run[0]), chord / abs(chord)


def _joint(before: _Line, after: _Line, cut: complex, tolerance: float) -> list[complex]:
    """Return where two lines meet, or the ends of a short side if that is too far from the cut."""
    (p, u), (q, v) = before, after
    if abs(sine := (u / v).imag) > 1e-9:
        meeting = p + u * ((q - p) / v).imag / sine
        if abs(meeting - cut) <= tolerance:
            return [meeting]
    end, start = p + u * ((cut - p) / u).real, q + v * ((cut - q) / v).real
    return [(end + start) / 2] if abs(end - start) < tolerance / 2 + 1e-9 else [end, start]
