"""Resize and write pictures, by calls that let other threads run."""

from pathlib import Path

import cv2
import numpy as np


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


def write_picture(path: Path, pixels: np.ndarray, quality: int = 85) -> None:
    """Write RGB or grey as a JPEG or PNG. Unlike cv2.imwrite, this raises an error on a full disk."""
    path.parent.mkdir(parents=True, exist_ok=True)
    options = (cv2.IMWRITE_JPEG_QUALITY, quality) if path.suffix == ".jpg" else ()
    bgr = cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR) if pixels.ndim == 3 else pixels
    path.write_bytes(cv2.imencode(path.suffix, bgr, options)[1].data)
