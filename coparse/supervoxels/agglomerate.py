"""Merge fine regions down to a set number, so that noisy and smooth footage come out alike."""

import numpy as np
from numba import njit

from coparse.supervoxels.graph import number
from coparse.supervoxels.regions import RegionGraph

LAB_WEIGHTS = np.array([1, 3, 3], np.float32)  # light and shade vary within a thing more than its colour does
NOISE = 4  # colours nearer than this count as alike, so that size and shape decide
SHARE = 0.3  # of the regions are merged away in each round


def agglomerate(graph: RegionGraph, target: int) -> np.ndarray:
    """Give each region its group, of at most target. The graph's values are summed Lab colours.

    The cost is like Ward's: colour distance times the pair's reduced size, and less for a long shared border. So small
    regions go first unless they stand out, which keeps thin things, and large ones do not swallow the picture.
    """
    groups = np.arange(len(graph.sizes), dtype=np.int32)
    while (count := len(graph.sizes)) > target and len(graph.pairs):
        costs = _costs(graph.pairs, graph.contacts, graph.values * LAB_WEIGHTS / graph.sizes[:, None], graph.sizes)
        order = np.argsort((costs.view(np.uint32) >> 16).astype(np.uint16), kind="stable")  # a radix sort of top bits
        merged = _attach(graph.pairs, order, count, min(count - target, int(count * SHARE) + 1))
        graph, groups = graph.merged(merged), merged[groups]
    return groups


@njit(cache=True, nogil=True, fastmath=True)
def _costs(pairs: np.ndarray, contacts: np.ndarray, means: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    costs = np.empty(len(pairs), np.float32)
    for edge, (a, b) in enumerate(pairs):
        squared = float(NOISE**2)
        for k in range(3):
            squared += (means[a, k] - means[b, k]) ** 2
        costs[edge] = np.sqrt(squared / contacts[edge]) * sizes[a] * sizes[b] / (sizes[a] + sizes[b])
    return costs


@njit(cache=True, nogil=True)
def _attach(pairs: np.ndarray, order: np.ndarray, count: int, merges: int) -> np.ndarray:
    """Make that many merges, cheapest first. Two regions that have both grown wait, as their cost is out of date."""
    parent, grown = np.arange(count, dtype=np.uint32), np.zeros(count, np.bool_)
    for edge in order:
        a, b = pairs[edge]
        if merges and not (grown[a] and grown[b]):
            parent[a if grown[b] else b] = b if grown[b] else a
            grown[a] = grown[b] = True
            merges -= 1
    return number(parent)
