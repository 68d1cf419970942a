"""One object's mask on one frame: a small grid of logits over a window, so that it can be drawn at any size.

A box is an array of its left, top, right and bottom, as shares of the frame's width and height. It may reach past them.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from coparse.media.images import Size, resize
from coparse.system.workers import remembered

GRID = 128
SURE = 8.0  # logits are cut off here
STEP = SURE / 127
CONTEXT = 0.25  # a window reaches past its object's box by this share of the box's longer side,
LEAST = 64  # and is at least this many pixels across
SPECK = 0.02  # of a mask
COMPARED = (144, 256)  # the size at which two masks are laid over each other

Box = np.ndarray
Area = tuple[slice, slice]


@dataclass(frozen=True, eq=False)
class Mask:
    window: Box
    codes: np.ndarray  # (GRID, GRID) int8 logits, in units of STEP

    @classmethod
    def of(cls, window: Box, logits: np.ndarray) -> "Mask":
        logits = cv2.resize(logits.clip(-SURE, SURE), (GRID, GRID), interpolation=cv2.INTER_CUBIC)
        return cls(window, (logits.clip(-SURE, SURE) / STEP).round().astype(np.int8))

    @property
    def logits(self) -> np.ndarray:
        return self.codes * np.float32(STEP)

    @remembered
    def area(self) -> float:
        """Its share of the frame."""
        return float((self.codes > 0).mean() * sides_of(self.window).prod())

    @remembered
    def box(self) -> Box:
        left, top, width, height = cv2.boundingRect((self.codes > 0).view(np.uint8))
        return within(self.window, np.array([left, top, left + width, top + height]) / GRID)

    def without_specks(self) -> "Mask":
        """A far speck would stretch the box, and with it the next window."""
        _, pieces, stats, _ = cv2.connectedComponentsWithStats((self.codes > 0).view(np.uint8))
        areas = stats[:, cv2.CC_STAT_AREA]
        specks = (areas < SPECK * areas[1:].sum())[pieces] & (pieces > 0)
        return Mask(self.window, np.where(specks, -self.codes, self.codes))

    def over(self, window: Box, size: Size) -> np.ndarray:
        """The logits on a grid of this size over another window."""
        local = (window - np.tile(self.window[:2], 2)) / np.tile(sides_of(self.window), 2)
        return _sample(self.logits, local, size, cv2.BORDER_CONSTANT)

    def draw(self, size: Size) -> tuple[Area, np.ndarray]:
        """The pixels round the mask in a frame of this size, and their logits."""
        margin = np.tile(sides_of(self.window), 2) / GRID * (-1, -1, 1, 1)
        rows, columns = area = pixels_of(
            (self.box + margin).clip(np.tile(self.window[:2], 2), np.tile(self.window[2:], 2)), size
        )
        return area, self.over(window_of(area, size), (rows.stop - rows.start, columns.stop - columns.start))

    def cover(self, size: Size) -> np.ndarray:
        """The float32 share of each cell that is inside, on a grid of this size over the whole frame."""
        times = -(-2 * COMPARED[1] // max(size))
        whole = np.zeros((times * size[0], times * size[1]), np.float32)
        area, logits = self.draw((whole.shape[0], whole.shape[1]))
        whole[area] = logits > 0
        return resize(whole, size)

    @remembered
    def coarse(self) -> np.ndarray:
        return self.cover(COMPARED)

    def shared(self, other: "Mask") -> float:
        """The share of the frame that is in both."""
        return float(np.minimum(self.coarse, other.coarse).mean()) if box_iou(self.box, other.box) else 0.0

    def iou(self, other: "Mask") -> float:
        both = self.shared(other)
        return both and both / float(np.maximum(self.coarse, other.coarse).mean())


def union(masks: Sequence[Mask]) -> Mask:
    if len(masks) == 1:
        return masks[0]
    window = box_round(np.concatenate([mask.window for mask in masks]))
    return Mask.of(window, np.max([mask.over(window, (GRID, GRID)) for mask in masks], axis=0))


def box_round(corners: np.ndarray) -> Box:
    """Of points or boxes, end to end."""
    return np.concatenate([corners.reshape(-1, 2).min(axis=0), corners.reshape(-1, 2).max(axis=0)])


def sides_of(box: Box) -> np.ndarray:
    return box[2:] - box[:2]


def centre_of(box: Box) -> np.ndarray:
    return (box[:2] + box[2:]) / 2


def within(window: Box, box: Box) -> Box:
    """From a box in shares of a window to the same in shares of the frame."""
    return np.tile(window[:2], 2) + box * np.tile(sides_of(window), 2)


def box_iou(one: Box, other: Box) -> float:
    both = np.prod((np.minimum(one[2:], other[2:]) - np.maximum(one[:2], other[:2])).clip(0))
    return float(both / max(sides_of(one).prod() + sides_of(other).prod() - both, 1e-12))


def pixels_of(window: Box, size: Size) -> Area:
    """At least one pixel."""
    limits = np.array(size[::-1])
    first = (window[:2] * limits).round().astype(int).clip(0, limits - 1)
    last = (window[2:] * limits).round().astype(int).clip(first + 1, limits)
    return slice(int(first[1]), int(last[1])), slice(int(first[0]), int(last[0]))


def window_of(area: Area, size: Size) -> Box:
    rows, columns = area
    return np.array([columns.start, rows.start, columns.stop, rows.stop]) / np.tile(size[::-1], 2)


def padded(box: Box, size: Size, context: float = CONTEXT) -> Box:
    """A window that shows a box in its middle, with its surroundings."""
    sides = sides_of(box) * size[::-1]
    half = np.maximum(sides + 2 * context * sides.max(), LEAST) / size[::-1] / 2
    return np.concatenate([centre_of(box) - half, centre_of(box) + half])


def window_round(box: Box, size: Size, context: float = CONTEXT) -> Box:
    """The same, moved and cut to lie inside the frame."""
    sides = sides_of(padded(box, size, context)).clip(max=1)
    first = (centre_of(box) - sides / 2).clip(0, 1 - sides)
    return np.concatenate([first, first + sides])


def crop(picture: np.ndarray, window: Box, size: Size) -> np.ndarray:
    """A window of a picture at a size. Past the picture's edge, that edge is repeated."""
    area = pixels_of(window, picture.shape[:2])
    cut = window_of(area, picture.shape[:2])
    wide, tall = (sides_of(cut) / sides_of(window) * size[::-1]).round().astype(int).clip(1).tolist()
    part = picture[area]
    part = resize(part, (min(tall, part.shape[0]), min(wide, part.shape[1])))  # by area, against aliasing
    return _sample(part, (window - np.tile(cut[:2], 2)) / np.tile(sides_of(cut), 2), size, cv2.BORDER_REPLICATE)


def _sample(plane: np.ndarray, window: Box, size: Size, border: int) -> np.ndarray:
    scale, first = sides_of(window) * plane.shape[1::-1] / size[::-1], window[:2] * plane.shape[1::-1]
    view = np.column_stack([np.diag(scale), first + scale / 2 - 0.5])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    if border == cv2.BORDER_CONSTANT:  # a mask that reaches its window's edge must not fade before it
        plane = np.pad(plane, 1, mode="edge")
        view[:, 2] += 1
    return cv2.warpAffine(plane, view, size[::-1], flags=flags, borderMode=border, borderValue=(-SURE,))
