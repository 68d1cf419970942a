"""Each verb, as the hints and groups that it leaves. Object 1 is on the left and object 2 on the right."""

import numpy as np
import pytest

from coparse import CoparseError, Hint
from coparse.editor.live import Masks
from coparse.editor.objects import Objects, Seen

IDS = np.zeros((9, 20), np.uint16)
IDS[2:7, 1:6], IDS[2:7, 11:16] = 1, 2
MASKS = Masks(np.array([0, 5, 6], np.uint8)[IDS], IDS)


def click(frame, label, x, group=None):
    return Hint.from_array(frame, label, np.arange(180).reshape(9, 20) == 80 + x, group=group)


def objects(*hints):
    return Objects("v", hints, lambda _: MASKS)


def said(hints):
    return sorted((hint.frame, hint.bounds[1], hint.label, hint.group) for hint in hints)


def test_renaming_clicks_the_middle_or_relabels_the_objects_own_hints():
    assert said(objects().renamed(Seen(1, 3), 7)) == [(3, 3, 7, 1)]
    earlier = objects(click(0, 5, 2), click(1, 6, 12, 1))
    assert said(earlier.renamed(Seen(1, 3), 7)) == [(0, 2, 7, 2), (1, 12, 6, 1)]


def test_adding_and_taking_away_share_the_objects_group():
    added = objects().joined(Seen(1, 0), click(0, 5, 8))
    assert said(added) == [(0, 3, 5, 1), (0, 8, 5, 1)]
    assert said(objects(*added).joined(Seen(1, 2), click(2, 0, 1))) == [(0, 3, 5, 1), (0, 8, 5, 1), (2, 1, 0, 1)]


def test_taking_away_the_middle_does_not_delete_the_object():
    hints = objects(click(0, 5, 3, 1)).joined(Seen(1, 0), click(0, 0, 3))
    assert sorted((hint.label, hint.group) for hint in hints) == [(0, 1), (5, 1)]


def test_deleting_leaves_a_group_with_no_label():
    earlier = objects(click(0, 5, 2, 1), click(0, 0, 5, 1), click(0, 6, 12))
    assert said(earlier.deleted(Seen(1, 4))) == [(0, 12, 6, None), (4, 3, 0, 2)]


def test_merging_makes_one_group_and_splitting_two():
    assert said(objects(click(9, 6, 12, 3)).merged(Seen(1, 0), Seen(2, 8))) == [(0, 3, 5, 3), (9, 12, 5, 3)]
    assert said(objects(click(9, 5, 2, 1)).split(Seen(1, 4), 3)) == [(3, 3, 5, 2), (4, 3, 5, 3), (9, 2, 5, 3)]


def test_what_cannot_be_done_is_named():
    for verb, message in (
        (lambda: objects().deleted(Seen(9, 0)), "does not show an object 9"),
        (lambda: objects().merged(Seen(1, 0), Seen(1, 2)), "with itself"),
        (lambda: objects().split(Seen(1, 0), None), "first appears"),
        (lambda: Objects("v", (), lambda _: Masks(MASKS.mask, None)).deleted(Seen(1, 0)), "has no objects"),
    ):
        with pytest.raises(CoparseError, match=message):
            verb()
