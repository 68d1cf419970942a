"""A hint: an area of one frame that the user has labelled."""

import zlib
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from coparse.errors import CoparseError
from coparse.media.images import Size, resize


@dataclass(frozen=True)
class Hint:
    """frame is a Frame.index, and label is an id, with 0 for "none of the labels". source names it in messages.

    With box, the area is a tight box round the thing. Without, every pixel of the area has the label.
    The area is kept compressed: bits fills bounds (top, left, bottom, right) on a canvas of (height, width).
    Hints on one video that have the same group are one object.
    """

    frame: int
    label: int
    box: bool
    source: str
    canvas: Size
    bounds: tuple[int, int, int, int]
    bits: bytes = field(repr=False)
    group: int | None = None

    @classmethod
    def from_array(
        cls,
        frame: int,
        label: int,
        area: np.ndarray,
        box: bool = False,
        source: str = "a hint",
        group: int | None = None,
    ) -> "Hint":
        """Make a hint from a (height, width) array, of any size, that spans the frame and is true on the area."""
        area = np.asarray(area, bool)
        if area.ndim != 2 or not area.any():
            raise CoparseError(f"{source}: marks no pixel. Give a (height, width) array that is true on the area.")
        rows, columns = np.flatnonzero(area.any(axis=1)), np.flatnonzero(area.any(axis=0))
        top, left, bottom, right = int(rows[0]), int(columns[0]), int(rows[-1]) + 1, int(columns[-1]) + 1
        bits = zlib.compress(np.packbits(area[top:bottom, left:right]).tobytes(), 1)
        return cls(int(frame), int(label), box, source, area.shape, (top, left, bottom, right), bits, group)

    def area(self, size: Size) -> np.ndarray:
        """The area as a (height, width) bool array. A thin stroke or a point survives any reduction."""
        top, left, bottom, right = self.bounds
        height, width = bottom - top, right - left
        area = np.zeros(self.canvas, np.uint8)
        bits = np.unpackbits(np.frombuffer(zlib.decompress(self.bits), np.uint8), count=height * width)
        area[top:bottom, left:right] = bits.reshape(height, width)
        if tuple(size) == self.canvas:
            return area.view(bool)
        import cv2

        cover = resize(area.astype(np.float32), size)
        solid = cover > 0.5
        near_solid = cv2.dilate(solid.view(np.uint8), np.ones((3, 3), np.uint8)).view(bool)
        return solid | (
            (cover > 1e-6) & ~near_solid
        )  # broad parts keep their size, and thin ones every cell they touch


def group_labels(hints: Iterable[Hint]) -> dict[int, int]:
    """Each group's label: that of its first hint that has one, or else 0."""
    labels: dict[int, int] = {}
    for hint in hints:
        if hint.group is not None:
            labels[hint.group] = labels.get(hint.group) or hint.label
    return labels


def takes_away(hint: Hint, groups: dict[int, int]) -> bool:
    """Whether it only says that its area is no part of its group's object."""
    return not hint.label and hint.group is not None and groups[hint.group] > 0
