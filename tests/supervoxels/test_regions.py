from collections import Counter

import cv2
import numpy as np
import pytest

from coparse.supervoxels.overlap import commonest, predecessors
from coparse.supervoxels.regions import region_graph


@pytest.mark.parametrize("histograms", [False, True])
def test_a_merged_graph_holds_the_contacts_and_colours_of_the_merged_labels(histograms):
    rng = np.random.default_rng(0)
    labels, frames = rng.integers(0, 12, (3, 5, 6), np.int32), rng.integers(0, 256, (3, 5, 6, 3), np.uint8)
    sources = np.maximum(np.arange(90, dtype=np.int32) - 30, -1).reshape(labels.shape)
    groups = np.arange(12, dtype=np.int32) % 5
    graph, merged = region_graph(labels, sources, list(frames), histograms).merged(groups), groups[labels]

    contacts = Counter()
    for axis in range(3):
        lined_up = np.moveaxis(merged, axis, 0)
        contacts.update(tuple(sorted(pair)) for pair in zip(lined_up[1:].flat, lined_up[:-1].flat, strict=True))
    expected = sorted([a, b, count] for (a, b), count in contacts.items() if a != b)
    assert sorted(np.c_[graph.pairs, graph.contacts].tolist()) == expected
    lab = np.stack([cv2.cvtColor(frame, cv2.COLOR_RGB2Lab) for frame in frames])
    for region, (values, size) in enumerate(zip(graph.values, graph.sizes, strict=True)):
        colours = lab[merged == region]
        bins = np.concatenate([np.histogram(channel, 20, (0, 256))[0] for channel in colours.T])
        assert size == len(colours)
        np.testing.assert_array_equal(values, bins if histograms else colours.sum(0))


def test_votes_are_added_up_and_abstentions_ignored():
    groups, values, votes = np.array([[0, 0, 0, 0, 1], [5, 3, 3, -1, -1], [3, 2, 2, 9, 1]])
    assert commonest(groups, values, 3, votes).tolist() == [3, -1, -1]


def test_only_the_main_part_of_a_split_or_joined_region_carries_on():
    old = np.array([0, 0, 0, 1, 2, 2])
    new = np.array([0, 1, 1, 2, 2, 2])
    assert predecessors(new, old, 4).tolist() == [-1, 0, 2, -1]
