from dataclasses import replace

import pytest
import torch

from coparse.labellers.missing import hand_out_missing
from coparse.settings import Match
from tests.labellers.bags import make_bag, make_task, with_marks

TASK = make_task()


def hand_out(scores, sizes, k=15, task=TASK, change=lambda bag: bag):
    """scores has a row for each of the tags 1, 2, ..., and sizes are percentages."""
    bag, _ = make_bag(task, list(range(1, len(scores) + 1)), size=len(sizes))
    bag = change(replace(bag, sizes=torch.tensor(sizes) / 100))
    scores = torch.tensor([[-torch.inf] * len(sizes), *scores]).T
    fixed = hand_out_missing(scores, bag, replace(task, match=Match(None, k)))
    return None if fixed is None else fixed.tolist()


@pytest.mark.parametrize(
    ("k", "expected"), [(0, [-1, -1, -1, -1, -1]), (1, [-1, -1, 2, -1, -1]), (2, [-1, -1, 2, -1, 2])]
)
def test_a_missing_tag_takes_its_top_k(k, expected):
    assert hand_out([[9] * 5, [0, 1, 4, 2, 3]], [80, 5, 5, 5, 5], k) == expected


def test_nothing_moves_when_every_tag_has_a_region():
    assert hand_out([[9, 9, 0], [1, 1, 1]], [10, 10, 80]) == [-1, -1, -1]


def test_a_tag_passes_over_what_would_exceed_half_an_equal_share():
    # Two tags, so 25%: not the 50, then the 20, not the 16 on top of it, then the 4, and not the 10.
    assert hand_out([[9] * 5, [5, 4, 3, 2, 1]], [50, 20, 16, 4, 10]) == [-1, 2, -1, 2, -1]


def test_if_all_are_too_large_it_takes_its_best_alone():
    assert hand_out([[9] * 3, [1, 3, 2]], [30, 40, 30]) == [-1, 2, -1]


def test_another_tags_last_region_is_safe():
    assert hand_out([[9, 9, 0], [0, 0, 9], [1, 2, 8]], [90, 5, 5]) == [-1, 3, -1]
    assert hand_out([[9], [1]], [100]) == [-1]


def test_missing_tags_take_turns():
    assert hand_out([[9] * 4, [0, 3, 2, 1], [0, 3, 2, 1]], [97, 1, 1, 1]) == [-1, 2, 3, 2]


def test_a_stroke_counts_as_a_region_and_is_never_taken():
    scores, sizes = [[9] * 3, [3, 2, 1]], [5, 5, 90]
    assert hand_out(scores, sizes, change=lambda bag: with_marks(bag, [2], 2)) == [-1, -1, -1]
    assert hand_out(scores, sizes, change=lambda bag: with_marks(bag, [0], 1)) == [-1, 2, -1]


def test_only_complete_tags_are_forced():
    assert hand_out([[9, 9], [1, 1]], [95, 5], task=make_task(complete=False)) is None
    assert hand_out([[9, 9], [1, 1]], [95, 5], change=lambda bag: replace(bag, tags=None)) is None
