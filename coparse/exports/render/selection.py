"""Which of a run's pixels were chosen, and the masks that stand round each frame of a source."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from coparse.exports.render.areas import between
from coparse.media.images import relabel
from coparse.media.video import Frame
from coparse.results.records import FrameRecord
from coparse.results.run import Run


class Bracket(NamedTuple):
    """A frame of the source, and the nearest labelled frames up to it and from it on. At an end, one may be missing."""

    frame: Frame
    before: FrameRecord | None
    after: FrameRecord | None

    @property
    def own(self) -> FrameRecord | None:
        """None if the run skipped this frame."""
        return self.before if self.before is self.after else None

    @property
    def nearest(self) -> FrameRecord:
        return min(filter(None, self[1:]), key=lambda record: abs(record.index - self.frame.index))


def bracketed(frames: Iterable[Frame], records: Iterator[FrameRecord]) -> Iterator[Bracket]:
    before, after = None, next(records, None)
    for frame in frames:
        while after and after.index < frame.index:
            before, after = after, next(records, None)
        yield Bracket(frame, after if after and after.index == frame.index else before, after)


class Chosen(NamedTuple):
    """One frame's label ids, and its chosen pixels as 255 among 0.

    Where objects are chosen, kin has the pixels of their labels that are in no object, and others those of the
    objects that are not chosen.
    """

    mask: np.ndarray
    area: np.ndarray
    kin: np.ndarray | None = None
    others: np.ndarray | None = None


@dataclass(frozen=True)
class Selection:
    """The labels and objects that are chosen in one video. object_labels are the labels that those objects have."""

    run: Run
    video: str
    labels: frozenset[int]
    objects: frozenset[int] = frozenset()
    object_labels: frozenset[int] = frozenset()

    def read(self, record: FrameRecord) -> Chosen:
        mask = self.run.read_mask(self.video, record)
        area = _among(mask, self.labels)
        if not self.objects:
            return Chosen(mask, area)
        instances, table = self.run.read_instances(self.video, record), np.zeros(1 << 16, np.uint8)
        table[list(self.objects)] = 255
        area |= table[instances]
        alike, loose = _among(mask, self.object_labels) & ~area, between(instances, 0, 0)
        return Chosen(mask, area, alike & loose, alike & ~loose)

    def probability(self, record: FrameRecord, labels: frozenset[int], size: tuple[int, int]) -> np.ndarray:
        """The probability out of 255 of any of these labels, at a (height, width)."""
        planes = [at for at, label in enumerate(self.run.records[self.video].labels) if label in labels]
        if not planes:
            return np.zeros(size, np.uint8)
        total = self.run.read_scores(self.video, record)[..., planes].sum(axis=2).clip(max=255)
        return cv2.resize(total.astype(np.uint8), size[::-1])


def _among(mask: np.ndarray, labels: frozenset[int]) -> np.ndarray:
    return relabel(mask, [255 * (label in labels) for label in range(256)])
