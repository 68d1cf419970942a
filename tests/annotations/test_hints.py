import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from coparse.annotations.hints import Hint
from coparse.errors import CoparseError


@given(st.integers(0, 199), st.integers(0, 299), st.integers(1, 400), st.integers(1, 400))
def test_a_point_never_vanishes_and_stays_in_place(y, x, height, width):
    area = np.zeros((200, 300), bool)
    area[y, x] = True
    rows, columns = np.nonzero(Hint.from_array(0, 1, area).area((height, width)))
    assert abs(rows.mean() + 0.5 - (y + 0.5) * height / 200) <= 1
    assert abs(columns.mean() + 0.5 - (x + 0.5) * width / 300) <= 1


def test_a_thin_stroke_keeps_its_length():
    assert (Hint.from_array(0, 1, np.eye(400)).area((10, 10)) == np.eye(10)).all()


def test_broad_neighbours_do_not_grow_into_each_other():
    left = np.arange(100) < np.full((100, 1), 43)
    one, other = (Hint.from_array(0, 1, area).area((10, 10)) for area in (left, ~left))
    assert (one == ~other).all() and one.sum() == 40


def test_it_is_a_small_value():
    area = np.random.default_rng(0).random((33, 47)) < 0.01
    hint = Hint.from_array(3, 2, area, box=True)
    assert {pickle.loads(pickle.dumps(hint))} == {hint}
    assert (hint.area((33, 47)) == area).all()
    with pytest.raises(CoparseError, match="marks no pixel"):
        Hint.from_array(0, 1, area & False)
