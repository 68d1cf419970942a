"""Label probabilities: how a run stores them, and the confidence that they give a mask."""

from collections.abc import Sequence

import cv2
import numpy as np

STORED_SIDE = 160  # the longer side of stored scores, at most
_QUICKEST = (cv2.IMWRITE_PNG_COMPRESSION, 1, cv2.IMWRITE_PNG_STRATEGY, cv2.IMWRITE_PNG_STRATEGY_RLE)
_QUICKEST += (cv2.IMWRITE_PNG_FILTER, cv2.IMWRITE_PNG_FILTER_UP)


def to_planes(scores: np.ndarray) -> np.ndarray:
    """Turn (h, w, labels) into contiguous (labels, h, w)."""
    height, width, labels = scores.shape
    return cv2.transpose(scores.reshape(-1, labels)).reshape(labels, height, width)


def resize_nearest(plane: np.ndarray, shape: Sequence[int]) -> np.ndarray:
    """Give each pixel of a (height, width) picture the value that lies under its centre."""
    if plane.shape == tuple(shape):
        return plane
    return cv2.resize(plane, (shape[1], shape[0]), interpolation=cv2.INTER_NEAREST_EXACT)


def shrink(picture: np.ndarray, side: int) -> np.ndarray:
    """Reduce a picture until its longer side is at most side. Halving first is far quicker than one area resize."""
    height, width = picture.shape[:2]
    scale = side / max(height, width)
    if scale >= 1:
        return picture
    size = max(round(width * scale), 1), max(round(height * scale), 1)
    while picture.shape[1] > 2 * size[0] and picture.shape[0] > 2 * size[1]:
        picture = cv2.resize(picture, (picture.shape[1] // 2, picture.shape[0] // 2))
    return cv2.resize(picture, size)


def pack(planes: np.ndarray) -> bytes:
    """Compress (labels, h, w) probabilities as one grey PNG, each label's plane below the last."""
    strip = np.concatenate([shrink(plane, STORED_SIDE) for plane in planes])
    return cv2.imencode(".png", strip, _QUICKEST)[1].tobytes()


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
