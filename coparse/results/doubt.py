"""Rank the places where a correction would mend most.

A frame's doubt is the share of its pixels that its probabilities expect to be wrong. A correction follows its object
through time and teaches the rest of its video, so the second place in a video is worth less than the first, and a frame
beside one that is listed already comes last.
"""

import heapq
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

from coparse.results.records import FrameRecord
from coparse.results.run import Run

STRETCH = 1.0  # seconds: frames within one are taken to show the same mistakes


@dataclass(frozen=True)
class Place:
    video: str
    frame: FrameRecord
    doubt: float

    @property
    def index(self) -> int:
        return self.frame.index

    @property
    def object(self) -> int | None:
        """The id of the object that holds most of the doubt, if one holds over half of it."""
        wrong = {each.id: each.pixels - each.mass / 255 for each in self.frame.objects}
        worst = max(wrong, key=wrong.__getitem__, default=None)
        return worst if worst and wrong[worst] > self.doubt * sum(self.frame.pixels) / 2 else None


def doubt_of(frame: FrameRecord) -> float:
    return 1 - sum(frame.mass) / sum(frame.pixels) / 255


def rank(run: Run, count: int, every: int = 1) -> list[Place]:
    """The places most worth a look, best first, among every n-th frame of each video."""
    ordered = (pair for video in run.videos for pair in _ordered(video, islice(run.frames(video), 0, None, every)))
    return [place for _, place in heapq.nsmallest(count, ordered, key=lambda pair: pair[0])]


def _ordered(video: str, frames: Iterable[FrameRecord]) -> Iterator[tuple[tuple[int, float], Place]]:
    """Each with its key: how many of its stretch come before it, and then its doubt over its turn in the video."""
    taken, turns = Counter[int](), Counter[int]()
    for place in sorted((Place(video, frame, doubt_of(frame)) for frame in frames), key=lambda place: -place.doubt):
        stretch = int(place.frame.time // STRETCH)
        earlier = taken[stretch]
        taken[stretch] += 1
        turns[earlier] += 1
        yield (earlier, -place.doubt / turns[earlier]), place
