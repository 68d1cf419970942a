import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from sklearn.metrics import average_precision_score, jaccard_score, recall_score

from coparse.annotations.legend import Label, Legend
from coparse.media.images import resize_nearest
from coparse.results.tally import Tally

LEGEND = Legend.from_names(["a", "b", "c"])


def row(*values):
    return np.array([values], np.uint8)


def test_worked_by_hand():
    tally = Tally(("unlabelled", "B", "absent", "a"), LEGEND)
    tally.add(row(1, 1, 1, 0, 2, 1, 3, 3, 0, 1), row(3, 3, 3, 3, 1, 1, 1, 1, 255, 255))
    result = tally.result()
    assert result["classes"] == {
        "B": {"pixels": 4, "accuracy": 25, "IoU": 25, "AP": None},
        "a": {"pixels": 4, "accuracy": 75, "IoU": 60, "AP": None},
    }
    assert [result[key] for key in ("aveAcc", "mIoU", "pixelAcc", "aveAccWithVoid")] == [50, 42.5, 50, 50]
    assert [result[key] for key in ("mAP", "VC8", "VC16")] == [None] * 3
    assert result["confusion"] == {
        "truth": ["B", "a"],
        "predicted": ["b", "a", "c", "unlabelled"],
        "pixels": [[1, 1, 2, 0], [0, 3, 0, 1]],
    }


def test_classes_match_by_alias_and_one_without_a_label_scores_nothing():
    tally = Tally(("unlabelled", "sea", "dog"), Legend({4: Label("water", aliases=("sea",))}))
    tally.add(row(4, 0, 0, 0), row(1, 2, 2, 2), np.array([[[0], [0], [0], [0]]], np.uint8), [4])
    result = tally.result()
    assert (result["aveAcc"], result["pixelAcc"], result["classes"]["dog"]["AP"]) == (50, 25, 75)


def test_unlabelled_truth_is_no_class_but_counts_against_labels():
    tally = Tally(LEGEND.names, LEGEND)
    tally.add(row(1, 1, 0, 0), row(1, 0, 0, 0))
    result = tally.result()
    assert (result["mIoU"], result["aveAcc"], result["pixelAcc"], list(result["classes"])) == (50, 100, 100, ["a"])


def test_average_precision_worked_by_hand():
    tally = Tally(LEGEND.names, LEGEND)
    tally.add(row(1, 1, 1, 1, 1), row(255, 1, 2, 1, 2), row(255, 200, 150, 100, 50)[..., None], [1])
    assert tally.result()["classes"]["a"]["AP"] == pytest.approx(100 * (1 + 2 / 3) / 2)


def test_consistency_worked_by_hand():
    """Nine frames hold two windows. The pixels: steady but wrong, changed at the last frame, void, moving truth."""
    tally = Tally(LEGEND.names, LEGEND)
    for frame in range(9):
        tally.add(row(2, 1 + (frame == 8), 1, 1), row(1, 1, 255, 1 + frame % 2))
    tally.cut()
    tally.add(row(3, 3, 3, 3), row(1, 1, 1, 1))
    assert (tally.result()["VC8"], tally.result()["VC16"]) == (75, None)


def test_only_void_gives_no_nan():
    tally = Tally(LEGEND.names, LEGEND)
    tally.add(row(1), row(255), row(9)[..., None], [1])
    assert json.loads(json.dumps(tally.result(), allow_nan=False))["mIoU"] is None


def enlarged(plane, shape):
    return np.array(Image.fromarray(plane).resize(shape[::-1], Image.Resampling.NEAREST))


@given(st.integers(0, 1000), st.tuples(st.integers(1, 30), st.integers(1, 30)))
def test_a_class_is_ranked_on_the_frames_that_lack_it_too(seed, size):
    random = np.random.default_rng(seed)
    truths = [random.choice(np.array(values, np.uint8), (9, 11)) for values in ([1, 2], [0, 2, 255])]
    scores = random.integers(0, 256, (2, *size, 1), np.uint8)
    tally = Tally(LEGEND.names, LEGEND)
    for truth, planes in zip(truths, scores, strict=True):
        tally.add(row(0), truth, planes, [1])
    true, ranked = np.stack(truths), np.stack([resize_nearest(planes[..., 0], (9, 11)) for planes in scores])
    expected = average_precision_score(true[true != 255] == 1, ranked[true != 255])
    assert tally.result()["classes"]["a"]["AP"] == pytest.approx(100 * expected)


@given(st.integers(0, 1000))
def test_against_plain_versions(seed):
    random = np.random.default_rng(seed)

    def drifting(values, shape):
        frames = random.choice(np.array(values, np.uint8), (20, *shape))
        for index in range(1, 20):
            frames[index] = np.where(random.random(shape) < 0.05, frames[index], frames[index - 1])
        return frames

    truths, masks = drifting([1, 2, 3, 255], (9, 11)), drifting([0, 1, 2, 3], (5, 7))
    scores = random.integers(0, 256, (20, 3, 5, 3), np.uint8)
    tally = Tally(LEGEND.names, LEGEND)
    for frame in zip(masks, truths, scores, strict=True):
        tally.add(*frame, (0, 1, 3))
    result = tally.result()

    masks, known = np.stack([enlarged(mask, (9, 11)) for mask in masks]), truths != 255
    pair = truths[known], masks[known]
    assert result["aveAcc"] == pytest.approx(100 * recall_score(*pair, labels=[1, 2, 3], average="macro"))
    assert result["mIoU"] == pytest.approx(100 * jaccard_score(*pair, labels=[1, 2, 3], average="macro"))
    ranked = [np.stack([enlarged(frame[..., i], (9, 11)) for frame in scores])[known] for i in (1, 2)]
    ranked.insert(1, np.zeros(known.sum()))
    precisions = [average_precision_score(pair[0] == label, ranked[label - 1]) for label in (1, 2, 3)]
    assert result["mAP"] == pytest.approx(100 * np.mean(precisions))
    for size in (8, 16):
        windows = [slice(start, start + size) for start in range(21 - size)]
        true = np.stack([(truths[w] == truths[w][0]).all(axis=0) & known[w][0] for w in windows])
        same = np.stack([(masks[w] == masks[w][0]).all(axis=0) for w in windows])
        assert result[f"VC{size}"] == pytest.approx(100 * same[true].mean())
