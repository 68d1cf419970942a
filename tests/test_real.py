"""The real weights, on real pictures."""

import numpy as np
import pytest
from PIL import Image
from skimage import data

import coparse


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


def test_free_text_finds_its_thing_and_a_false_tag_or_a_black_frame_gets_nothing(cache):
    photograph = data.stereo_motorcycle()[0]
    clip = np.stack([photograph, 0 * photograph])
    run = coparse.parse({"shop": clip}, ["red motorcycle", "giraffe"], cache=cache, quality="fast")
    lit, black = run.masks["shop"]
    assert run.labels[lit[300, 400]] == "red motorcycle"  # its engine
    assert lit[480, 40] == lit[30, 30] == 0  # the floor, and the wall
    assert 0.15 < (lit > 0).mean() < 0.4
    assert not black.any()
    assert [(flag.label, flag.reason) for flag in run.flags] == [("giraffe", "no pixels")]


def test_a_boat_is_tight_and_the_plain_sky_over_it_is_found(real_data, cache):
    root = real_data("outdoors")
    run = coparse.parse(root / "videos" / "boat.mp4", ["boat", "water", "sky", "hill"], end=0.3, cache=cache)
    mask, truth = run.masks["boat"][3], np.array(Image.open(root / "objects/boat/000003.png").convert("L")) > 0
    boat = mask == run.labels.index("boat")
    assert (boat & truth).sum() / (boat | truth).sum() > 0.5
    assert [run.labels[mask[row, 600]] for row in (20, 140, 420)] == ["sky", "hill", "water"]


def test_suny24_scores_well_and_lambda_and_n_each_change_the_masks(real_data, cache):
    real_data("suny24")
    options = {"dataset": "suny24", "end": 0.04, "cache": cache, "report": False, "quality": "fast"}
    usual, *others = (coparse.parse(**options, select=select) for select in ({}, {"lam": 4}, {"n": 3}))
    assert usual.metrics["mIoU"] > 45
    for other in others:
        assert any((usual.masks[name][0] != other.masks[name][0]).any() for name in usual.videos)
