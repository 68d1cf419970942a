"""This kind: what the learner does with examples, and what a model keeps of them."""

from pathlib import Path

import numpy as np
import torch

from coparse.annotations.hints import Hint
from coparse.hints import kinds
from coparse.hints.kinds import Examples
from tests.farm import LABELS, TAGS, film, masks, parse

BALL, GRASS, SAND, SKY = 1, 2, 3, 4


def stroke(label, row):
    area = np.zeros((48, 64), bool)
    area[row, 40:60] = True
    return Hint.from_array(0, label, area)


def test_a_hint_counts_where_it_resembles_and_no_further(farm, reference):
    run = parse(tags=TAGS | {"beach": LABELS[1:], "dune": LABELS[2:]}, hints={"beach": [stroke(GRASS, 44)]})
    for video in ("beach", "dune"):
        found, true = run.masks[video][3], film(TAGS[video])[1][3]
        assert (found[true == SAND] == GRASS).mean() > 0.9 and (found == true)[true != SAND].mean() > 0.9
    assert (run.masks["meadow"][3] == reference.masks["meadow"][3]).mean() > 0.99


def test_a_hint_that_agrees_changes_next_to_nothing(farm, reference):
    run = parse(hints={"beach": [stroke(SAND, 44)]})
    assert min((run.masks[video][3] == reference.masks[video][3]).mean() for video in TAGS) > 0.99


def test_detail_finer_than_a_patch_is_learned_by_its_colour(here):
    def leaf(seed):
        spots = np.kron(np.random.default_rng(seed).random((12, 16)) < 0.12, np.ones((8, 8), bool))
        return np.where(spots[..., None], (150, 60, 20), (60, 140, 60)).astype(np.uint8)[None], spots

    (one, drawn), (two, spots) = leaf(0), leaf(1)
    hints = {"one": [Hint.from_array(0, 1, ~drawn), Hint.from_array(0, 2, drawn)]}
    found = parse({"one": one, "two": two}, ["leaf", "spot"], hints=hints).masks["two"][0] == 2
    assert (found & spots).sum() / (found | spots).sum() > 0.8


def test_a_lone_point_is_kept_beside_many_masks():
    def examples(count):
        return Examples(*torch.full((5, count), float(count)), torch.arange(count) / count**0.5, torch.zeros(count))

    kept = Examples.join([examples(5000), examples(1)]).features
    assert len(kept) == kinds.MOST and (kept == 1).any()


def test_a_model_repaints_its_hinted_videos(farm):
    hints = {"beach": [stroke(SKY, 44)]}
    run = parse(hints=hints)
    assert masks(parse(model=run, hints=hints)) == masks(run)


def test_the_hints_of_a_format_1_model_keep_their_effect(here):
    """The model was taught by one stroke, against the tags, that sand is grass."""
    pixels, ids = film(("sand", "sky", "ball"))
    stored, backbone = Path(__file__).with_name("format-1"), {"_target_": "tests.farm.Exact"}
    found = parse(pixels, LABELS[1:], model=stored, backbone=backbone).masks["video"][0]
    assert (found[ids[0] == SAND] == GRASS).mean() > 0.8 and (found == ids[0])[ids[0] != SAND].mean() > 0.9
