from itertools import product

import cv2
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from coparse.supervoxels.graph import BUCKETS, merge
from coparse.supervoxels.voxels import BLUR, OFFSETS, STEPS, segment_voxels


def plain_merge(edges, sizes, scale, min_size):
    """Felzenszwalb and Huttenlocher's two passes over (weight, a, b) edges, with no union-find."""
    edges = sorted(edges, key=lambda edge: edge[0])
    group, inner = np.arange(len(sizes)), np.zeros(len(sizes))
    for first_pass, (weight, a, b) in product((True, False), edges):
        a, b = group[a], group[b]
        size_a, size_b = sizes[group == a].sum(), sizes[group == b].sum()
        alike = weight <= min(inner[a] + scale / size_a, inner[b] + scale / size_b)
        if a != b and (alike if first_pass else min(size_a, size_b) < min_size):
            group[group == max(a, b)], inner[min(a, b)] = min(a, b), weight
    return np.unique(group, return_inverse=True)[1]


def plain_edges(frames, flows, neighbours):
    colours = np.stack([cv2.GaussianBlur(frame.astype(np.float32), (0, 0), BLUR) for frame in frames])
    count, height, width, _ = colours.shape
    index = np.arange(count * height * width).reshape(count, height, width)
    for t, y, (back, dy, dx), x in product(range(count), range(height), OFFSETS[neighbours], range(width)):
        v, u = y + dy, x + dx
        if back and 0 <= v < height and 0 <= u < width:
            u, v = round(u + flows[t, v, u, 0]), round(v + flows[t, v, u, 1])
        if t >= back and 0 <= v < height and 0 <= u < width:
            distance = np.linalg.norm(colours[t, y, x] - colours[t - back, v, u])
            yield int(distance * STEPS), index[t, y, x], index[t - back, v, u]


@given(
    seed=st.integers(0, 1000),
    shape=st.tuples(st.integers(1, 3), st.integers(1, 7), st.integers(1, 7)),
    neighbours=st.sampled_from([6, 26]),
    scale=st.sampled_from([0, 5, 60]),
    min_size=st.integers(1, 8),
)
def test_voxels_are_grouped_as_the_plain_algorithm_does(seed, shape, neighbours, scale, min_size):
    rng = np.random.default_rng(seed)
    frames, flows = rng.integers(0, 60, (*shape, 3), np.uint8), rng.normal(size=(*shape, 2)).astype(np.float32)
    labels, _ = segment_voxels(list(frames), list(flows), neighbours, scale, min_size)
    expected = plain_merge(plain_edges(frames, flows, neighbours), np.ones(labels.size), scale * STEPS, min_size)
    np.testing.assert_array_equal(labels.ravel(), expected)


def test_the_offsets_and_their_opposites_are_the_whole_neighbourhood():
    for neighbours, offsets in OFFSETS.items():
        assert len({tuple(offset) for offset in [*offsets, *-offsets]}) == neighbours


def test_the_rule_keeps_old_groups_apart_and_gives_a_new_node_to_the_nearer():
    pairs, starts = np.array([[1, 2], [0, 1]], np.uint32), np.searchsorted([1, 2], np.arange(BUCKETS + 1))
    for owners, expected in (([4, -1, 7], [0, 1, 1]), ([4, -1, -1], [0, 0, 0])):
        assert merge(pairs.copy(), starts, np.ones(3, np.int32), np.int32(owners), 100.0, 0.0).tolist() == expected
