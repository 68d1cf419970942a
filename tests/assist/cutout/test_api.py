from pathlib import Path
from unittest.mock import patch

import cv2
import numpy as np
import pytest
import torch
from PIL import Image
from PIL.PngImagePlugin import PngInfo
from scipy import ndimage
from skimage.measure import euler_number

import coparse
from benchmarks.cutout import dab, f_measure, load
from coparse.assist.cutout import features
from coparse.assist.cutout.outline import _euler, approach
from coparse.assist.cutout.topology import Topology
from coparse.describe.networks import Networks
from coparse.errors import CoparseError
from tests.farm import command, parse
from tests.tiny import TINY

SIZE = (120, 160)
ARGUMENTS = ("cutout", "image=a (1).png", "strokes=strokes.png")


def discs(*circles):
    """Each is (x, y, radius, value)."""
    plane = np.zeros(SIZE, np.uint8)
    for x, y, radius, value in circles:
        cv2.circle(plane, (x, y), radius, value, cv2.FILLED)
    return plane


def photograph(shape):
    noise = np.random.default_rng(0).integers(-6, 7, (*SIZE, 3))
    return (np.array([(60, 140, 70), (220, 60, 40)])[shape] + noise).astype(np.uint8)


def iou(mask, shape):
    return (mask & (shape > 0)).sum() / (mask | (shape > 0)).sum()


LEFT, RING = discs((45, 60, 25, 1)), discs((80, 60, 45, 1), (80, 60, 18, 0))
PAIR = LEFT | discs((120, 60, 22, 1))
ON_LEFT = discs((45, 60, 4, 1), (10, 10, 4, 2))
ON_BOTH = ON_LEFT | discs((120, 60, 4, 1))


@pytest.fixture
def tiny():
    networks = Networks(TINY, None, torch.device("cpu"), torch.float32)
    with patch.object(features, "load_networks", return_value=networks) as loader:
        yield loader


@pytest.fixture
def files(here, tiny):
    Image.fromarray(photograph(LEFT)).save("a (1).png")
    Image.fromarray(ON_LEFT).save("strokes.png")


def test_only_the_marked_one_of_two_alike_is_cut_out(tiny):
    result = coparse.cutout(photograph(PAIR), ON_LEFT)
    assert iou(result.mask, LEFT) > 0.97
    assert result.optimal


def test_background_strokes_are_not_needed(tiny):
    assert iou(coparse.cutout(photograph(LEFT), ON_LEFT == 1).mask, LEFT) > 0.97


@pytest.mark.parametrize(("options", "count"), [({}, 1), ({"pieces": 2}, 2), ({"euler": 2}, 2)])
def test_two_objects_are_one_piece_unless_more_are_allowed(tiny, options, count):
    mask = coparse.cutout(photograph(PAIR), ON_BOTH, seconds=0.5, **options).mask
    assert ndimage.label(mask)[1] == count
    assert iou(mask, PAIR) > 0.9


@pytest.mark.parametrize(("euler", "shape"), [(None, RING), (0, RING), (1, discs((80, 60, 45, 1)))])
def test_euler_decides_whether_a_ring_keeps_its_hole(tiny, euler, shape):
    mask = coparse.cutout(photograph(RING), discs((48, 60, 4, 1), (10, 10, 4, 2)), euler=euler, seconds=0.5).mask
    assert euler_number(mask, connectivity=2) == euler_number(shape, connectivity=2)
    assert iou(mask, RING) > 0.8


def test_added_strokes_are_obeyed_with_no_new_network_pass(tiny):
    first = coparse.cutout(photograph(LEFT), ON_LEFT, seconds=0.5)
    more = discs((49, 60, 3, 2), (74, 60, 3, 1))  # one over the earlier stroke, one against the picture
    tiny.reset_mock()
    second = first.add(more)
    tiny.assert_not_called()
    assert second.mask[second.strokes == 1].all()
    assert not second.mask[more == 2].any()
    assert first.mask[60, 49]
    assert ndimage.label(second.mask)[1] == 1


def test_a_small_object_is_cut_from_a_close_up_that_later_strokes_may_leave(tiny):
    small, far = discs((30, 30, 12, 1)), discs((130, 95, 12, 1))
    first = coparse.cutout(photograph(small | far), discs((30, 30, 3, 1), (80, 60, 4, 2)), pieces=2, seconds=0.5)
    assert first.views.close.source.size < first.views.whole.source.size / 2
    assert iou(first.mask, small) > 0.9
    assert iou(first.add(discs((130, 95, 3, 1))).mask, small | far) > 0.9


def test_a_bridge_may_leave_the_close_up(tiny):
    strokes = discs((25, 30, 2, 1), (36, 30, 2, 1))
    strokes[:100, 30:32] = 2
    result = coparse.cutout(photograph(discs((30, 30, 12, 1))), strokes, seconds=0)
    assert result.views.close and result.views.box[0].stop < 100
    assert ndimage.label(result.mask)[1] == 1 and result.mask[strokes == 1].all()


def test_a_wall_is_refused_but_a_narrow_gap_in_it_is_found(tiny):
    strokes = ON_BOTH.copy()
    strokes[:, 84:87] = 2
    with pytest.raises(CoparseError, match=r"cannot be satisfied with pieces=1.*give pieces=2"):
        coparse.cutout(photograph(PAIR), strokes)
    strokes[60:62, 84:87] = 0
    mask = coparse.cutout(photograph(PAIR), strokes, seconds=0).mask
    assert ndimage.label(mask)[1] == 1
    assert not mask[strokes == 2].any()


def test_refining_keeps_a_bridge_and_takes_the_other_changes():
    start, seeds = PAIR > 0, ON_BOTH == 1
    start[58:62, 45:120] = start[30:40, 44:46] = True
    expected = PAIR > 0
    expected[58:62, 45:120] = True
    assert np.array_equal(approach(start, PAIR > 0, seeds, Topology(1, None)), expected)


@pytest.mark.parametrize("seed", range(20))
def test_contours_give_the_euler_number(seed):
    mask = np.random.default_rng(seed).random((15, 20)) < 0.3 + seed / 35
    assert _euler(mask) == euler_number(mask, connectivity=2)


@pytest.mark.parametrize("size", [(8, 8), (9, 400), (1200, 1600)])
def test_the_mask_has_the_picture_s_size(tiny, size):
    picture, strokes = np.zeros((*size, 3), np.uint8), np.zeros(size, np.uint8)
    picture[:, : size[1] // 2] = 220, 60, 40
    strokes[size[0] // 2, size[1] // 4], strokes[size[0] // 2, -2] = 1, 2
    assert iou(coparse.cutout(picture, strokes).mask, picture[..., 0]) > 0.95


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"strokes": ON_LEFT & 2}, "no stroke marks the object"),
        ({"image": np.zeros(SIZE)}, "float64"),
        ({"image": "absent.jpg"}, "no such file"),
        ({"pieces": 0}, "too few"),
        ({"pieces": 1, "euler": 2}, "pieces minus holes"),
        ({"euler": "two"}, "whole number"),
        ({"seconds": -1}, "seconds=-1"),
        ({"out": "mask.jpg"}, "PNG"),
    ],
)
def test_faults_are_found_before_the_network_loads(tiny, options, cause):
    with pytest.raises(CoparseError, match=cause):
        coparse.cutout(**{"image": photograph(LEFT), "strokes": ON_LEFT} | options)
    tiny.assert_not_called()


def test_the_command_writes_a_mask_and_a_preview_and_may_be_given_again(files):
    assert command(*ARGUMENTS, "out=new/mask.png") == 0
    assert command(*ARGUMENTS, "out=new/mask.png", "euler=1") == 0
    assert sorted(path.name for path in Path("new").iterdir()) == ["mask.png", "mask.preview.jpg"]
    assert iou(np.array(Image.open("new/mask.png")) == 255, LEFT) > 0.97
    assert "Give image=, strokes= and out=" in command(*ARGUMENTS)


def test_nothing_of_the_user_s_is_overwritten(files, here):
    result = coparse.cutout("a (1).png", "strokes.png", "retouched.png")
    with Image.open("retouched.png") as mask:
        notes = PngInfo()
        notes.add_text("Comment", mask.info["Comment"])
        mask.rotate(90).save("retouched.png", pnginfo=notes)
    Path("notes.png").write_text("mine")
    Image.new("RGB", (9, 9)).save("other.preview.jpg")
    result.save("mask.png")
    before = {path: path.read_bytes() for path in here.iterdir()}
    for out in ("a (1).png", "strokes.png", "retouched.png", "notes.png", "other.png"):
        assert "another out=" in command(*ARGUMENTS, f"out={out}")
    assert "is an input" in command("cutout", "image=a (1).png", "strokes=mask.png", "out=mask.png")
    assert {path: path.read_bytes() for path in here.iterdir()} == before


@pytest.mark.parametrize(("tags", "white"), [(["ball"], "ball"), (["a", "b"], "a"), (["a", "b"], "b")])
def test_the_mask_is_a_hint_for_the_main_job(files, tags, white):
    mask = coparse.cutout("a (1).png", "strokes.png", "hints/a (1).png").mask
    if len(tags) > 1:
        Path("hints.csv").write_text(f"video,tags\na (1),{white}\n")
    run = parse("a (1).png", tags, hints="hints", complete=len(tags) > 1)
    assert (run.masks["a (1)"][0][mask] == run.labels.index(white)).all()


def test_the_robot_dabs_inside_the_largest_error():
    strokes = dab(np.zeros(SIZE, np.uint8), discs((120, 60, 10, 1)) > 0, 255 * LEFT)
    assert np.array_equal(strokes, discs((45, 60, 8, 1)))


def test_real_pictures_with_real_weights(real_data):
    cases = list(load(real_data("scribbles")))[::10]
    scores = [f_measure(coparse.cutout(picture, strokes).mask, truth) for picture, strokes, truth in cases]
    assert np.mean(scores) > 0.87
