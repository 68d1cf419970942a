"""A frame's labels and objects as the viewer reads them, and as a small picture."""

import base64
import zlib

import cv2
import numpy as np

from coparse.annotations.legend import Legend
from coparse.media.images import resize_nearest
from coparse.media.pictures import shrink

CARD_SIDE = 400


def pack_regions(mask: np.ndarray, instances: np.ndarray | None = None, side: int | None = None) -> str:
    """Run lengths, deflated, in base64. A page that is opened from disk may not read the pixels of a PNG beside it.

    The values are little-endian uint32: the width, the height, each run's label + 256 * object, and each run's length.
    """
    scale = min(side / max(mask.shape), 1) if side else 1
    height, width = (max(round(length * scale), 1) for length in mask.shape)
    codes = resize_nearest(mask, (height, width)).ravel()
    if instances is not None:
        codes = codes | resize_nearest(instances, (height, width)).ravel().astype(np.uint32) << 8
    starts = np.concatenate([[0], np.flatnonzero(codes[1:] != codes[:-1]) + 1])
    values = np.concatenate([[width, height], codes[starts], np.diff(starts, append=len(codes))]).astype("<u4")
    return base64.b64encode(zlib.compress(values.tobytes(), 1)).decode()


def card(pixels: np.ndarray, mask: np.ndarray, legend: Legend) -> np.ndarray:
    """The picture that stands for a video in a list."""
    picture = shrink(pixels, CARD_SIDE)
    mask = resize_nearest(mask, picture.shape[:2])
    filled = np.where(mask[..., None] > 0, legend.colours[mask], picture)
    return cv2.addWeighted(picture, 0.55, filled, 0.45, 0)
