"""Frames in, masks of what moves out, as a stream."""

import math
from collections.abc import Iterable, Iterator
from itertools import chain, islice

import cv2
import numpy as np

from coparse.assist.foreground.background import Background
from coparse.assist.foreground.groups import find_groups
from coparse.media.video import Frame
from coparse.system.workers import parallel

WARM_UP, SAMPLE = 100, 34  # the first background is learned from a sample of the first frames
LEAST_SHARE, LEAST_RESIDUAL = 0.1, 2.5  # a moving pixel passes both
LOST_AFTER = 50  # frames in a row that mostly move: the camera was turned, or a light was switched
LARGEST_HOLE = 0.01  # of the frame. A larger one is background, seen through a ring or between things
DISC = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (5, 5))


def moving(frames: Iterable[Frame], rank: int, lam: float, step: float) -> Iterator[tuple[Frame, np.ndarray]]:
    """Yield each frame with its uint8 mask, which is 255 where something moves."""
    stream = parallel(lambda frame: (frame, find_groups(frame.pixels)), frames)
    while first := list(islice(stream, WARM_UP)):
        sample = first[:: math.ceil(len(first) / SAMPLE)]
        background, lost = Background([frame.pixels for frame, _ in sample], rank, lam, step), 0
        for frame, groups in chain(first, stream):
            share, residual = background.split(frame.pixels, groups)
            mask = _tidy((share > LEAST_SHARE) & (residual > LEAST_RESIDUAL))
            yield frame, mask
            lost = lost + 1 if 2 * cv2.countNonZero(mask) > mask.size else 0
            if lost >= LOST_AFTER and background.seen >= len(first):
                break


def _tidy(found: np.ndarray) -> np.ndarray:
    """Drop specks, and close cracks and holes, where a thing happens to have the background's colour."""
    mask = cv2.morphologyEx(cv2.medianBlur(found.astype(np.uint8) * 255, 3), cv2.MORPH_CLOSE, DISC)
    contours, family = cv2.findContours(mask, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    for at, contour in enumerate(contours):
        if family[0, at, 3] >= 0 and cv2.contourArea(contour) < LARGEST_HOLE * mask.size:
            cv2.fillPoly(mask, [contour], (255,))
    return cv2.medianBlur(mask, 5)
