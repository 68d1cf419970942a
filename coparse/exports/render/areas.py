"""Geometry on areas: uint8 pictures with 255 inside and 0 outside."""

import math
from collections.abc import Iterator

import cv2
import numpy as np

Box = tuple[slice, slice]

JOINED = np.ones((5, 5), np.uint8)  # parts that touch when grown by this are one piece


def between(values: np.ndarray, low: float, high: float) -> np.ndarray:
    """The area whose values are from low to high."""
    return cv2.inRange(values, low, high)


def box_of(area: np.ndarray, pad: float = 0) -> Box | None:
    """The box round all that is not 0, widened by pad."""
    left, top, width, height = cv2.boundingRect(area)
    return widened((slice(top, top + height), slice(left, left + width)), pad) if width else None


def widened(box: Box, pad: float) -> Box:
    rows, columns = (slice(max(side.start - math.ceil(pad), 0), side.stop + math.ceil(pad)) for side in box)
    return rows, columns


def pieces(area: np.ndarray, pad: float = 0) -> Iterator[tuple[Box, np.ndarray, float]]:
    """Each piece's box, the piece within that box, and its size: the root of its area. The box is pad sizes wider."""
    if not (whole := box_of(area, len(JOINED))):
        return
    ids = np.zeros(area.shape, np.int32)
    _, ids[whole], stats, _ = cv2.connectedComponentsWithStats(cv2.dilate(area[whole], JOINED))
    for number, (left, top, width, height, grown) in enumerate(stats[1:].tolist(), 1):
        top, left = top + whole[0].start, left + whole[1].start
        box = widened((slice(top, top + height), slice(left, left + width)), pad * math.sqrt(grown))
        piece = area[box] * (ids[box] == number)
        yield box, piece, math.sqrt(cv2.countNonZero(piece))


def distance_to(area: np.ndarray) -> np.ndarray:
    return cv2.distanceTransform(~area, cv2.DIST_L2, cv2.DIST_MASK_5)


def figures(area: np.ndarray, pad: float = 0, reach: float = 0.2) -> Iterator[tuple[Box, np.ndarray, float]]:
    """As pieces, but those that meet when grown by reach times their sizes are one: a person behind a post."""
    grown = np.zeros_like(area)
    for box, piece, size in pieces(area, reach):
        grown[box] |= between(distance_to(piece), 0, reach * size)
    for box, piece, _ in pieces(grown, pad):
        figure = piece & area[box]
        yield box, figure, math.sqrt(cv2.countNonZero(figure))


def with_margin(area: np.ndarray, margin: float) -> np.ndarray:
    """Grow each figure by that share of its size, or by 2 pixels, and close the clefts that are as narrow as that."""
    grown = np.zeros_like(area)
    for box, figure, size in figures(area, 3 * margin):
        cleft, distance = margin * size, distance_to(figure)
        closed = distance_to(~between(distance, 0, 2 * cleft)) > cleft
        grown[box][closed | (distance <= max(cleft, 2))] = 255
    return grown


def hulls(area: np.ndarray, reach: float) -> np.ndarray:
    """The convex hull of each figure."""
    filled = np.zeros_like(area)
    for box, figure, _ in figures(area, reach=reach):
        corner = np.array([box[1].start, box[0].start], np.int32)
        cv2.fillConvexPoly(filled, cv2.convexHull(cv2.findNonZero(figure)) + corner, 255)
    return filled


def touched(area: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Reduce an area to the cells that hold any of it, so that nothing thin is lost."""
    while area.shape[0] >= 2 * size[0] and area.shape[1] >= 2 * size[1]:
        area = cv2.copyMakeBorder(area, 0, area.shape[0] % 2, 0, area.shape[1] % 2, cv2.BORDER_REPLICATE)
        area = between(cv2.resize(area, None, fx=0.5, fy=0.5), 1, 255)
    return between(cv2.resize(area, size[::-1]), 1, 255)


def enlarged(area: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """An area at a larger size, with a smooth edge."""
    return between(cv2.resize(area, size[::-1]), 128, 255)


def opacity(area: np.ndarray, grow: float, feather: float) -> np.ndarray:
    """Move the edge outwards by grow pixels, and fade it from 255 to 0 over feather pixels, half on each side."""
    if not (grow or feather) or not (box := box_of(area, max(grow + feather / 2, 0) + 1)):
        return area
    inside, alpha = area[box], np.zeros_like(area)
    beyond = distance_to(inside) - 0.5  # pixels from the edge
    if grow < feather / 2:
        beyond = np.where(inside, 0.5 - distance_to(~inside), beyond)
    alpha[box] = (0.5 + (grow - beyond.clip(-1e6, 1e6)) / max(feather, 1e-3)).clip(0, 1) * 255 + 0.5
    return alpha
