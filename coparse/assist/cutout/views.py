"""A small object covers few patches, so the network takes a second look at it, from closer."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from coparse.assist.cutout.cost import patch_scores
from coparse.assist.cutout.eulerseg import eulerseg
from coparse.assist.cutout.features import PictureFeatures, describe_picture
from coparse.assist.cutout.strokes import OBJECT, reduce
from coparse.assist.cutout.topology import Topology, Unsatisfiable

MARGIN, LEAST_MARGIN = 0.25, 8  # round the object: a share of its longer side, and so many pixels more
LARGEST = 0.5  # of the picture. A larger close-up shows too little that is new

Box = tuple[slice, slice]


@dataclass(frozen=True)
class Views:
    whole: PictureFeatures
    box: Box
    close: PictureFeatures | None  # of the box

    @classmethod
    def of(cls, picture: np.ndarray, strokes: np.ndarray, device: str, precision: str) -> "Views":
        whole = describe_picture(picture, device, precision)
        found = _find_object(whole, strokes)
        margin = round(MARGIN * max(strokes[found].shape)) + LEAST_MARGIN
        rows, columns = (slice(max(side.start - margin, 0), side.stop + margin) for side in found)
        part = np.ascontiguousarray(picture[rows, columns])
        close = describe_picture(part, device, precision) if part.size <= LARGEST * picture.size else None
        return cls(whole, (rows, columns), close)

    def cut(self, strokes: np.ndarray, topology: Topology, seconds: float) -> tuple[np.ndarray, bool]:
        """Cut in the close-up, unless later strokes have taken the object out of it, or it has no room for a bridge."""
        if self.close and _holds(self.box, _find_object(self.whole, strokes)):
            with suppress(Unsatisfiable):
                mask = np.zeros(strokes.shape, bool)
                mask[self.box], optimal = eulerseg(self.close, strokes[self.box], topology, seconds)
                return mask, optimal
        return eulerseg(self.whole, strokes, topology, seconds)


def _find_object(view: PictureFeatures, strokes: np.ndarray) -> Box:
    """The pixels round the object strokes, and round the patches like them that they reach."""
    marked = reduce(strokes == OBJECT, view.grid) > 0
    reached = ndimage.binary_propagation(marked, mask=patch_scores(view, strokes) > 0)
    patches, scales = ndimage.find_objects(reached.view(np.uint8))[0], np.divide(strokes.shape, view.grid)
    rows, columns = (
        slice(int(side.start * scale), int(np.ceil(side.stop * scale)))
        for side, scale in zip(patches, scales, strict=True)
    )
    return rows, columns


def _holds(outer: Box, inner: Box) -> bool:
    return all(one.start <= other.start and other.stop <= one.stop for one, other in zip(outer, inner, strict=True))
