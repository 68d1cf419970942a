"""Match two labellings of the same things, such as the frame that two chunks share."""

import numpy as np


def commonest(groups: np.ndarray, values: np.ndarray, count: int, votes: np.ndarray) -> np.ndarray:
    """For each of count groups, the value with most votes among its members, or -1. Negative values abstain."""
    cast = values >= 0
    pairs, which = np.unique(groups[cast].astype(np.int64) << 32 | values[cast], return_inverse=True)
    pairs = pairs[np.argsort(-np.bincount(which, votes[cast]), kind="stable")]
    voters, winners = np.unique(pairs >> 32, return_index=True)
    best = np.full(count, -1, np.int32)
    best[voters] = pairs[winners] & 0xFFFFFFFF
    return best


def predecessors(new: np.ndarray, old: np.ndarray, count: int) -> np.ndarray:
    """For each of count new regions, the old one that it continues, or -1. Each must be the other's largest overlap.

    When a region splits, only its main part carries on, so an id does not spread from one thing to the next.
    """
    pairs, overlaps = np.unique(new.astype(np.int64) << 32 | old, return_counts=True)
    new, old = pairs >> 32, pairs & 0xFFFFFFFF
    backward, forward = commonest(new, old, count, overlaps), commonest(old, new, old.max() + 1, overlaps)
    return np.where(forward[backward] == np.arange(count), backward, -1)
