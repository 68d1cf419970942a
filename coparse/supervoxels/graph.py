"""Felzenszwalb-Huttenlocher merging on any graph, with edges put in order by a counting sort."""

import numpy as np
from numba import njit

BUCKETS = 4096  # weights are cut to 12 bits


@njit(cache=True, nogil=True, inline="always")
def _find(parent: np.ndarray, node: int | np.uint32) -> int:
    """The root of a node's tree, to which the node is then tied. Unsigned indices skip numba's test for negatives."""
    up = parent[parent[parent[node]]]  # three blind steps cost less than a mispredicted loop
    while parent[up] != up:
        up = parent[up]
    parent[node] = up
    return up


@njit(cache=True, nogil=True)
def number(parent: np.ndarray) -> np.ndarray:
    """Number a forest's trees from 0, in the order of their first nodes, and give each node its tree's number."""
    labels = np.full(len(parent), -1, np.int32)
    count = 0
    for node in range(len(parent)):
        root = _find(parent, np.uint32(node))
        if labels[root] < 0:
            labels[root] = count
            count += 1
        labels[node] = labels[root]
    return labels


@njit(cache=True, nogil=True)
def merge(
    pairs: np.ndarray, starts: np.ndarray, sizes: np.ndarray, owners: np.ndarray, scale: float, min_size: float
) -> np.ndarray:
    """Group nodes by the Felzenszwalb-Huttenlocher rule, then join groups under min_size over their lightest edges.

    pairs is (edges, 2) uint32 in order of weight, and the edges of weight w begin at starts[w]. scale is the rule's c,
    in those units. owners is empty, or holds each node's group in the last chunk (negative for none): the rule never
    joins two of those. pairs, sizes and owners are overwritten.
    """
    parent = np.arange(len(sizes), dtype=np.uint32)
    limits = (np.float32(scale) / sizes).astype(np.float32)
    highest = limits.max()  # no heavier edge can pass the rule
    kept = weight = 0  # refused edges move to the front, for the second pass
    while weight < len(starts) - 1 and weight <= highest:
        for edge in range(starts[weight], starts[weight + 1]):
            a, b = _find(parent, pairs[edge, 0]), _find(parent, pairs[edge, 1])
            if a == b:
                continue
            if weight > min(limits[a], limits[b]) or (len(owners) and 0 <= owners[a] != owners[b] >= 0):
                pairs[kept, 0], pairs[kept, 1] = a, b
                kept += 1
                continue
            if len(owners):
                owners[a] = owners[b] = max(owners[a], owners[b])
            root = _join(parent, sizes, a, b, True)
            limits[root] = weight + scale / sizes[root]
            highest = max(highest, limits[root])
        weight += 1
    for rest in (pairs[:kept], pairs[starts[weight] :]):
        for edge in range(len(rest)):
            a, b = _find(parent, rest[edge, 0]), _find(parent, rest[edge, 1])
            _join(parent, sizes, a, b, (a != b) & (min(sizes[a], sizes[b]) < min_size))
    return number(parent)


@njit(cache=True, nogil=True, inline="always")
def _join(parent: np.ndarray, sizes: np.ndarray, a: int, b: int, wanted: bool) -> np.uint32:
    """If wanted, hang the smaller root under the larger, which is returned. A branch here would be a coin toss."""
    size_a, size_b = sizes[a], sizes[b]
    large = np.uint32(b ^ (a ^ b) * np.uint32(size_a >= size_b))
    small = np.uint32(a ^ b ^ large)
    parent[small] = small ^ (a ^ b) * np.uint32(wanted)
    sizes[large] = max(size_a, size_b) + min(size_a, size_b) * wanted
    return large
