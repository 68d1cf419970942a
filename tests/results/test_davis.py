import numpy as np
import pytest

from coparse.results.davis import boundary_f, jaccard

COLUMNS = np.indices((20, 100))[1]


def test_j_is_the_overlap_at_the_truths_size():
    assert jaccard(COLUMNS < 30, COLUMNS < 40) == jaccard((COLUMNS < 30)[::2, ::2], COLUMNS < 40) == 75


def test_f_forgives_eight_pixels_and_no_more():
    assert (boundary_f(COLUMNS < 48, COLUMNS < 40), boundary_f(COLUMNS < 49, COLUMNS < 40)) == (100, 0)
    band = (COLUMNS >= 40) & (COLUMNS < 80)  # one of its two edges is true
    assert boundary_f(band, COLUMNS >= 40) == pytest.approx(100 * 2 * 0.5 / 1.5)


@pytest.mark.parametrize("measure", [jaccard, boundary_f])
def test_empty_masks(measure):
    empty = COLUMNS < 0
    assert (measure(empty, empty), measure(empty, COLUMNS < 40), measure(COLUMNS < 40, empty)) == (100, 0, 0)
