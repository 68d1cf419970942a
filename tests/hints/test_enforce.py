import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from coparse.annotations.hints import Hint
from coparse.hints.enforce import by_frame, denials, enforce

SIZE, LABELS = (24, 32), (0, 2, 5, 7)


def obey(columns, scores, hints, complete):
    enforce(columns, scores, hints, denials(hints, {}, {}, np.zeros(SIZE, int)), LABELS, complete)


def area(top, left, bottom, right):
    inside = np.zeros(SIZE, bool)
    inside[top:bottom, left:right] = True
    return inside


@given(st.integers(0, 999), st.integers(0, 3), st.booleans())
def test_any_mask_is_made_to_obey(seed, filled, complete):
    random = np.random.default_rng(seed)
    columns, scores = np.full(SIZE, max(filled, complete), np.uint8), random.integers(0, 255, (6, 8, 4), np.uint8)
    outer, inner, stroke = area(2, 2, 20, 20), area(*random.integers(3, 9, 2), 12, 12), area(10, 0, 11, 32)
    hints = [Hint.from_array(0, 2, outer, True), Hint.from_array(0, 5, inner, True), Hint.from_array(0, 7, stroke)]
    obey(columns, scores, hints, complete)
    assert (columns[stroke] == 3).all() and (columns.all() or not complete)
    for column, box in ((1, outer), (2, inner)):
        assert (columns[box] == column).any() and not (columns[~box] == column).any()


def test_what_a_box_leaves_out_goes_to_the_nearest_label_when_scores_are_silent():
    columns, scores = np.ones(SIZE, np.uint8), np.zeros((6, 8, 4), np.uint8)
    columns[:, :4], columns[:, -4:], scores[..., 1] = 2, 3, 255
    obey(columns, scores, [Hint.from_array(0, 2, area(0, 12, 24, 20), True)], True)
    assert columns[5].tolist() == [2] * 12 + [1] * 8 + [3] * 12
    assert not scores[:, :3, 1].any() and scores[:, 3:5, 1].all()


def test_a_background_box_stands_for_its_area():
    (hint,) = by_frame([Hint.from_array(3, 0, area(0, 0, 4, 4), True)])[3]
    assert not hint.box
