"""Label probabilities: how a run stores them, and the confidence that they give a mask."""

from collections.abc import Sequence

import cv2
import numpy as np

from coparse.media.images import resize_nearest
from coparse.media.pictures import shrink

STORED_SIDE = 160  # the longer side of stored scores, at most


def to_planes(scores: np.ndarray) -> np.ndarray:
    """Turn (h, w, labels) into contiguous (labels, h, w)."""
    return np.ascontiguousarray(np.moveaxis(scores, 2, 0))


def pack(planes: np.ndarray) -> bytes:
    """Compress (labels, h, w) probabilities as one grey PNG, each label's plane below the last."""
    strip = np.concatenate([shrink(plane, STORED_SIDE) for plane in planes])
    return cv2.imencode(".png", strip)[1].tobytes()  # OpenCV's default is its quickest setting


def unpack(packed: bytes, labels: int) -> np.ndarray | None:
    """Undo pack, or return None for damaged bytes."""
    strip = cv2.imdecode(np.frombuffer(packed, np.uint8), cv2.IMREAD_UNCHANGED) if packed else None
    return None if strip is None else strip.reshape(labels, -1, strip.shape[1])


def pixel_confidence(mask: np.ndarray, planes: np.ndarray, labels: Sequence[int]) -> np.ndarray:
    """Return, at the mask's size, the probability (out of 255) of the label that each pixel took."""
    confidence = np.zeros_like(mask)
    for label, plane in zip(labels, planes, strict=True):
        np.copyto(confidence, resize_nearest(plane, mask.shape), where=mask == label)
    return confidence
