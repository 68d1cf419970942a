"""Which of a video's frames are labelled."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TypeVar

from coparse.errors import CoparseError

T = TypeVar("T")

SLACK = 1e-3  # seconds: Matroska rounds times to the millisecond


@dataclass(frozen=True)
class Sampling:
    """Every stride-th frame of the source, or at most fps frames a second, from start up to end (in seconds)."""

    stride: int = 1
    fps: float | None = None
    start: float | None = None
    end: float | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.stride, int) or self.stride < 1:
            raise CoparseError(f"stride={self.stride} is not a whole number from 1. stride=5 keeps every fifth frame.")
        for option, value in (("fps", self.fps), ("start", self.start), ("end", self.end)):
            if value is not None and not (isinstance(value, int | float) and 0 <= value < math.inf):
                raise CoparseError(f"{option}={value} is not a number from 0. Times are in seconds, such as 90.5.")
        if self.fps == 0:
            raise CoparseError("fps=0 keeps no frame. fps=0.5 keeps one frame in two seconds.")
        if self.fps and self.stride > 1:
            raise CoparseError("stride= and fps= both thin out the frames. Give only one.")
        if self.end is not None and self.end <= (self.start or 0):
            raise CoparseError(f"end={self.end} is not after start={self.start or 0}. Both are times in seconds.")

    def select(self, timed: Iterable[tuple[float, T]]) -> Iterator[tuple[int, float, T]]:
        """Yield (index, time, item) for the kept ones among a source's (time, item), and read no further than end."""
        start, last_tick = self.start or 0, -1
        for index, (time, item) in enumerate(timed):
            if self.end is not None and time + SLACK >= self.end:
                return
            tick = math.floor((time + SLACK - start) * self.fps) if self.fps else index
            if time + SLACK >= start and index % self.stride == 0 and tick > last_tick:
                last_tick = tick
                yield index, time, item

    def estimate(self, seconds: float, rate: float) -> int:
        """About how many frames are kept of a source with this length and frame rate."""
        span = min(seconds, self.end or seconds) - (self.start or 0)
        return max(1, math.ceil(span * min(rate / self.stride, self.fps or rate) - 0.05))
