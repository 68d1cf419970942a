"""What is done to an area of one frame."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from coparse.annotations.colours import BLACK, Colour
from coparse.exports.render.areas import box_of, opacity, pieces, touched
from coparse.media.pictures import shrink

HIDING = ("blur", "fill")
EFFECTS = ("overlay", *HIDING, "cutout")
BLUR_GRID = 96  # cells along the longer side: all finer detail is gone before the blur starts
BLUR = 0.2  # the Gaussian's sigma over the size of the largest piece, which leaves no room for a face
LEAST_SIGMA, MOST_SIGMA = 1.5, 6  # cells


@dataclass(frozen=True)
class Effect:
    """An effect with its options. palette is (256, 1, 3), with each label's colour. Lengths are in pixels."""

    name: str
    palette: np.ndarray
    colour: Colour | None
    opacity: float
    grow: float
    feather: float

    def apply(self, pixels: np.ndarray, area: np.ndarray, mask: np.ndarray | None = None) -> np.ndarray:
        """Return a new picture: RGBA for a cutout, and otherwise RGB. An overlay needs the frame's mask."""
        alpha = opacity(area, self.grow, self.feather)
        if self.name == "cutout":  # what is transparent is also erased, or another program could show it again
            return cv2.merge([cv2.copyTo(pixels, alpha), alpha])
        pixels = pixels.copy()
        if not (box := box_of(alpha)):
            return pixels
        under, alpha = pixels[box], alpha[box]
        if self.name == "blur":
            over = _blurred(pixels, area, box)
        elif self.name == "overlay" and self.colour is None and mask is not None:
            over = cv2.applyColorMap(self._spread(mask[box] & area[box], area[box]), self.palette)
        else:
            over = cv2.merge([np.full(alpha.shape, value, np.uint8) for value in self.colour or BLACK])
        if self.name == "overlay":
            over = cv2.addWeighted(over, self.opacity, under, 1 - self.opacity, 0)
        if self.feather:
            weight = alpha.astype(np.float32) / 255
            pixels[box] = cv2.blendLinear(over, under, weight, 1 - weight)
        else:
            pixels[box] = cv2.copyTo(over, alpha, np.ascontiguousarray(under))
        return pixels

    def _spread(self, labels: np.ndarray, area: np.ndarray) -> np.ndarray:
        """Give what an area has grown by the label beside it."""
        if (reach := math.ceil(self.grow + self.feather / 2)) <= 0:
            return labels
        return np.where(area, labels, cv2.dilate(labels, np.ones((2 * reach + 3,) * 2, np.uint8)))


def _blurred(pixels: np.ndarray, area: np.ndarray, box: tuple[slice, slice]) -> np.ndarray:
    """The box of a blurred frame. It is enlarged from a tiny 8-bit picture, so no filter can bring the detail back."""
    small = shrink(pixels, BLUR_GRID)
    largest = max((size for _, _, size in pieces(touched(area, small.shape[:2]))), default=0)
    small = cv2.GaussianBlur(small, (0, 0), min(max(BLUR * largest, LEAST_SIGMA), MOST_SIGMA))
    (height, width), (rows, columns) = area.shape, area[box].shape
    scale_x, scale_y = small.shape[1] / width, small.shape[0] / height
    left, top = (box[1].start + 0.5) * scale_x - 0.5, (box[0].start + 0.5) * scale_y - 0.5
    to_small = np.array([[scale_x, 0, left], [0, scale_y, top]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(small, to_small, (columns, rows), flags=flags, borderMode=cv2.BORDER_REPLICATE)
