"""Resize and write pictures, by calls that let other threads run."""

from pathlib import Path

import cv2
import numpy as np

from coparse.media.images import resize_quickly


def shrink(picture: np.ndarray, side: int) -> np.ndarray:
    """Reduce a picture until its longer side is at most side."""
    height, width = picture.shape[:2]
    scale = side / max(height, width)
    if scale >= 1:
        return picture
    return resize_quickly(picture, (max(round(height * scale), 1), max(round(width * scale), 1)))


def write_picture(path: Path, pixels: np.ndarray, quality: int = 85) -> None:
    """Write grey, RGB or RGBA as a JPEG or PNG. Unlike cv2.imwrite, this raises an error on a full disk."""
    path.parent.mkdir(parents=True, exist_ok=True)
    options = (cv2.IMWRITE_JPEG_QUALITY, quality) if path.suffix == ".jpg" else ()
    swap = cv2.COLOR_RGBA2BGRA if pixels.shape[2:] == (4,) else cv2.COLOR_RGB2BGR
    bgr = cv2.cvtColor(pixels, swap) if pixels.ndim == 3 else pixels
    path.write_bytes(cv2.imencode(path.suffix, bgr, options)[1].data)
