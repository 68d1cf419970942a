"""Describe each supervoxel by the patches that it covers."""

from dataclasses import dataclass

import numpy as np
import torch
import torch.nn.functional as F
from numba import njit
from torch import Tensor

from coparse.describe.motion import Motion, neighbouring_keyframes
from coparse.media.images import Size

SLIGHT = 0.1  # a patch with less than this share of the weight of a region's main patch is left out


@dataclass(frozen=True)
class Pooling:
    """A sparse matrix in CSR form, regions by patches, whose rows sum to 1."""

    starts: np.ndarray
    columns: np.ndarray
    weights: np.ndarray
    sizes: np.ndarray  # each region's voxels


def pooling_weights(ids: np.ndarray, motion: Motion, grid: Size) -> Pooling:
    """Every voxel follows the flow to the keyframes on each side, so a supervoxel that misses them is described too."""
    keys, count, cells = motion.keyframes, int(ids.max()) + 1, grid[0] * grid[1]
    found = []
    for number, key in enumerate(keys):
        votes = np.zeros((count, cells), np.float32)
        between = range(keys[max(number - 1, 0)] + 1, keys[min(number + 1, len(keys) - 1)])
        for at in (key, *(at for at in between if at != key)):
            points, confidence = motion.follow(at, number, ids.shape[1:])
            nearness = 1.0 if at == key else neighbouring_keyframes(keys, at)[1][int(at < key)]
            _vote(ids[at], patches_at(points, grid), nearness * confidence, votes)
        places = np.flatnonzero(votes)
        found.append((places // cells, places % cells + number * cells, votes.ravel()[places]))
    regions, columns, weights = map(np.concatenate, zip(*found, strict=True))
    heaviest = np.zeros(count, np.float32)
    np.maximum.at(heaviest, regions, weights)
    kept = np.flatnonzero(weights >= SLIGHT * heaviest[regions])
    kept = kept[regions[kept].argsort(kind="stable")]
    regions, weights = regions[kept], weights[kept]
    return Pooling(
        starts=regions.searchsorted(np.arange(count + 1)).astype(np.int32),
        columns=columns[kept].astype(np.int32),
        weights=(weights / np.bincount(regions, weights)[regions]).astype(np.float16),
        sizes=np.bincount(ids.ravel()).astype(np.int32),
    )


def patches_at(points: np.ndarray, grid: Size) -> np.ndarray:
    """The (h, w) index of the keyframe's patch at each of the points that Motion.follow gives."""
    axes = zip(points, grid, points.shape[1:], strict=True)
    row, column = ((along * cells / pixels).clip(0, cells - 1).astype(int) for along, cells, pixels in axes)
    return row * grid[1] + column


def pool(values: Tensor, pooling: Pooling, regions: np.ndarray) -> Tensor:
    """The chosen regions' means of (patches, dim) values."""
    starts, lengths = pooling.starts[regions], np.diff(pooling.starts)[regions]
    offsets = lengths.cumsum() - lengths
    entries = np.repeat(starts - offsets, lengths) + np.arange(lengths.sum())
    if not values.shape[1]:
        return values.new_empty(len(regions), 0)
    columns, weights = torch.tensor(pooling.columns[entries]).long(), torch.tensor(pooling.weights[entries])
    return F.embedding_bag(
        columns, values, torch.tensor(offsets).long(), mode="sum", per_sample_weights=weights.float()
    )


@njit(cache=True, nogil=True)
def _vote(ids: np.ndarray, patches: np.ndarray, weights: np.ndarray, votes: np.ndarray) -> None:
    for y, x in np.ndindex(*ids.shape):
        votes[ids[y, x], patches[y, x]] += weights[y, x]
