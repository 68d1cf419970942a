"""Carry the keyframes' probabilities to the other frames of a span."""

from collections.abc import Sequence

import cv2
import numpy as np

from coparse.describe.cache import Arrays
from coparse.describe.motion import STEPS, sides
from coparse.paint.kernels import blend


def carry(maps: Sequence[np.ndarray], motion: Arrays, at: int) -> np.ndarray:
    """Blend the maps of the keyframes on each side of a position, by their nearness and by how far each looks the same.

    At a keyframe, those are its two neighbours.
    """
    (before, after), nearness = sides(motion["keys"], at)
    (height, width, _), (*_, rows, columns) = maps[before].shape, motion["moves"].shape
    scale = np.array([width / columns, height / rows] * 2, np.float32) / (2 * STEPS)
    moves = cv2.merge(list(motion["moves"][at].reshape(4, rows, columns) * scale[:, None, None]))
    weights = motion["trust"][at] * np.array(nearness, np.float32)[:, None, None]
    share = weights[0] / (weights.sum(axis=0) + np.float32(1e-9))
    return blend(maps[before], maps[after], cv2.resize(moves, (width, height)), cv2.resize(share, (width, height)))


def steady(maps: Sequence[np.ndarray], motion: Arrays, number: int) -> np.ndarray:
    """A keyframe's map, mixed with its neighbours' wherever they show the same thing. This is what stops flicker."""
    at = motion["keys"][number]
    own = maps[number]
    trust = cv2.resize(motion["trust"][at].sum(axis=0, dtype=np.float32) * (3 / 255), own.shape[1::-1])
    return blend(own, carry(maps, motion, at), np.zeros((*trust.shape, 4), np.float32), 1 / (1 + trust))
