"""Strokes, in painting. The method is a stand-in that scores each patch by the colour that it is nearest to."""

from dataclasses import replace

import numpy as np
import pytest
import torch
import torch.nn.functional as F

from coparse.annotations.hints import Hint
from coparse.datasets.own import gather
from coparse.describe import spans
from coparse.hints import exemplars
from coparse.hints.palette import Palette, histogram, shades
from coparse.labellers.base import Verdict
from coparse.pipeline.stages import Pipeline
from coparse.settings import load_settings
from tests.farm import COLOURS, OPTIONS

DOG, GRASS, SKY = 1, 2, 3
SIZE = (128, 192)
SHOWN = {  # what is painted, over what is listed before it: its colour, and its rows and columns
    "sky": (COLOURS["sky"], np.s_[:64, :]),
    "grass": (COLOURS["grass"], np.s_[64:, :]),
    "dog": (COLOURS["ball"], np.s_[80:96, 24:40]),
    "twin": (COLOURS["ball"], np.s_[104:112, 152:168]),
    "shed": (COLOURS["sand"], np.s_[24:56, 104:152]),  # which no tag fits
}
RIGHT = {"sky": (SKY, 12), "grass": (GRASS, 12), "dog": (DOG, 12), "shed": (SKY, 12)}  # a label, and its logit


def stroke(label, row, left, frame=0):
    area = np.zeros(SIZE, bool)
    area[row, left : left + 12] = True
    return Hint.from_array(frame, label, area)


ON_DOG, ON_SCENERY = [stroke(DOG, 84, 26)], [stroke(GRASS, 116, 58), stroke(SKY, 12, 58)]


@pytest.fixture
def paint(here):
    """The share of each thing that is painted as a dog on the last frame, and the score of that for the dog itself."""

    def run(hints, says, shown=SHOWN, complete=True, frames=4, leaves=False):
        picture = np.zeros((*SIZE, 3), np.uint8)
        for colour, place in shown.values():
            picture[place] = colour
        pixels = np.stack([picture] * frames)
        if leaves:
            pixels[1:, 64:] = COLOURS["grass"]
        tags = {"v": ["dog", "grass", "sky"]}
        collection = gather({"v": pixels}, tags, hints={"v": hints}, complete=complete)
        pipeline = Pipeline(collection, load_settings(**OPTIONS | {"describe": {"patches": 384}}, cache="cache"))
        pipeline.describer.describe(video := collection.videos[0], lambda _: None)
        grid = next(pipeline.describer.description(video).spans()).patch_rows(pipeline.words).features[:384]
        middles = {name: np.arange(384).reshape(16, 24).repeat(8, 0).repeat(8, 1)[shown[name][1]] for name in says}
        prototypes = grid[[int(each[4, 4]) for each in middles.values()]]
        table = torch.stack([logit * F.one_hot(torch.tensor(label), 4).float() for label, logit in says.values()])

        class Method:
            def decide(self, *_):
                return Verdict((0, 1, 2, 3), lambda rows: table[(rows.features @ prototypes.T).argmax(dim=1)])

        pipeline.labeller = Method()
        *_, last = pipeline.paint(video, {})
        shares = {name: (last.mask[place] == DOG).mean() for name, (_, place) in shown.items()}
        return shares | {"score": last.scores[last.scores.shape[0] * 88 // 128, last.scores.shape[1] // 6, DOG] / 255}

    return run


@pytest.mark.parametrize("complete", [True, False])
def test_a_stroke_finds_a_small_thing_that_was_missed_and_its_twin(paint, complete):
    says = RIGHT | {"dog": (GRASS, 12)}
    assert paint([], says, complete=complete)["dog"] == 0
    found = paint(ON_DOG, says, complete=complete)
    assert found["dog"] > 0.9 and found["twin"] > 0.8 and found["grass"] < 0.04 and found["score"] > 0.8


def test_a_small_thing_gives_up_what_is_unlike_it_only_once_every_tag_is_drawn(paint):
    says = RIGHT | {"shed": (DOG, 12)}
    assert paint(ON_DOG, says)["shed"] > 0.9
    assert paint(ON_DOG + ON_SCENERY, says, complete=False)["shed"] > 0.9
    found = paint(ON_DOG + ON_SCENERY, says)
    assert found["shed"] == 0 and found["dog"] > 0.9 and found["twin"] > 0.8


def test_a_small_thing_keeps_a_part_of_another_colour(paint):
    shown = SHOWN | {"head": ((20, 20, 20), np.s_[72:80, 24:40])}
    assert paint(ON_DOG + ON_SCENERY, RIGHT | {"head": (DOG, 12)}, shown)["head"] > 0.8


@pytest.mark.parametrize("leaves", [False, True])
def test_a_large_thing_is_not_confined_even_in_spans_that_it_has_left(paint, monkeypatch, leaves):
    monkeypatch.setattr(spans, "SPAN", 3)
    shown = SHOWN | {"dog": (COLOURS["ball"], np.s_[72:120, 16:80])}
    hints = [*ON_DOG, stroke(GRASS, 124, 90), ON_SCENERY[1]]
    assert paint(hints, RIGHT | {"shed": (DOG, 12)}, shown, frames=8, leaves=leaves)["shed"] > 0.9


@pytest.mark.parametrize("leaves", [False, True])
def test_a_stroke_reaches_other_spans(paint, monkeypatch, leaves):
    monkeypatch.setattr(spans, "SPAN", 3)
    says = RIGHT | {"dog": (GRASS, 12), "shed": (DOG, 12)}
    found = paint(ON_DOG + ON_SCENERY, says, frames=8, leaves=leaves)
    assert (found["dog"] == 0 if leaves else found["dog"] > 0.9) and found["shed"] == 0


def test_a_label_with_very_many_strokes_is_left_to_the_method(paint, monkeypatch):
    monkeypatch.setattr(exemplars, "MOST", 2)
    many = [replace(ON_DOG[0], frame=frame) for frame in range(3)]
    assert paint(many + ON_SCENERY, RIGHT | {"shed": (DOG, 12)})["shed"] > 0.9


def test_a_stroke_takes_the_halo_of_its_colour_but_not_what_is_cut_off_from_it():
    picture, thing = np.full((64, 64, 3), COLOURS["sky"], np.uint8), np.zeros((64, 64), np.float32)
    picture[16:48, 16:48], picture[30:34, 30:34], thing[12:52, 12:52] = COLOURS["ball"], COLOURS["sky"], 1
    found = shades(picture)
    palette = Palette.of({2: histogram(found[4])}, [found], (2 - thing[None, 2::4, 2::4]).astype(np.uint8))

    def flood(things):
        planes = {1: thing.copy(), 2: 1 - thing}
        palette.flood(planes, found, (), things)
        assert np.allclose(planes[1] + planes[2], 1)
        return planes[1] > 0.5

    assert flood({1})[16:48, 16:48].all() and flood({1}).sum() <= 34 * 34
    assert (flood(set()) == thing).all()
