import cv2
import numpy as np
import pytest
from scipy import ndimage

from coparse.exports.formats.outlines import polygon, slit_open


def filled(area):
    corners = polygon(area)
    assert len(corners) >= 3
    return cv2.fillPoly(np.zeros(area.shape, np.uint8), [corners.astype(np.int32)], 1).view(bool)


def sponge(seed, blur):
    """The largest piece of some noise, which has many holes."""
    noise = cv2.GaussianBlur(np.random.default_rng(seed).normal(size=(60, 80)), (0, 0), blur)
    pieces = ndimage.label(noise > -0.5 * noise.std(), np.ones((3, 3)))[0]
    return pieces == np.bincount(pieces[pieces > 0]).argmax()


@pytest.mark.parametrize("blur", [0.3, 1, 2])
def test_holes_stay_empty_in_a_polygon_and_none_outlasts_slitting(blur):
    for area in (sponge(seed, blur) for seed in range(3)):
        assert not np.array_equal(ndimage.binary_fill_holes(area), area) and np.array_equal(filled(area), area)
        opened = slit_open(area)
        assert np.array_equal(ndimage.binary_fill_holes(opened), opened) and not (opened & ~area).any()


@pytest.mark.parametrize("row", ["#", "##", "#####"])
def test_the_smallest_areas(row):
    assert filled(np.ones((1, len(row)), bool)).all()


def test_pieces_are_joined_by_the_shortest_bridge_and_a_far_speck_is_left_out():
    area = np.zeros((20, 60), bool)
    area[:, :10], area[5:15, 14:24], area[10, 55] = True, True, True
    drawn = filled(area)
    assert np.argwhere(area & ~drawn).tolist() == [[10, 55]]
    assert np.argwhere(drawn & ~area)[:, 1].tolist() == [10, 11, 12, 13]
