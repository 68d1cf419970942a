import numpy as np
import pytest
from PIL import Image

from coparse.annotations.ignore import read_ignore
from coparse.errors import CoparseError

BOTTOM = np.arange(20)[:, None] >= np.full(30, 18)


def test_boxes_are_fractions_of_the_frame():
    assert (read_ignore([0, 0.9, 1, 1])((20, 30)) == BOTTOM).all()
    assert read_ignore([[0, 0.9, 1, 1], [0, 0, 0.01, 0.01]])((20, 30)).sum() == 61
    assert not read_ignore(None)((2, 2)).any()
    assert len({read_ignore(value).fingerprint for value in (None, [0, 0, 1, 0.5], [0, 0, 0.5, 1])}) == 3


@pytest.mark.parametrize(
    ("name", "pixel"), [("a.png", [255] * 3), ("a.png", [1] * 3), ("a.jpg", [255] * 3), ("a.png", [0, 0, 0, 255])]
)
def test_a_painted_mask_serves_any_size(tmp_path, name, pixel):
    Image.fromarray((BOTTOM.repeat(2, 0)[..., None] * pixel).astype(np.uint8)).save(tmp_path / name)
    assert (read_ignore(tmp_path / name)((20, 30)) == BOTTOM).all()


@pytest.mark.parametrize("value", [[0, 900, 1920, 1080], [0.5, 0, 0.2, 1], [0, 1], [[0, 0, 1, 1], [1]], ["top"], 1])
def test_other_values_are_refused(value):
    with pytest.raises(CoparseError, match="fractions of the frame"):
        read_ignore(value)


def test_a_mask_that_hides_everything_is_refused(tmp_path):
    Image.new("L", (4, 4), 255).save(tmp_path / "a.png")
    with pytest.raises(CoparseError, match="ignores all"):
        read_ignore(tmp_path / "a.png")
