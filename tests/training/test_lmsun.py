import numpy as np
import pytest
from PIL import Image

from coparse.annotations.masks import VOID
from coparse.errors import CoparseError
from coparse.networks.classes import DETAILED, GENERALIZED
from coparse.training.data import survey
from coparse.training.lmsun import LABEL_FOLDERS, find_examples, read_example, read_labels
from tests.training.scenes import make_scenes, write_labels


@pytest.mark.parametrize("labels", LABEL_FOLDERS)
def test_the_split_is_read_as_windows_saves_it_and_litter_is_skipped(tmp_path, labels):
    make_scenes(tmp_path, 4, labels=labels)
    (tmp_path / "TestSet1.txt").write_bytes(b"\xef\xbb\xbfcoast\\1.jpg \r\n\r\ncoast/3.jpg")
    for name in ("._0.jpg", "Thumbs.db"):
        (tmp_path / "Images/coast" / name).touch()
    splits = find_examples(tmp_path)
    assert [[example.labels.stem for example in split] for split in splits] == [["0", "2"], ["1", "3"]]


def test_labels_go_by_name_and_an_unseen_name_is_an_object(tmp_path):
    write_labels(tmp_path / "a.mat", [[0, 1], [2, 3]], ["Rivers", "gargoyle", "car", "not in view"])
    labels, unknown = read_labels(tmp_path / "a.mat", GENERALIZED)
    assert labels.tolist() == [[VOID, 0], [1, 1]] and unknown == {"gargoyle"}
    assert DETAILED[read_labels(tmp_path / "a.mat", DETAILED)[0][0, 1]] == "water"


def test_a_single_name_is_read(tmp_path):
    write_labels(tmp_path / "a.mat", [[0, 1], [1, 1]], ["sky"])
    assert read_labels(tmp_path / "a.mat", DETAILED)[0].tolist() == [[VOID, 0], [0, 0]]


def test_a_grey_image_of_another_size_is_brought_to_its_labels(tmp_path):
    example = find_examples(make_scenes(tmp_path, 2, 1))[1][0]
    Image.new("L", (200, 150), 90).save(example.image)
    image, labels = read_example(example, DETAILED)
    assert image.shape == (*labels.shape, 3) and np.all(image == 90)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda root: (root / "TestSet1.txt").unlink(), "must hold LM"),
        (lambda root: (root / "TestSet1.txt").write_text("coast\\9.jpg"), "coast/9.jpg"),
        (lambda root: (root / "TestSet1.txt").write_text(""), "must name some"),
        (lambda root: (root / "LabelsSemantic/coast/1.mat").unlink(), "1.jpg has no labels"),
        (lambda root: (root / "LabelsSemantic/coast/1.mat").write_text("text"), "1.mat is not a MATLAB"),
        (lambda root: write_labels(root / "LabelsSemantic/coast/1.mat", [[4, 4], [4, 4]]), "a name for each"),
        (lambda root: (root / "Images/coast/1.jpg").write_text("text"), "1.jpg cannot be read"),
    ],
)
def test_damage_is_named(tmp_path, damage, message):
    damage(make_scenes(tmp_path, 2, 1))
    with pytest.raises(CoparseError, match=message):
        read_example(find_examples(tmp_path)[0][0], DETAILED)


def test_the_table_knows_every_name_in_the_real_set(real_data):
    train, held_out = find_examples(real_data("lmsun"))
    shares, unknown = survey(train + held_out, DETAILED)
    assert unknown == set() and shares.min() > 0
