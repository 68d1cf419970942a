"""Cut a mask into pieces that each survive being turned into one polygon, which cannot have a hole."""

from collections.abc import Iterator
from itertools import pairwise

import cv2
import numpy as np

from coparse.annotations.masks import VOID, ids_in
from coparse.exports.formats.outlines import slit_open
from coparse.results.objects import Window, regions

MOST = 255  # the ids of an 8-bit picture

Piece = tuple[Window, np.ndarray]  # a window of the frame, and the piece's pixels in it


def number_pieces(mask: np.ndarray, instances: np.ndarray | None = None) -> np.ndarray:
    """(height, width) uint8: an id from 1 for each object, and for each connected piece of the rest of a label.

    None has a hole: an object is slit open, so that it stays one, and any other piece is cut in two. Where there are
    too many, each label's smallest pieces share an id. The slits, and what has no label, are 0.
    """
    labels = [label for label in ids_in(mask) if label not in (0, VOID)]
    objects, rest = [], mask.copy()
    for _, window, area in () if instances is None else regions(instances):
        if (area := area & (mask[window] != 0) & (mask[window] != VOID)).any():
            objects.append((labels.index(mask[window][area][0]), (window, _slit(area))))
            rest[window][area] = 0
    others = [(at, piece) for at, label in enumerate(labels) for piece in _without_holes(rest == label)]
    pieces = [*sorted(objects, key=_size, reverse=True), *sorted(others, key=_size, reverse=True)]
    own = len(pieces) if len(pieces) <= MOST else MOST - len(labels)
    ids = np.zeros(mask.shape, np.uint8)
    for rank, (at, (window, area)) in enumerate(pieces):
        ids[window][area] = 1 + (rank if rank < own else own + at)
    return ids


def _size(labelled: tuple[int, Piece]) -> int:
    return int(np.count_nonzero(labelled[1][1]))


def _slit(area: np.ndarray) -> np.ndarray:
    opened = np.zeros_like(area)
    for window, piece in _components(area):
        opened[window] |= slit_open(piece)
    return opened


def _without_holes(area: np.ndarray) -> Iterator[Piece]:
    for (rows, columns), whole in _components(area):
        for top, bottom in pairwise([0, *_cuts(whole), len(whole)]):
            yield from _components(whole[top:bottom], rows.start + top, columns.start)


def _components(area: np.ndarray, top: int = 0, left: int = 0) -> Iterator[Piece]:
    _, ids, boxes, _ = cv2.connectedComponentsWithStats(area.view(np.uint8))
    for at, (x, y, width, height, _) in enumerate(boxes[1:].tolist(), start=1):
        window = slice(top + y, top + y + height), slice(left + x, left + x + width)
        yield window, ids[y : y + height, x : x + width] == at


def _cuts(area: np.ndarray) -> list[int]:
    """The fewest rows such that a level cut above each of them opens every hole."""
    contours, hierarchy = cv2.findContours(area.view(np.uint8), cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    rims = [contour[:, 0, 1] for contour, (*_, parent) in zip(contours, hierarchy[0], strict=True) if parent >= 0]
    spans: list[list[int]] = []  # the first and last row that would serve all of some holes
    for last, first in sorted((int(rows.max()), int(rows.min()) + 1) for rows in rims):
        if spans and first <= spans[-1][1]:
            spans[-1][0] = max(spans[-1][0], first)
        else:
            spans.append([first, last])
    return [(first + last) // 2 for first, last in spans]
