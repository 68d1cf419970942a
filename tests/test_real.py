"""The real weights, on real pictures. Where a change gains more than two points, raise the figure here."""

import csv
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from skimage import data

import coparse


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


def test_the_defaults_give_each_tag_its_share_of_scikit_image_s_photographs(cache):
    pictures = {"astronaut": data.astronaut(), "cat": data.chelsea(), "coffee": data.coffee(), "rocket": data.rocket()}
    tags = {"astronaut": ["person"], "cat": ["cat"], "coffee": ["cup", "table"], "rocket": ["sky"]}
    run = coparse.parse(pictures, tags, cache=cache, report=False)
    shares = {tag: 100 * (run.masks[name][0] == run.labels.index(tag)).mean() for name in tags for tag in tags[name]}
    steady = {"person": 40.9, "cup": 16.2, "table": 48.5, "sky": 67.1}
    assert {tag: shares[tag] for tag in steady} == pytest.approx(steady, abs=2)
    assert 75 < shares["cat"] < 89  # bf16 gives 77, and fp32 87
    points = [
        ("astronaut", 120, 225),
        ("cat", 150, 220),
        ("coffee", 50, 290),
        ("coffee", 350, 560),
        ("rocket", 60, 260),
    ]
    assert [run.labels[run.masks[name][0][y, x]] for name, y, x in points] == list(shares)

    untagged = coparse.parse(pictures, labels=["person", "cat", "cup", "horse", "bus"], cache=cache, report=False)
    assert untagged.tags == {"astronaut": ["person"], "cat": ["cat"], "coffee": ["cup"], "rocket": []}
    assert untagged.counts["coffee"] == {"cup": (1, 1)} and not untagged.flags


def test_the_defaults_keep_their_score_on_voc_pictures(real_data, cache):
    root = real_data("voc")
    with (root / "tags.csv").open() as table:
        tags = {Path(row["video"]).stem: row["tags"] for row in list(csv.DictReader(table))[::30]}
    pictures = {name: root / "images" / f"{name}.jpg" for name in tags}
    run = coparse.parse(pictures, tags, labels=root / "labels.csv", truth=root / "truth", cache=cache, report=False)
    assert run.metrics["mIoU"] == pytest.approx(80.4, abs=2)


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


def test_a_german_word_that_is_also_english_is_read_as_german(real_data, cache):
    run = coparse.parse(real_data("outdoors") / "videos/boat.mp4", ["Boot", "Wasser", "Himmel"], end=0.3, cache=cache)
    assert run.counts["boat"]["Boot"].objects and 0.05 < (run.masks["boat"][3] == run.labels.index("Boot")).mean() < 0.2


def test_suny24_scores_well_and_lambda_and_n_each_change_the_masks(real_data, cache):
    real_data("suny24")
    options = {"dataset": "suny24", "end": 0.04, "cache": cache, "report": False, "quality": "fast"}
    usual, *others = (coparse.parse(**options, select=select) for select in ({}, {"lam": 4}, {"n": 3}))
    assert usual.metrics["mIoU"] > 45
    for other in others:
        assert any((usual.masks[name][0] != other.masks[name][0]).any() for name in usual.videos)
