"""This object, on made-up clips with a stand-in for SAM."""

from dataclasses import replace

import numpy as np
import pytest

import coparse.describe.spans
from coparse.annotations.hints import Hint
from coparse.annotations.legend import Legend
from coparse.datasets.own import gather
from coparse.pipeline.stages import Pipeline
from coparse.settings import load_settings
from tests.farm import OPTIONS, parse
from tests.objects.stand_ins import CLASSES, STRANGE, install, iou, scene

RED = CLASSES["ball"]
LEGEND, BALL, BELLA = Legend.from_names(["ball", "bella"]), 1, 2
PIXELS, TRUTH = scene(8, (RED, 12, lambda at: (25 + 3 * at, 25)), (RED, 12, lambda at: (130 - 3 * at, 68)))


@pytest.fixture
def sam(here, monkeypatch):
    return install(monkeypatch)


def click(truth, frame, number, label, group=None):
    area = np.zeros(truth.shape[1:], bool)
    area[tuple(np.argwhere(truth[frame] == number).mean(axis=0).astype(int))] = True
    return Hint.from_array(frame, label, area, group=group)


def box(truth, frame, number, label, group=None):
    area = truth[frame] == number
    return Hint.from_array(frame, label, np.outer(area.any(axis=1), area.any(axis=0)), True, group=group)


def run(pixels, *hints):
    found = parse({"clip": pixels}, ["ball"], labels=LEGEND, hints={"clip": hints}, complete=False, objects={})
    return np.stack(list(found.masks["clip"])), np.stack(list(found.instances["clip"]))


def id_on(ids, area):
    return np.bincount(ids[area]).argmax()


@pytest.mark.parametrize("draw", [click, box])
def test_a_name_stays_on_its_object_both_ways_and_the_look_alike_keeps_its_id(sam, draw):
    before, (masks, ids) = run(PIXELS)[1], run(PIXELS, draw(TRUTH, 4, 1, BELLA))
    assert iou(masks == BELLA, TRUTH == 1) > 0.8 and iou(masks == BALL, TRUTH == 2) > 0.8
    assert [id_on(ids, each == TRUTH) for each in (1, 2)] == [id_on(before, each == TRUTH) for each in (1, 2)]


def test_a_box_on_one_of_two_leaves_the_other_on_that_frame(sam):
    masks, ids = run(PIXELS, box(TRUTH, 4, 1, BALL))
    assert iou(masks[4] == BALL, TRUTH[4] > 0) > 0.8 and len(np.unique(ids)) == 3


def test_a_missed_object_is_followed_across_spans_and_only_once(sam, monkeypatch):
    monkeypatch.setattr(coparse.describe.spans, "SPAN", 4)
    pixels, truth = scene(10, (STRANGE, 7, lambda at: (20 + 3 * at, 10)), (STRANGE, 7, lambda at: (140, 86)))
    masks, ids = run(pixels, first := click(truth, 5, 1, BELLA))
    assert min(iou(mask == BELLA, true == 1) for mask, true in zip(masks, truth, strict=True)) > 0.7
    assert len(np.unique(ids[masks == BELLA])) == 1
    views = sam.views
    assert np.array_equal(run(pixels, first)[0], masks) and sam.views == views
    masks, ids = run(pixels, first, click(truth, 5, 2, BELLA))
    assert iou(masks == BELLA, truth > 0) > 0.7 and id_on(ids, truth == 1) != id_on(ids, truth == 2)


def test_one_group_merges_two_tracks(sam):
    ids = run(PIXELS, click(TRUTH, 1, 1, BALL, 7), click(TRUTH, 6, 2, BALL, 7))[1]
    assert len(np.unique(ids)) == 2 and iou(ids > 0, TRUTH > 0) > 0.8


def test_two_groups_split_a_track_at_the_later(sam):
    ids = run(PIXELS, click(TRUTH, 1, 1, BALL, 7), click(TRUTH, 5, 1, BALL, 8))[1]
    numbers = [id_on(frame, true == 1) for frame, true in zip(ids, TRUTH, strict=True)]
    assert (
        numbers == [numbers[0]] * 5 + [numbers[5]] * 3 and len({0, numbers[0], numbers[5], id_on(ids, TRUTH == 2)}) == 4
    )


def test_a_group_with_no_label_deletes_its_object_alone(sam):
    masks, ids = run(PIXELS, click(TRUTH, 3, 1, 0, 7))
    assert not ids[TRUTH == 1].any() and iou(masks == BALL, TRUTH == 2) > 0.8


def test_further_clicks_add_and_take_away(sam):
    pixels, truth = scene(1, (RED, 14, lambda at: (60, 48)), (STRANGE, 10, lambda at: (82, 48)))
    both = click(truth, 0, 1, BALL, 7), click(truth, 0, 2, BALL, 7)
    ids = run(pixels, *both)[1]
    assert iou(ids == id_on(ids, truth == 1), truth > 0) > 0.8
    corner = np.zeros(truth.shape[1:], bool)
    corner[:42, :70] = True
    masks, ids = run(pixels, *both, Hint.from_array(0, 0, corner, group=7))
    assert not masks[0, corner].any() and iou(ids > 0, (truth > 0) & ~corner) > 0.8


def test_a_sketch_mends_its_frame_with_no_new_view(sam):
    pixels, truth = scene(6, (STRANGE, 7, lambda at: (20 + 3 * at, 10)))
    collection = gather({"clip": pixels}, ["ball"])
    pipeline, (video,) = (
        Pipeline(collection, load_settings(**OPTIONS | {"objects": {}}, cache="cache")),
        collection.videos,
    )
    pipeline.describer.describe(video, lambda _: None)
    learned = pipeline.labeller.learn([pipeline.bag(video)], pipeline.task).tensors
    pipeline.warm_up(video, learned, 2)
    views, pipeline.collection = sam.views, replace(collection, hints={"clip": (click(truth, 2, 1, BALL),)})
    assert iou(pipeline.sketch(video, learned, 2).instances > 0, truth[2] > 0) > 0.7 and sam.views == views
    whole = run(pixels, *pipeline.collection.hints["clip"])[0]
    assert np.array_equal([each.mask for each in pipeline.paint(video, pipeline.learn_hints(learned, [video]))], whole)
