import numpy as np
import pytest

from coparse.annotations.hints import Hint
from coparse.datasets.own import gather
from coparse.hints import constraints
from coparse.pipeline.stages import Pipeline
from coparse.settings import load_settings
from tests.farm import LABELS, OPTIONS, film

PIXELS, IDS = film(("sky", "sand", "ball"), frames=40)
BALL, SAND, SKY = 1, 2, 3


@pytest.fixture
def bag(here):
    def make(hints, size=60):
        collection = gather({"v": PIXELS}, {"v": ["ball", "sand", "sky"]}, hints={"v": hints})
        pipeline = Pipeline(collection, load_settings(**OPTIONS, cache="cache", method="max_margin"))
        pipeline.describer.describe(collection.videos[0], lambda _: None)
        return pipeline.bag(collection.videos[0], size)

    return make


def test_a_hint_adds_patches_and_leaves_the_sample_alone(bag):
    plain, boxed = bag([]), bag([Hint.from_array(5, BALL, IDS[5] == LABELS.index("ball"), box=True)])
    assert boxed.rows.features[boxed.sizes > 0].equal(plain.rows.features)
    (box,), patches = boxed.boxes, boxed.sizes == 0
    assert (box.inside & patches).any() and boxed.allowed[box.inside, BALL].all()
    assert not boxed.allowed[patches, BALL].all()


def test_many_masks_are_bounded_and_keep_a_lone_point(bag, monkeypatch):
    point, read, patch_ids = np.zeros(IDS.shape[1:], bool), [], constraints.patch_ids
    point[24, 20] = True
    monkeypatch.setattr(constraints, "FRAMES", 4)
    monkeypatch.setattr(constraints, "patch_ids", lambda span, at: read.append(at) or patch_ids(span, at))
    masks = [Hint.from_array(at, SKY, ids == LABELS.index("sky")) for at, ids in enumerate(IDS)]
    found = bag([*masks, Hint.from_array(1, BALL, point)], size=20)
    assert len(found.rows) <= 30 and len(read) <= 4 * len(found.places[:, 0].unique()) + 1
    assert set(found.marks[found.sizes == 0].tolist()) == {BALL, SKY}


def test_a_stroke_that_ends_on_something_else_teaches_nothing_of_it(bag):
    def on_ball(*places):
        area = np.zeros(IDS.shape[1:], bool)
        for columns in places:
            area[19, columns] = True
        return bag([Hint.from_array(0, SKY, area)])

    def appearances(found):
        features = found.rows.features[(found.sizes == 0) & (found.marks == SKY)]
        return 1 + int((features @ features.T).min() < 0.6)

    assert (IDS[0, 19, 24:29] == LABELS.index("ball")).all() and (IDS[0, 19, 29:] == LABELS.index("sky")).all()
    assert appearances(on_ball(slice(27, 56))) == 1
    assert appearances(on_ball(slice(9, 15), slice(40, 56))) == 2  # a stroke of its own is meant
