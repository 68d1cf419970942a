"""Whole runs with objects, on made-up clips."""

import numpy as np
import pytest

from coparse import Hint
from coparse.objects.masks import window_round
from coparse.objects.segmenter import Segmenter
from coparse.objects.tracking import Tracker
from tests.farm import parse
from tests.objects.stand_ins import CLASSES, STRANGE, install, iou, scene

RED, YELLOW = CLASSES.values()


@pytest.fixture
def sam(here, monkeypatch):
    return install(monkeypatch)


def run(pixels, tags=("ball",), **options):
    found = parse({"clip": pixels}, tags and list(tags), **{"complete": False, "objects": {"proposals": 3}} | options)
    return found, np.stack(list(found.instances["clip"]))


def assert_followed(ids, truth, least=0.8):
    """Each true object has one id of its own, all through."""
    taken = [np.bincount(ids[truth == number]).argmax() for number in np.unique(truth)[1:]]
    assert sorted(taken) == np.unique(ids)[1:].tolist()
    assert (
        min(iou(ids == mine, truth == number) for mine, number in zip(taken, np.unique(truth)[1:], strict=True)) > least
    )


def test_look_alikes_are_followed_apart_and_counted_and_an_untagged_thing_stays_unlabelled(sam):
    balls = (RED, 10, lambda at: (20 + 4 * at, 25)), (RED, 10, lambda at: (140 - 4 * at, 70))
    pixels, truth = scene(16, *balls, (YELLOW, 9, lambda at: (20, 70)))
    found, ids = run(pixels)
    assert_followed(ids, truth * (truth < 3))
    assert iou(np.stack(list(found.masks["clip"])) > 0, np.isin(truth, (1, 2))) > 0.8
    assert (found.path / "counts.csv").read_text(encoding="utf-8-sig").splitlines()[1] == "clip,ball,2,2"


def test_an_object_that_arrives_late_and_passes_behind_a_post_keeps_one_id(sam):
    pixels, truth = scene(44, (RED, 9, lambda at: (4 * at - 30, 48)), post=slice(60, 88))
    ids = run(pixels)[1]
    assert_followed(ids, truth, 0.7)
    assert not ids[:4].any()


def test_an_id_lasts_from_span_to_span(sam):
    pixels, truth = scene(140, (RED, 12, lambda at: (20 + 0.8 * at, 48)))
    assert_followed(run(pixels, objects={})[1], truth)


def test_an_object_that_rests_is_not_described_meanwhile_and_a_hint_there_follows_it(sam):
    pixels, truth = scene(300, (RED, 12, lambda at: (20 + 4 * min(at, 6) + 4 * max(at - 290, 0), 48)))
    found, ids = run(pixels)
    assert_followed(ids, truth)
    assert sam.views < 12 and np.array_equal(ids[10], ids[280])
    hint = Hint.from_array(200, found.labels.index("ball") + 1, truth[200] > 0, box=True, group=1)
    renamed = run(pixels, ("ball", "box"), hints={"clip": [hint]})[0]
    assert iou(np.stack(list(renamed.masks["clip"])) == renamed.labels.index("box"), truth > 0) > 0.8


def test_a_track_does_not_swell_into_a_larger_thing_that_it_meets(sam):
    pixels, _ = scene(12, (RED, 5, lambda at: (20 + 5 * at, 48)), (RED, 30, lambda at: (90, 48)))
    segmenter = Segmenter(sam, 320)
    box = np.array([15, 43, 25, 53]) / (160, 96, 160, 96)
    first = segmenter.prompt(segmenter.view(pixels[0], window_round(box, (96, 160))), box)[0]
    masks = Tracker(pixels, segmenter, 0.01).follow(0, first, lambda *_: False)
    assert len(masks) > 4 and max(mask.area for mask in masks.values()) <= 4 * first.mask.area


def test_what_the_detector_does_not_know_is_proposed_all_the_same(sam):
    from coparse.datasets.own import gather
    from coparse.pipeline.stages import Pipeline
    from coparse.settings import load_settings
    from tests.farm import OPTIONS

    pixels, truth = scene(1, (STRANGE, 22, lambda at: (80, 48)))
    collection, options = (
        gather({"clip": pixels}, ["ball"]),
        {"objects": {}, "describe": {"patches": 240}, "cache": "cache"},
    )
    describer = Pipeline(collection, load_settings(**OPTIONS | options)).describer
    describer.describe(collection.videos[0], lambda _: None)
    (mask,) = next(describer.description(collection.videos[0]).spans()).tracks.at(0).values()
    assert iou(mask.cover(truth.shape[1:]) > 0.5, truth[0] > 0) > 0.9


def test_a_still_object_costs_one_view_and_other_tags_cost_none(sam):
    pixels, _ = scene(20, (RED, 10, lambda at: (40, 48)), (YELLOW, 10, lambda at: (120, 48)))
    balls = run(pixels)[1]
    assert sam.views == 2
    both = run(pixels, ("box", "ball"))[1]
    assert sam.views == 2
    assert len(np.unique(both)) == 3 and np.array_equal(both[balls > 0], balls[balls > 0])


def test_a_model_finds_its_objects_in_other_videos(sam):
    model = run(scene(4, (RED, 12, lambda at: (40 + at, 48)))[0])[0]
    pixels, truth = scene(4, (RED, 9, lambda at: (120, 30 + at)), (YELLOW, 12, lambda at: (30, 60)))
    assert_followed(run(pixels, None, model=model)[1], truth * (truth == 1))


@pytest.mark.parametrize("options", [{"method": "svm"}, {"paint": {"refine": False}}, {"objects": {"find": False}}])
def test_no_object_is_sought_where_none_would_be_used(sam, options):
    found = parse({"clip": scene(2, (RED, 12, lambda at: (40, 48)))[0]}, ["ball"], **{"objects": {}} | options)
    assert not sam.views and not (found.path / "instances").exists()
