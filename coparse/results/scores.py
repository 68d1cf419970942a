"""Label probabilities: how a run stores them, and the confidence that they give a mask."""

from collections.abc import Sequence

import cv2
import numpy as np

from coparse.media.images import resize_nearest
from coparse.results.pictures import shrink

STORED_SIDE = 160  # the longer side of stored scores, at most


def to_planes(scores: np.ndarray) -> np.ndarray:
    """Turn (h, w, labels) into contiguous (labels, h, w)."""
    height, width, labels = scores.shape
    return cv2.transpose(scores.reshape(-1, labels)).reshape(labels, height, width)


def pack(planes: np.ndarray) -> bytes:
    """Compress (labels, h, w) probabilities as one grey PNG, each label's plane below the last."""
    strip = np.concatenate([shrink(plane, STORED_SIDE) for plane in planes])
    return cv2.imencode(".png", strip)[1].tobytes()  # OpenCV's default is its quickest setting


def unpack(packed: bytes, labels: int) -> np.ndarray | None:
    """Undo pack, or return None for damaged bytes."""
    strip = cv2.imdecode(np.frombuffer(packed, np.uint8), cv2.IMREAD_UNCHANGED) if packed else None
    return None if strip is None else strip.reshape(labels, -1, strip.shape[1])


def measure(mask: np.ndarray, planes: np.ndarray, labels: Sequence[int]) -> tuple[list[int], list[int]]:
    """Count each label's pixels, and add up its probability (out of 255) over them."""
    pixels, mass = [], []
    for label, plane in zip(labels, planes, strict=True):
        took = (mask == label).view(np.uint8)
        pixels.append(cv2.countNonZero(took))
        if pixels[-1]:
            np.multiply(took, resize_nearest(plane, mask.shape), out=took)
        mass.append(int(cv2.sumElems(took)[0]) if pixels[-1] else 0)
    if sum(pixels) != mask.size:
        raise ValueError(f"the mask holds labels that have no scores: {np.setdiff1d(mask, labels).tolist()}")
    return pixels, mass


def pixel_confidence(mask: np.ndarray, planes: np.ndarray, labels: Sequence[int]) -> np.ndarray:
    """Return, at the mask's size, the probability (out of 255) of the label that each pixel took."""
    confidence = np.zeros_like(mask)
    for label, plane in zip(labels, planes, strict=True):
        np.copyto(confidence, resize_nearest(plane, mask.shape), where=mask == label)
    return confidence
