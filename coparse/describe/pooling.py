"""Describe each supervoxel by the patches that it covers."""

import numpy as np
import torch
import torch.nn.functional as F
from numba import njit
from torch import Tensor

from coparse.describe.cache import Arrays
from coparse.describe.motion import STEPS, sides
from coparse.media.images import Size

SLIGHT = 0.1  # a patch with less than this share of the weight of a region's main patch is left out


def pooling_weights(ids: np.ndarray, motion: Arrays, grid: Size) -> Arrays:
    """A sparse matrix, regions by patches, whose rows sum to 1: starts, columns and weights. Also each region's size.

    Every voxel follows the flow to the keyframes on each side, so a supervoxel that misses them all is described too.
    """
    keys, count, cells = motion["keys"], int(ids.max()) + 1, grid[0] * grid[1]
    found = []
    for number, key in enumerate(keys):
        votes = np.zeros((count, *grid), np.float32)
        _vote(ids[key], np.zeros_like(motion["moves"][0, 0]), np.full_like(motion["trust"][0, 0], 255), 1.0, votes)
        for at in range(keys[max(number - 1, 0)] + 1, keys[min(number + 1, len(keys) - 1)]):
            if at != key:
                side = int(at < key)
                _vote(ids[at], motion["moves"][at, side], motion["trust"][at, side], sides(keys, at)[1][side], votes)
        places = np.flatnonzero(votes)
        found.append((places // cells, places % cells + number * cells, votes.ravel()[places]))
    regions, columns, weights = map(np.concatenate, zip(*found, strict=True))
    heaviest = np.zeros(count, np.float32)
    np.maximum.at(heaviest, regions, weights)
    kept = np.flatnonzero(weights >= SLIGHT * heaviest[regions])
    kept = kept[regions[kept].argsort(kind="stable")]
    regions, weights = regions[kept], weights[kept]
    return {
        "starts": regions.searchsorted(np.arange(count + 1)).astype(np.int32),
        "columns": columns[kept].astype(np.int32),
        "weights": (weights / np.bincount(regions, weights)[regions]).astype(np.float16),
        "sizes": np.bincount(ids.ravel()).astype(np.int32),
    }


def pool(values: Tensor, pooling: Arrays, regions: np.ndarray) -> Tensor:
    """The chosen regions' means of (patches, dim) values."""
    starts, lengths = pooling["starts"][regions], np.diff(pooling["starts"])[regions]
    offsets = lengths.cumsum() - lengths
    entries = np.repeat(starts - offsets, lengths) + np.arange(lengths.sum())
    if not values.shape[1]:
        return values.new_empty(len(regions), 0)
    columns, weights = torch.tensor(pooling["columns"][entries]).long(), torch.tensor(pooling["weights"][entries])
    return F.embedding_bag(
        columns, values, torch.tensor(offsets).long(), mode="sum", per_sample_weights=weights.float()
    )


@njit(cache=True, nogil=True)
def _vote(ids: np.ndarray, moves: np.ndarray, trust: np.ndarray, weight: float, votes: np.ndarray) -> None:
    (height, width), (_, rows, columns) = ids.shape, votes.shape
    for y in range(height):
        for x in range(width):
            row = int((y + 0.5 + moves[1, y // 2, x // 2] / STEPS) * rows / height)
            column = int((x + 0.5 + moves[0, y // 2, x // 2] / STEPS) * columns / width)
            row, column = min(max(row, 0), rows - 1), min(max(column, 0), columns - 1)
            votes[ids[y, x], row, column] += weight * trust[y // 2, x // 2]
