"""Optical flow between small pictures, and how well it explains them."""

import cv2
import numpy as np

MIN_SIDE = 32  # DIS needs room for its patches


def optical_flow(source: np.ndarray, target: np.ndarray) -> np.ndarray:
    """For each pixel of the grey source, the (dx, dy) to where it lies in the target."""
    if min(source.shape) < MIN_SIDE or max(source.shape) > 8 * min(source.shape):
        return np.zeros((*source.shape, 2), np.float32)
    dis = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
    dis.setFinestScale(1)
    dis.setPatchSize(6)
    dis.setPatchStride(3)
    dis.setGradientDescentIterations(12)
    dis.setVariationalRefinementIterations(2)
    return dis.calc(source, target, None)  # type: ignore[call-overload]


def warp(target: np.ndarray, flow: np.ndarray) -> np.ndarray:
    """Fetch for each pixel the target's value at the place that it moves to."""
    flags = cv2.INTER_LINEAR | cv2.WARP_RELATIVE_MAP
    return cv2.remap(target, flow, None, flags, borderMode=cv2.BORDER_REPLICATE)


def residual(source: np.ndarray, target: np.ndarray, flow: np.ndarray) -> np.ndarray:
    """The float32 difference in colour, out of 255, that the flow leaves at each pixel."""
    difference = cv2.absdiff(source, warp(target, flow)).astype(np.float32)
    return cv2.transform(difference, np.full((1, 3), 1 / 3))


def grey(picture: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
