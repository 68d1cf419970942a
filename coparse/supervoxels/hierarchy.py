"""The higher levels, which merge a chunk's regions."""

import numpy as np
from numba import njit

from coparse.supervoxels.graph import BUCKETS, merge, number
from coparse.supervoxels.regions import RegionGraph

P = dict(c=200., unit=1., frac=0.3, contact=0.5, chroma=2., power=1., same=1., diff=1., sole=0, atom=40, steps=0)


def climb(graph: RegionGraph, owners: np.ndarray, levels: int, min_size: float) -> np.ndarray:
    groups = np.arange(len(graph.sizes), dtype=np.int32)
    steps = (BUCKETS - 1) / 3
    for level in range(1, levels + 1):
        weights = (_chi_squared(graph.pairs, graph.colours, graph.sizes) * steps).astype(np.uint16)
        order = np.argsort(weights, kind="stable")
        starts = np.searchsorted(weights[order], np.arange(BUCKETS + 1))
        scale = P["c"] * 1.4 ** (level - 1) * steps
        merged = merge(graph.pairs[order], starts, graph.sizes.copy(), owners.copy(), scale, min_size * 1.2**level)
        owners = commonest(merged, owners, graph.sizes, int(merged.max()) + 1)[0]
        graph, groups = graph.merged(merged), merged[groups]
    return groups


def reduce(graph: RegionGraph, owners: np.ndarray, target: int) -> np.ndarray:
    groups = np.arange(len(graph.sizes), dtype=np.int32)
    while (count := len(graph.sizes)) > target and len(graph.pairs):
        costs = _costs(graph.pairs, graph.contacts, graph.colours, graph.sizes, owners, P["contact"], P["chroma"], P["power"], P["same"], P["diff"])
        order = np.argsort((costs.view(np.uint32) >> 16).astype(np.uint16), kind="stable")
        merged = _pair_off(graph.pairs[order], count, min(count - target, int(count * P["frac"]) + 1))
        owners = commonest(merged, owners, graph.sizes, int(merged.max()) + 1)[0]
        graph, groups = graph.merged(merged), merged[groups]
    return groups


@njit(cache=True, nogil=True)
def commonest(groups, values, votes, count):
    best, most = np.full(count, -1, np.int32), np.zeros(count, np.int32)
    order = np.argsort(values)
    tally, last = np.zeros(count, np.int32), np.full(count, -1, np.int32)
    for i in order:
        g, v = groups[i], values[i]
        if v >= 0:
            tally[g] = votes[i] + (tally[g] if last[g] == v else 0)
            last[g] = v
            if tally[g] > most[g]:
                best[g], most[g] = v, tally[g]
    return best, most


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


@njit(cache=True, nogil=True, fastmath=True)
def _costs(pairs, contacts, colours, sizes, owners, contact, chroma, power, same, diff):
    costs = np.empty(len(pairs), np.float32)
    for edge, (a, b) in enumerate(pairs):
        d = 1.0
        for k in range(3):
            d += ((colours[a, k] / sizes[a] - colours[b, k] / sizes[b]) * (chroma if k else 1)) ** 2
        d = d ** power * sizes[a] * sizes[b] / (sizes[a] + sizes[b]) / contacts[edge] ** contact
        if owners[a] >= 0 and owners[b] >= 0:
            d *= same if owners[a] == owners[b] else diff
        costs[edge] = d
    return costs


@njit(cache=True, nogil=True)
def _pair_off(pairs, count, merges):
    parent = np.arange(count, dtype=np.uint32)
    state = np.zeros(count, np.uint8)
    for a, b in pairs:
        if not (state[a] or state[b]):
            parent[b] = a
            merges -= 1
            state[a] = state[b] = 1
        elif not state[a]:
            parent[a] = b
            merges -= 1
            state[a] = 1
        elif not state[b]:
            parent[b] = a
            merges -= 1
            state[b] = 1
        if not merges:
            break
    return number(parent)
