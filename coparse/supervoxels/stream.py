"""Streaming hierarchical supervoxels, after streamGBH (Xu, Xiong and Corso, 2012)."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from itertools import islice

import numpy as np

from coparse.supervoxels.hierarchy import P, climb, commonest, reduce
from coparse.supervoxels.regions import RegionGraph, region_graph
from coparse.supervoxels.voxels import segment_voxels

Frame = tuple[np.ndarray, np.ndarray | None]


@dataclass(frozen=True)
class Supervoxels:
    """How to cut a shot into supervoxels. The paper's settings are neighbours=26, level=15."""

    neighbours: int = 6
    level: int | None = None
    regions: int = 400
    chunk: int = 10
    blur: float = 0.5
    scale: float = 5.0
    min_size: int = 100


def segment(frames: Iterable[Frame], settings: Supervoxels, threads: int = 1) -> Iterator[np.ndarray]:
    """Yield an (h, w) int32 map of supervoxel ids for each (RGB frame, flow to the previous frame or None)."""
    shared, total = None, 0
    for labels, graph in _lowest_levels(frames, settings, threads):
        count = len(graph.sizes)
        owners = np.full(count, -1, np.int32)
        if shared is not None:
            ones = np.ones(shared.size, np.int32)
            owners = commonest(labels[0].ravel(), shared.ravel(), ones, count)[0]
        if settings.level is None:
            groups = reduce(graph, owners, settings.regions)
        else:
            groups = climb(graph, owners, settings.level, settings.min_size)
        ids = np.full(groups.max() + 1, -1, np.int32)
        if shared is not None:
            ids, votes = commonest(groups[labels[0].ravel()], shared.ravel(), ones, len(ids))
            if P["sole"]:
                best = np.zeros(total + 1)
                np.maximum.at(best, ids, votes)
                ids[votes < best[ids] * P["sole"]] = -1
            labels = labels[1:]
        for regions in labels:
            total = _name(regions.ravel(), groups, ids, total)
            yield regions
        shared = labels[-1].copy()


from numba import njit


@njit(cache=True, nogil=True)
def _name(regions, groups, ids, total):
    for i, region in enumerate(regions):
        group = groups[region]
        if ids[group] < 0:
            ids[group] = total
            total += 1
        regions[i] = ids[group]
    return total


def _chunks(frames: Iterable[Frame], length: int) -> Iterator[list[Frame]]:
    frames, shared = iter(frames), []
    while new := list(islice(frames, length)):
        yield shared + new
        shared = new[-1:]


def _lowest_level(chunk: list[Frame], settings: Supervoxels) -> tuple[np.ndarray, RegionGraph]:
    frames, flows = [frame for frame, _ in chunk], [flow for _, flow in chunk]
    min_size = settings.min_size
    if settings.level is None:
        min_size = len(frames) * frames[0].size / 3 / settings.regions / P["atom"]
    labels, sources = segment_voxels(frames, flows, settings.neighbours, settings.blur, settings.scale, min_size)
    return labels, region_graph(labels, sources, frames, settings.level is not None)


def _lowest_levels(frames: Iterable[Frame], settings: Supervoxels, threads: int) -> Iterator[tuple[np.ndarray, RegionGraph]]:
    with ThreadPoolExecutor(threads) as pool:
        coming: deque[Future] = deque()
        for chunk in _chunks(frames, settings.chunk):
            coming.append(pool.submit(_lowest_level, chunk, settings))
            if len(coming) == threads:
                yield coming.popleft().result()
        while coming:
            yield coming.popleft().result()
