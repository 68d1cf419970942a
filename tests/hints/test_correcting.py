"""Hints, from end to end. Every video has the same tags, so only the hints can tell them apart."""

from pathlib import Path

import numpy as np
import pytest

import coparse
from coparse.annotations.hints import Hint
from tests.farm import LABELS, film, masks, parse, stored

PIXELS, IDS = film(("sky", "sand", "ball"), frames=6)
VIDEOS, NAMES = {"one": PIXELS, "two": PIXELS[:, :, ::-1].copy()}, ["ball", "sand", "sky"]
BALL = LABELS.index("ball") == IDS


def stroke(label, row, frame=0):
    area = np.zeros(IDS.shape[1:], bool)
    area[row, 14:24] = True
    return Hint.from_array(frame, label, area)


def iou(found, true):
    return (found & true).sum() / (found | true).sum()


def ball(run, video, label=1):
    found = np.stack(list(run.masks[video])) == label
    return found[..., ::-1] if video == "two" else found


@pytest.mark.parametrize("method", ["coparse", "max_margin"])
def test_strokes_on_one_frame_label_every_video(here, method):
    run = parse(VIDEOS, NAMES, hints={"one": [stroke(1, 20), stroke(2, 44), stroke(3, 3)]}, method=method)
    assert iou(ball(run, "one"), BALL) > 0.85 and iou(ball(run, "two"), BALL) > 0.85
    assert iou(ball(parse({"two": VIDEOS["two"]}, None, model=run), "two"), BALL) > 0.85


@pytest.mark.parametrize("options", [{}, {"method": "latent_crf"}, {"paint": {"refine": False}}, {"complete": False}])
def test_hints_are_obeyed_to_the_pixel_against_the_picture(here, options):
    point, box = np.zeros((2, *IDS.shape[1:]), bool)
    point[1, 61], box[38:45, 40:51] = True, True
    hints = [stroke(3, 20, 2), Hint.from_array(2, 2, point), Hint.from_array(2, 1, box, box=True)]
    mask = parse(VIDEOS, NAMES, hints={"one": hints}, **options).masks["one"][2]
    assert (mask[20, 14:24] == 3).all() and mask[1, 61] == 2
    assert (mask[box] == 1).any() and not (mask[~box] == 1).any()


def test_a_box_teaches_its_thing(here):
    run = parse(VIDEOS, ["x1"], hints={"one": [Hint.from_array(3, 1, BALL[3], box=True)]}, complete=False)
    assert iou(ball(parse(VIDEOS, ["x1"], complete=False), "two"), BALL) < 0.2
    assert iou(ball(run, "one"), BALL) > 0.8 and iou(ball(run, "two"), BALL) > 0.8


def test_background_removes_a_false_label_with_no_network_pass(here):
    """The tags cannot tell the ball from the sky, as no video has one without the other."""
    options = {"complete": False, "backbone": {"_target_": "tests.farm.Counting"}}
    videos, tags = VIDEOS | {"bare": film(("grass", "sand"))[0]}, {"one": ["x1"], "two": ["x1"], "bare": "-"}
    before = parse(videos, tags, **options)
    seen, cached = Path("images.log").read_text(), stored()
    after = parse(videos, tags, hints={"one": [stroke(0, 20), stroke(1, 3)]}, **options)
    for video in VIDEOS:
        assert ball(before, video)[BALL].mean() > 0.8 > 0.1 > ball(after, video)[BALL].mean()
        assert ball(after, video)[LABELS.index("sky") == IDS].mean() > 0.9
    assert Path("images.log").read_text() == seen and stored() == cached


def test_a_cvat_export_comes_back_as_it_was(farm, reference):
    coparse.export(reference, "cvat", "checked.zip")
    assert masks(parse(hints="checked.zip")) == masks(reference)
