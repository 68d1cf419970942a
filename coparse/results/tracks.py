"""A video's objects, as the rows of tracks.csv and counts.csv."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from coparse.results.records import Count, FrameRecord, ObjectRecord


class Detection(NamedTuple):
    """One object on one frame. The box is in pixels, and x1 and y1 lie just past the object, as a slice's ends do."""

    frame: str
    time: float
    object: int
    label: str
    x0: int
    y0: int
    x1: int
    y1: int
    pixels: int
    confidence: float


@dataclass(frozen=True)
class Tracks:
    """A video's detections, by frame and then by object. Each pass over them reads them from disk."""

    frames: Callable[[], Iterator[FrameRecord]]
    names: Sequence[str]

    def __iter__(self) -> Iterator[Detection]:
        for frame in self.frames():
            for each in frame.objects:
                x0, y0, x1, y1 = each.box
                label = self.names[each.label]
                yield Detection(frame.name, frame.time, each.id, label, x0, y0, x1, y1, each.pixels, each.confidence)


class Census:
    """Counts each label's objects as a video's frames pass. An object counts under each label that it ever has."""

    def __init__(self) -> None:
        self._ids: dict[int, set[int]] = defaultdict(set)
        self._most = Counter[int]()

    def add(self, objects: Iterable[ObjectRecord]) -> None:
        at_once = Counter[int]()
        for each in objects:
            self._ids[each.label].add(each.id)
            at_once[each.label] += 1
        self._most |= at_once

    def counts(self) -> dict[int, Count]:
        return {label: Count(len(ids), self._most[label]) for label, ids in sorted(self._ids.items())}
