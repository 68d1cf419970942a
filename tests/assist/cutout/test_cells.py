import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from skimage.measure import euler_number, label

from coparse.assist.cutout.cells import Cells


def test_two_faces_of_three():
    cells, chosen = Cells.of(np.array([[0, 0, 1, 2]])), np.array([True, True, False])
    assert cells.sides.tolist() == [[0, 1], [0, 3], [1, 2], [1, 3], [2, 3]]
    assert cells.lengths.tolist() == [1, 5, 1, 2, 3]
    assert (cells.incidence() @ chosen).tolist() == [0, 1, 1, 1, 0]
    assert cells.ends.shape == (4, 5)
    assert cells.euler(chosen) == 1


def test_a_face_that_encloses_another_is_a_ring():
    cells = Cells.of(np.pad([[1]], 1))
    assert [cells.euler(np.array(chosen, bool)) for chosen in ([1, 0], [0, 1], [1, 1])] == [0, 1, 1]


@given(st.integers(0, 10_000), st.integers(2, 5))
def test_cells_agree_with_pixels(seed, colours):
    random = np.random.default_rng(seed)
    faces = label(random.integers(colours, size=(9, 11)), background=-1, connectivity=1) - 1
    cells = Cells.of(faces)
    chosen = random.random(cells.count) < 0.6
    mask = np.pad(chosen[faces], 1)
    assert cells.euler(chosen) == euler_number(mask, connectivity=2)
    assert len(cells.pieces(chosen)) == ndimage.label(mask)[1]
    assert cells.lengths @ cells.boundary(chosen) == np.diff(mask, axis=0).sum() + np.diff(mask, axis=1).sum()
