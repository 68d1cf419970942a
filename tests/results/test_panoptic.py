import numpy as np
import pytest

from coparse.annotations.common import COMMON
from coparse.api import evaluate
from coparse.errors import CoparseError
from coparse.results.panoptic import InstanceTally, instance_scores
from tests.clips import write_frames
from tests.results.runs import run_of

MASKS, IDS = np.array([[[1, 1, 1, 1, 2, 2]]] * 2, np.uint8), np.array([[[1, 1, 2, 2, 0, 0]]] * 2, np.uint8)


def scores(*frames):
    """Each frame is the truth's and the run's row of pixels. "a" and "b" are objects of class 1, and "x" of class 2.

    "1" is class 1 with no id, "." is nothing and "#" is void.
    """
    classes = {"a": 1, "b": 1, "c": 1, "1": 1, "x": 2, ".": 0, "#": 255}

    def pictures(row):
        ids = [ord(pixel) * pixel.isalpha() for pixel in row]
        return np.array([[classes[pixel] for pixel in row]], np.uint8), np.array([ids], np.uint16)

    tally = InstanceTally([None, 1, 2])
    for true, found in frames:
        tally.add(*pictures(found), *pictures(true))
    result = instance_scores([tally], ["unlabelled", "one", "two"])
    return pytest.approx([result[key] for key in ("PQ", "exactCounts", "trackJ")])


def test_worked_by_hand():
    assert scores(("aaaabb..xx", "ccc...bbxx")) == [100 * (0.75 / 2 + 1) / 2, 100, 100 * (0.75 + 0 + 1) / 3]
    assert scores(("aabb", "aaaa")) == [0, 0, 25]
    assert scores(("aa", "xx")) == [0, 0, 100]


def test_void_and_crowds_are_not_held_against_the_quality():
    assert scores(("aa###111", "aaabbcc.")) == [100, 0, 100]


def test_a_track_loses_by_swapping_ids_and_by_outstaying_its_object():
    assert scores(("aabb", "aabb"), ("aabb", "bbaa")) == [100, 100, 50]
    assert scores(("aa", "bb"), ("..", "bb"), ("..", "..")) == [100 / 1.5, 100, 50]


@pytest.mark.parametrize("folder", ["instances", "truth/instances"])
def test_instances_lie_beside_the_truth_or_in_it(tmp_path, folder, capsys):
    run = run_of(tmp_path / "run", {"a": (MASKS, IDS.clip(0, 1))})
    write_frames(tmp_path / "truth/a", MASKS)
    assert "PQ" not in evaluate(run, tmp_path / "truth")
    write_frames(tmp_path / folder / "a", np.where(IDS, IDS, 255).astype(np.uint8))
    metrics = evaluate(run, tmp_path / "truth")
    assert [metrics[key] for key in ("mIoU", "PQ", "exactCounts", "trackJ")] == [100, 0, 0, 25]
    assert not capsys.readouterr().err
    assert "PQ" not in evaluate(run_of(tmp_path / "run", {"a": (MASKS, None)}), tmp_path / "truth")


def test_a_run_is_truth_for_another_but_lends_no_instances_to_a_folder_in_it(tmp_path):
    run, other = (run_of(tmp_path / str(first), {"a": (MASKS, IDS.astype(int) * first)}) for first in (1, 255))
    for truth in (other, other.path / "masks"):
        assert evaluate(run, truth)["PQByClass"] == {"ball": 100}
    write_frames(run.path / "truth/a", MASKS)
    assert "PQ" not in evaluate(run, run.path / "truth")


def test_truth_is_never_read_in_the_ids_of_the_common_words(tmp_path):
    run = run_of(tmp_path / "run", {"a": (np.full_like(MASKS, COMMON.id_of("dog")), None)}, COMMON)
    write_frames(tmp_path / "truth/a", np.ones_like(MASKS))
    with pytest.raises(CoparseError, match=r"what its ids mean.*labels\.csv"):
        evaluate(run, tmp_path / "truth")
    (tmp_path / "labels.csv").write_text("id,name\n1,dog\n")
    assert evaluate(run, tmp_path / "truth")["classes"]["dog"]["IoU"] == 100
