"""Split a video at its cuts, and a long shot into spans, so that nothing ever holds a whole video.

A frame in which nothing has changed is held: it is not described, and gets the labels of the last frame that was.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import product

import cv2
import numpy as np

from coparse.media.flow import grey, optical_flow, residual
from coparse.media.images import resize
from coparse.media.video import Frame

SPAN = 128  # frames
THUMBNAIL = (64, 48)
CUT = 0.5  # the share of the contrast that motion may leave unexplained within a shot
CELL, NOISE = 4, 8  # a frame has changed if the mean of some square of so many pixels has, by more than this out of 255
OVERLAP = 0.4  # the least share of a frame that a fast pan leaves in view


@dataclass(frozen=True)
class Footage:
    """The frames of one span. If it continues a shot, its first frame is also the last of the span before."""

    frames: list[Frame]
    continues: bool
    held: list[int] = field(default_factory=list)  # the indices of the frames between and after those


@dataclass(frozen=True)
class Timeline:
    """Where a span lies in its video. A frame's position is its place in the span, from 0."""

    indices: np.ndarray  # each frame's index in the source
    keyframes: np.ndarray  # their positions
    continues: bool  # whether the first frame is also the last of the span before
    held: np.ndarray  # the indices of the held frames

    def shown(self) -> dict[int, int]:
        """For each frame's index, in order, the position that it is painted from. A shared frame is left out."""
        indices = np.sort(np.concatenate([self.indices[int(self.continues) :], self.held]))
        return dict(zip(indices.tolist(), (self.indices.searchsorted(indices, "right") - 1).tolist(), strict=True))


def split(frames: Iterable[Frame], hold: bool) -> Iterator[Footage]:
    span, before, last = Footage([], False), None, None
    for frame in frames:
        cells = resize(frame.pixels, (-(-frame.pixels.shape[0] // CELL), -(-frame.pixels.shape[1] // CELL)))
        if hold and last is not None and cv2.norm(cells, last, cv2.NORM_INF) <= NOISE:
            span.held.append(frame.index)
            continue
        thumbnail = cv2.resize(frame.pixels, THUMBNAIL, interpolation=cv2.INTER_AREA)
        if before is not None and is_cut(before, thumbnail):
            yield span
            span = Footage([], False)
        elif len(span.frames) == SPAN:
            yield span
            span = Footage(span.frames[-1:], True)
        span.frames.append(frame)
        before, last = thumbnail, cells
    yield span


def is_cut(before: np.ndarray, after: np.ndarray) -> bool:
    """Whether two thumbnails differ by more than flow can explain, or a shift of the whole that is too far for flow."""
    if _alike(before, after):
        return False
    (right, down), _ = cv2.phaseCorrelate(grey(before).astype(np.float32), grey(after).astype(np.float32))
    (width, height), right, down = THUMBNAIL, round(right), round(down)
    shifts = product((right % width, right % width - width), (down % height, down % height - height))
    return not any(
        _alike(_part(before, -x, -y), _part(after, x, y), follow=False)
        for x, y in shifts
        if (width - abs(x)) * (height - abs(y)) >= OVERLAP * width * height
    )


def _alike(before: np.ndarray, after: np.ndarray, follow: bool = True) -> bool:
    contrast = np.mean([cv2.meanStdDev(picture)[1].mean() for picture in (before, after)])
    allowed = CUT * contrast + 2 * follow  # noise is no cut in a black or blank picture
    if cv2.absdiff(before, after).mean() < allowed:
        return True
    return follow and bool(residual(after, before, optical_flow(grey(after), grey(before))).mean() <= allowed)


def _part(picture: np.ndarray, left: int, top: int) -> np.ndarray:
    """Less so many columns and rows at its start or, if they are negative, at its end."""
    return picture[max(top, 0) : min(top, 0) or None, max(left, 0) : min(left, 0) or None]
