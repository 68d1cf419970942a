"""Propagate the keyframes' probabilities to the other frames of a span."""

from collections.abc import Mapping

import numpy as np

from coparse.describe.motion import Motion, neighbouring_keyframes
from coparse.paint.kernels import blend

NEIGHBOUR = 3  # the weight of a neighbouring keyframe at full flow confidence, where a keyframe's own is 1


def propagate(maps: Mapping[int, np.ndarray], motion: Motion, at: int) -> np.ndarray:
    """Blend the maps of the keyframes on each side of a position, by their nearness and by the flow confidence.

    At a keyframe, those are its two neighbours.
    """
    (before, after), nearness = neighbouring_keyframes(motion.keyframes, at)
    return blend(maps[before], maps[after], motion.flow[at], motion.confidence[at], nearness)


def smooth_in_time(maps: Mapping[int, np.ndarray], motion: Motion, number: int) -> np.ndarray:
    """A keyframe's map, mixed with its neighbours' wherever they show the same thing. This is what stops flicker."""
    at = motion.keyframes[number]
    theirs = (motion.confidence[at].sum(axis=0) // 2).astype(np.uint8)
    confidence, still = np.stack([np.full_like(theirs, 255), theirs]), np.zeros_like(motion.flow[at])
    return blend(maps[number], propagate(maps, motion, at), still, confidence, (1.0, 2 * NEIGHBOUR))
