"""Detect what is too small to see in a whole frame, on overlapping tiles of it (after Akyon et al., 2022)."""

from collections.abc import Callable
from dataclasses import replace
from itertools import product

import numpy as np

from coparse.networks.detector import Detection
from coparse.objects.masks import box_iou, pixels_of, sides_of, window_of, within
from coparse.system.workers import parallel

TILE = 0.6  # of the frame's sides. Any object that spans no more than the overlap lies whole in one of the four
EDGE = 0.01  # a box this near to a tile's inner edge has been cut by it
TWICE = 0.4  # the IoU of two detections of one object

Detect = Callable[[np.ndarray], list[Detection]]


def detect_tiled(detect: Detect, picture: np.ndarray) -> list[Detection]:
    """The whole picture's detections, and the small ones that its tiles add."""

    def on_tile(corner: tuple[float, ...]) -> list[Detection]:
        area = pixels_of(np.array([*corner, *np.add(corner, TILE)]), picture.shape[:2])
        window, found = window_of(area, picture.shape[:2]), []
        inner = (window > 0) & (window < 1)
        for each in detect(np.ascontiguousarray(picture[area])):
            box = within(window, np.array(each.box))
            if sides_of(box).max() < 2 * TILE - 1 and not (inner & (np.abs(box - window) < EDGE)).any():
                found.append(replace(each, box=tuple(box)))
        return found

    kept = detect(picture)
    small = [each for tile in parallel(on_tile, product((0, 1 - TILE), repeat=2)) for each in tile]
    for each in sorted(small, key=lambda each: -each.score):
        if all(box_iou(np.array(each.box), np.array(other.box)) < TWICE for other in kept):
            kept.append(each)
    return kept
