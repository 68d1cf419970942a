"""Split a video at its cuts, and a long shot into spans, so that nothing ever holds a whole video."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from coparse.media.flow import grey, optical_flow, residual
from coparse.media.video import Frame

SPAN = 128  # frames
THUMBNAIL = (64, 48)
CUT = 0.5  # the share of the contrast that motion may leave unexplained within a shot


@dataclass(frozen=True)
class Footage:
    """The frames of one span. If it continues a shot, its first frame is also the last of the span before."""

    frames: list[Frame]
    continues: bool


@dataclass(frozen=True)
class Timeline:
    """Where a span lies in its video. A frame's position is its place in the span, from 0."""

    indices: np.ndarray  # each frame's index in the source
    keyframes: np.ndarray  # their positions
    continues: bool  # whether the first frame is also the last of the span before


def split(frames: Iterable[Frame]) -> Iterator[Footage]:
    span, before = Footage([], False), None
    for frame in frames:
        thumbnail = cv2.resize(frame.pixels, THUMBNAIL, interpolation=cv2.INTER_AREA)
        if before is not None and is_cut(before, thumbnail):
            yield span
            span = Footage([], False)
        elif len(span.frames) == SPAN:
            yield span
            span = Footage(span.frames[-1:], True)
        span.frames.append(frame)
        before = thumbnail
    yield span


def is_cut(before: np.ndarray, after: np.ndarray) -> bool:
    """Whether two thumbnails differ by more than motion can explain."""
    contrast = np.mean([cv2.meanStdDev(picture)[1].mean() for picture in (before, after)])
    allowed = CUT * contrast + 2  # noise is no cut in a black or blank picture
    if cv2.absdiff(before, after).mean() < allowed:
        return False
    return bool(residual(after, before, optical_flow(grey(after), grey(before))).mean() > allowed)
