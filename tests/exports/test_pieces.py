import cv2
import numpy as np
import pytest
from scipy import ndimage

from coparse.exports.formats.pieces import number_pieces


@pytest.mark.parametrize("seed", range(5))
def test_pieces_are_connected_have_no_holes_and_keep_to_one_label(seed):
    noise = cv2.GaussianBlur(np.random.default_rng(seed).normal(size=(60, 80)), (0, 0), 2)
    mask = np.array([0, 2, 1, 255], np.uint8)[np.digitize(noise, [-0.2, 0.12, 0.3])]
    ids = number_pieces(mask)
    assert np.array_equal(ids > 0, np.isin(mask, (1, 2)))
    for piece in (ids == at for at in range(1, ids.max() + 1)):
        assert len(set(mask[piece])) == ndimage.label(piece, np.ones((3, 3)))[1] == 1
        assert np.array_equal(ndimage.binary_fill_holes(piece), piece)


def test_past_255_pieces_the_smallest_of_a_label_share_an_id():
    mask = np.zeros((60, 80), np.uint8)
    mask[:40:2, ::4], mask[:40:2, 2::4], mask[50:] = 1, 2, 1
    ids = number_pieces(mask)
    assert np.array_equal(ids > 0, mask > 0) and np.array_equal(ids == 1, np.indices(mask.shape)[0] >= 50)
    assert all(len(set(mask[ids == at])) == 1 for at in range(1, 256))
