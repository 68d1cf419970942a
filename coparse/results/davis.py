"""J and F, by which DAVIS scores one object on one frame (Perazzi et al., 2016). Both are in percent.

The masks are boolean. The prediction is resized to the truth, and two empty masks agree fully.
"""

import cv2
import numpy as np

from coparse.media.images import resize_nearest


def jaccard(mask: np.ndarray, truth: np.ndarray) -> float:
    """J: the intersection over the union."""
    mask, truth = _alike(mask, truth)
    union = np.count_nonzero(mask | truth)
    return float(100 * np.count_nonzero(mask & truth) / union) if union else 100.0


def boundary_f(mask: np.ndarray, truth: np.ndarray, tolerance: float = 8) -> float:
    """F: the harmonic mean of the shares of each outline that lie within tolerance pixels of the other."""
    found, true = map(_outline, _alike(mask, truth))
    if not (found.any() and true.any()):
        return 100.0 * (found.any() == true.any())
    precision, recall = _share_near(found, true, tolerance), _share_near(true, found, tolerance)
    return 200 * precision * recall / (precision + recall) if precision else 0.0


def _alike(mask: np.ndarray, truth: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return resize_nearest(mask.astype(bool).view(np.uint8), truth.shape).view(bool), truth.astype(bool)


def _outline(area: np.ndarray) -> np.ndarray:
    """The pixels that differ from the one to their right, below, or both. The frame's border is no outline."""
    padded = np.pad(area, ((0, 1), (0, 1)), mode="edge")
    return (area != padded[:-1, 1:]) | (area != padded[1:, :-1]) | (area != padded[1:, 1:])


def _share_near(outline: np.ndarray, other: np.ndarray, tolerance: float) -> float:
    distances = cv2.distanceTransform((~other).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
    return float((distances[outline] <= tolerance).mean())
