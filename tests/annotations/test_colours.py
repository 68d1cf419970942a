from itertools import combinations

import numpy as np
import pytest

from coparse.annotations.colours import distance
from coparse.annotations.legend import Label, Legend
from coparse.datasets.own import gather


def least(legend, labels):
    return min(distance(*legend.colours[list(pair)]) for pair in combinations(labels, 2))


def test_the_distance_is_what_the_colour_blind_see():
    assert distance((0, 0, 0), (255, 255, 255)) == pytest.approx(1, abs=1e-3)
    assert distance((200, 90, 40), (110, 140, 30)) < 0.04 < 0.2 < distance((200, 90, 40), (40, 110, 240))


def test_labels_that_share_a_video_stand_apart_among_many():
    random, picture = np.random.default_rng(0), np.zeros((8, 8, 3), np.uint8)
    tags = {f"v{n}": [f"t{at}" for at in random.choice(40, 4, replace=False)] for n in range(20)}
    collection = gather(dict.fromkeys(tags, picture), tags)
    by_order = Legend.from_names(collection.legend.names[1:])
    assert min(least(collection.legend, shown) for shown in collection.tags.values()) > 0.1
    assert min(least(by_order, shown) for shown in collection.tags.values()) < 0.08
    assert least(by_order, range(1, 9)) > 0.1


def test_a_legends_own_colours_stay():
    legend = Legend({1: Label("road", (0, 200, 0)), 2: Label("tree", (0, 190, 0)), 3: Label("car")})
    apart = legend.coloured_apart([{1, 2, 3}])
    assert apart.colours[1:3].tolist() == [[0, 200, 0], [0, 190, 0]] and least(apart, (1, 3)) > 0.12


def test_a_few_labels_keep_their_colours_whichever_videos_they_are_in():
    legend = Legend.from_names("abcde")
    assert legend.coloured_apart([{5, 4}, {5, 3}, {1, 2}]) == legend.coloured_apart([{1, 2, 3, 4, 5}]) == legend
