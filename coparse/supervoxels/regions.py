"""The graph of a chunk's regions: which touch, and what colours they hold."""

from dataclasses import dataclass

import cv2
import numpy as np
from numba import njit

BINS = 20


@dataclass(frozen=True)
class RegionGraph:
    """Regions as nodes. Contacts, values and sizes are sums over voxels, so merging regions adds them."""

    pairs: np.ndarray  # (edges, 2) uint32, each pair once
    contacts: np.ndarray  # (edges,) the voxel faces that a pair shares
    values: np.ndarray  # (regions, dim)
    sizes: np.ndarray  # (regions,) voxels

    def merged(self, groups: np.ndarray) -> "RegionGraph":
        """The graph in which region i has become part of region groups[i]."""
        count = int(groups.max()) + 1
        pairs, contacts = _distinct(groups.view(np.uint32)[self.pairs], self.contacts, count)
        sizes = np.bincount(groups, self.sizes).astype(np.int32)
        return RegionGraph(pairs, contacts, _add_rows(self.values, groups, count), sizes)


def region_graph(labels: np.ndarray, sources: np.ndarray, frames: list[np.ndarray], histograms: bool) -> RegionGraph:
    """Describe a chunk's regions by three Lab histograms each, or else by their summed Lab colours."""
    count = int(labels.max()) + 1
    values, sizes = np.zeros((count, 3 * BINS if histograms else 3), np.float32), np.zeros(count, np.int32)
    for frame, regions in zip(frames, labels.view(np.uint32), strict=True):
        _add_colours(cv2.cvtColor(frame, cv2.COLOR_RGB2Lab).reshape(-1, 3), regions.ravel(), histograms, values, sizes)
    return RegionGraph(*_distinct(*_touching(labels, sources), count), values, sizes)


@njit(cache=True, nogil=True)
def _add_colours(lab: np.ndarray, labels: np.ndarray, histograms: bool, values: np.ndarray, sizes: np.ndarray) -> None:
    for i, region in enumerate(labels):
        sizes[region] += 1
        for channel in range(3):
            if histograms:
                values[region, channel * BINS + lab[i, channel] * BINS // 256] += 1
            else:
                values[region, channel] += lab[i, channel]


@njit(cache=True, nogil=True)
def _add_rows(rows: np.ndarray, groups: np.ndarray, count: int) -> np.ndarray:
    sums = np.zeros((count, rows.shape[1]), rows.dtype)
    for i, group in enumerate(groups):
        for j in range(rows.shape[1]):
            sums[group, j] += rows[i, j]
    return sums


@njit(cache=True, nogil=True)
def _touching(labels: np.ndarray, sources: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The regions on either side of every voxel face that parts two."""
    width, height = labels.shape[2], labels.shape[1]
    flat, origin = labels.ravel(), sources.ravel()
    pairs, count = np.empty((3 * len(flat) + 1, 2), np.uint32), 0
    for row in range(len(flat) // width):
        above = width if row % height else 0
        for i in range(row * width, (row + 1) * width):
            own = flat[np.uint32(i)]
            for j in (max(i - 1, row * width), i - above, origin[np.uint32(i)] if origin[np.uint32(i)] >= 0 else i):
                other = flat[np.uint32(j)]
                pairs[np.uint32(count), 0], pairs[np.uint32(count), 1] = own, other
                count += own != other  # no branch to mispredict
    return pairs[:count], np.ones(count, np.int32)


@njit(cache=True, nogil=True)
def _distinct(pairs: np.ndarray, contacts: np.ndarray, regions: int) -> tuple[np.ndarray, np.ndarray]:
    """Drop loops and add up repeated pairs, in linear time: bucket by the lower end, then mark the upper ends."""
    ends = np.zeros(regions + 1, np.uint32)
    for edge in range(len(pairs)):
        ends[min(pairs[edge, 0], pairs[edge, 1]) + 1] += 1
    ends = np.cumsum(ends).astype(np.uint32)
    found, sums = np.empty_like(pairs), np.empty_like(contacts)
    for edge in range(len(pairs)):
        a, b = pairs[edge, 0], pairs[edge, 1]
        place = ends[min(a, b)]
        found[place, 1], sums[place] = max(a, b), contacts[edge]
        ends[min(a, b)] = place + 1
    places, count = np.full(regions, -1), 0
    for a in range(regions):
        first = count
        for edge in range(np.int64(ends[a - 1]) if a else 0, np.int64(ends[a])):
            b = found[edge, 1]
            if places[b] >= first:
                sums[places[b]] += sums[edge]
            elif b != a:
                found[count, 0], found[count, 1], sums[count], places[b] = a, b, sums[edge], count
                count += 1
    return found[:count].copy(), sums[:count].copy()
