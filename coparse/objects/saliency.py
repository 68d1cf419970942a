"""Proposals that know no classes: patches that stand out from the frame's border, or that look like some object."""

from dataclasses import dataclass

import cv2
import numpy as np

from coparse.objects.masks import Box

RIM, NEIGHBOURS = 2, 12  # patches: the border's width, and how many of its own a patch is compared with
PLAIN, STARK = 0.3, 0.75  # the cosine distances from those at which saliency is 0 and 1
PEAK, SKIRT = 0.45, 0.6  # a blob starts at this saliency, and ends at this share of its peak
KIN = 0.35  # its patches have at least this cosine with the peak's


@dataclass(frozen=True)
class Blob:
    patches: np.ndarray  # (h, w) bool
    peak: tuple[float, float]  # x and y, as shares of the frame

    @property
    def box(self) -> Box:
        left, top, width, height = cv2.boundingRect(self.patches.view(np.uint8))
        return np.array([left, top, left + width, top + height]) / np.tile(self.patches.shape[::-1], 2)


def saliency(features: np.ndarray, objectness: np.ndarray) -> np.ndarray:
    """(h, w) in 0..1, from (h, w, dim) unit features and the classifier's (h, w) probability of an object."""
    rim = np.ones(features.shape[:2], bool)
    rim[RIM:-RIM, RIM:-RIM] = False
    distance = 1 - np.sort(features @ features[rim].T)[..., -NEIGHBOURS:].mean(axis=2)
    return np.maximum((distance - PLAIN) / (STARK - PLAIN), objectness).clip(0, 1).astype(np.float32)


def strongest_blob(salient: np.ndarray, features: np.ndarray) -> Blob | None:
    """The connected, like patches round the highest peak. A lone patch or a thin strip, as of text, makes no peak."""
    smooth = cv2.GaussianBlur(salient, (3, 3), 0, borderType=cv2.BORDER_CONSTANT) * (salient > 0)
    row, column = np.unravel_index(smooth.argmax(), smooth.shape)
    if smooth[row, column] < PEAK:
        return None
    alike = (salient >= SKIRT * smooth[row, column]) & (features @ features[row, column] > KIN)
    alike[row, column] = True
    pieces = cv2.connectedComponents(alike.view(np.uint8), connectivity=4)[1]
    peak = float(column + 0.5) / salient.shape[1], float(row + 0.5) / salient.shape[0]
    return Blob(pieces == pieces[row, column], peak)
