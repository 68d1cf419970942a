"""Split superpixels so that none lies under strokes of both kinds."""

import numpy as np
from scipy.ndimage import distance_transform_edt
from skimage.measure import label

from coparse.assist.cutout.strokes import BACKGROUND, OBJECT


def split_faces(superpixels: np.ndarray, strokes: np.ndarray, tight: bool) -> np.ndarray:
    """An (h, w) map of connected faces from 0. A superpixel under both kinds is parted midway between them.

    tight makes the strokes faces of their own, which leaves every gap between them open.
    """
    both = np.intersect1d(superpixels[strokes == OBJECT], superpixels[strokes == BACKGROUND])
    parts = superpixels * 9 + (3 * strokes if tight else 0)
    if len(both):
        nearest = strokes[*distance_transform_edt(strokes == 0, return_distances=False, return_indices=True)]
        parts = parts + nearest * np.isin(superpixels, both)
    return label(parts, background=-1, connectivity=1) - 1


def faces_under(faces: np.ndarray, area: np.ndarray) -> np.ndarray:
    return np.bincount(faces[area], minlength=faces.max() + 1) > 0
