import cv2
import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from drone_sim import outlines

TOLERANCE = 1.5


def distances(points, polygon):
    """Return each point's distance from the polygon's sides, as OpenCV measures it."""
    corners = np.column_stack([polygon.real, polygon.imag]).astype(np.float32)
    return np.array([abs(cv2.pointPolygonTest(corners, (p.real, p.imag), True)) for p in points])


def along(polygon):
    return np.linspace(polygon, np.roll(polygon, -1), 8).ravel()


def blobs(seed, blur):
    noise = np.random.default_rng(seed).normal(size=(40, 50))
    return cv2.GaussianBlur(noise, (0, 0), blur) > 0


@given(st.integers(0, 10**6), st.floats(0.3, 4))
def test_outlines_hold_every_edge_between_a_solid_and_a_free_cell(seed, blur):
    solid = blobs(seed, blur)
    padded = np.pad(solid, 1, constant_values=True)
    edges = np.diff(padded, axis=0).sum() + np.diff(padded, axis=1).sum()
    sides = np.concatenate([np.roll(each, -1) - each for each in outlines.trace(solid)])
    assert not (sides.real * sides.imag).any()
    assert abs(sides).sum() == edges


@given(st.integers(0, 10**6), st.floats(0.6, 4))
@example(86_400, 2.875)  # A side that its joints would leave too short.
def test_a_straightened_outline_keeps_close_to_the_cells(seed, blur):
    for outline in outlines.trace(blobs(seed, blur)):
        polygon = outlines.straighten(outline, TOLERANCE)
        assert distances(along(outline), polygon).max() < TOLERANCE + 0.01
        assert distances(along(polygon), outline).max() < TOLERANCE + 0.01


@given(st.floats(0, 90), st.floats(40, 90), st.floats(20, 40))
def test_a_turned_room_has_few_walls_where_they_were_drawn(angle_deg, length, width):
    turn = np.exp(1j * np.radians(angle_deg))
    rows, columns = np.mgrid[:120, :120] + 0.5
    centres = (columns + 1j * rows - (60 + 60j)) / turn
    [outline] = outlines.trace((abs(centres.real) > length / 2) | (abs(centres.imag) > width / 2))
    polygon = outlines.straighten(outline, TOLERANCE)
    signs = np.array([1 + 1j, -1 + 1j, -1 - 1j, 1 - 1j])
    drawn = 60 + 60j + turn * (signs.real * length + 1j * signs.imag * width) / 2
    assert len(polygon) <= 12  # A corner that the cells blunt may keep a bevel of two sides.
    assert distances(along(polygon), drawn).max() < TOLERANCE
    walls = np.linspace(drawn, np.roll(drawn, -1), 11)[1:-1].ravel()  # Without those corners.
    assert distances(walls, polygon).max() < 1


def test_a_post_of_one_cell_keeps_its_size():
    solid = np.zeros((9, 9), bool)
    solid[4, 6] = True
    post = outlines.straighten(min(outlines.trace(solid), key=outlines.area), TOLERANCE)
    assert outlines.area(post) == pytest.approx(1)
    assert post.mean() == pytest.approx(6.5 + 4.5j)
