"""streamGBH's higher levels, which merge regions whose colour histograms are alike."""

import numpy as np
from numba import njit

from coparse.supervoxels.graph import BUCKETS, merge
from coparse.supervoxels.overlap import commonest
from coparse.supervoxels.regions import RegionGraph

SCALE, SCALE_GROWTH = 200, 1.4  # the rule's c at level 1, and its factor a level
MIN_SIZE, MIN_SIZE_GROWTH = 100, 1.2  # the fewest voxels in a region at level 0, and their factor a level
STEPS = (BUCKETS - 1) / 3  # weights to one unit of distance, which is at most 1 for each of three histograms


def climb(graph: RegionGraph, inherited: np.ndarray) -> np.ndarray:
    """Give each lowest region its group at levels 1, 2, ..., as an int32 array of (levels, regions).

    inherited has that shape too, and holds the groups that regions had in the last chunk (-1 for a new region).
    At each level, regions that were together stay together, and the merging rule keeps apart those that were apart.
    """
    voxels, groups = graph.sizes, np.arange(len(graph.sizes), dtype=np.int32)
    levels = np.empty_like(inherited)
    for level, before in enumerate(inherited):
        owners = commonest(groups, before, len(graph.sizes), voxels)
        keys = np.where(owners >= 0, owners, -1 - np.arange(len(owners)))
        keys, reunited = np.unique(keys, return_inverse=True)
        graph = graph.merged(reunited.astype(np.int32))

        weights = (_chi_squared(graph.pairs, graph.values, graph.sizes) * STEPS).astype(np.uint16)
        order = np.argsort(weights, kind="stable")
        starts = np.searchsorted(weights[order], np.arange(BUCKETS + 1))
        scale, min_size = SCALE * SCALE_GROWTH**level * STEPS, MIN_SIZE * MIN_SIZE_GROWTH ** (level + 1)
        merged = merge(graph.pairs[order], starts, graph.sizes.copy(), keys.astype(np.int32), scale, min_size)
        graph, groups = graph.merged(merged), merged[reunited[groups]]
        levels[level] = groups
    return levels


@njit(cache=True, nogil=True, fastmath=True)
def _chi_squared(pairs: np.ndarray, histograms: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    distances = np.empty(len(pairs), np.float32)
    for edge, (a, b) in enumerate(pairs):
        total, per_a, per_b = np.float32(0), np.float32(1 / sizes[a]), np.float32(1 / sizes[b])
        for k in range(histograms.shape[1]):
            p, q = histograms[a, k] * per_a, histograms[b, k] * per_b
            total += (p - q) ** 2 / (p + q + np.float32(1e-9))
        distances[edge] = total / 2
    return distances
