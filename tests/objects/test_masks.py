import numpy as np
import pytest

from coparse.objects.masks import Mask, crop, window_round

WHOLE = np.full((8, 8), 8, np.float32)


def drawn(mask, size):
    frame = np.zeros(size, bool)
    area, logits = mask.draw(size)
    frame[area] = logits > 0
    return frame


@pytest.mark.parametrize("size", [(40, 80), (400, 800)])
def test_a_mask_is_drawn_in_its_place_at_any_size(size):
    left_half = np.where(np.arange(64) < 32, 8, -8).astype(np.float32)[None].repeat(64, axis=0)
    mask, expected = Mask.of(np.array([0.25, 0.5, 0.75, 1.0]), left_half), np.zeros(size, bool)
    expected[size[0] // 2 :, size[1] // 4 : size[1] // 2] = True
    assert (drawn(mask, size) != expected).mean() < 0.002
    assert mask.area == pytest.approx(0.125) and mask.box == pytest.approx([0.25, 0.5, 0.5, 1])


def test_a_mask_may_reach_past_the_frame():
    assert drawn(Mask.of(np.array([-0.5, -0.5, 0.5, 0.5]), WHOLE), (20, 20)).sum() == 100


def test_two_masks_share_what_lies_in_both():
    one, other = (Mask.of(np.array([left, 0, left + 0.5, 1]), WHOLE) for left in (0, 0.25))
    assert (one.shared(other), one.iou(other)) == pytest.approx((0.25, 1 / 3), abs=0.01)


def test_a_crop_shows_its_window_and_repeats_the_edge_past_it():
    picture = np.arange(100, dtype=np.uint8)[None, :, None].repeat(50, axis=0).repeat(3, axis=2)
    assert crop(picture, np.array([0.2, 0, 0.6, 1]), (10, 40))[0, :, 0].tolist() == list(range(20, 60))
    assert crop(picture, np.array([-0.1, 0, 0.1, 1]), (10, 20))[0, :, 0].tolist() == [0] * 10 + list(range(10))


def test_a_window_keeps_its_size_and_its_box_at_the_edge_of_the_frame():
    assert window_round(np.array([0.8, 0.4, 1, 0.6]), (1000, 1000)) == pytest.approx([0.7, 0.35, 1, 0.65])
