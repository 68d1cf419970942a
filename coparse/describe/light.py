"""Lift night footage to where the networks and the colour distances work."""

import cv2
import numpy as np

DIM = 96  # a picture is dim if 95% of its values are below this
MOST = 5  # a higher gain would only show noise


def brighten(pixels: np.ndarray) -> np.ndarray:
    """The gain rises smoothly from 1, so that it does not flicker as the light changes."""
    step = max(min(pixels.shape[:2]) // 32, 1)
    bright = np.percentile(pixels[::step, ::step], 95)
    return pixels if bright >= DIM else cv2.convertScaleAbs(pixels, alpha=min((DIM / max(bright, 1)) ** 1.7, MOST))
