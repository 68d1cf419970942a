"""Paint a video's frames, all in order or any one alone, in the same way for every method."""

from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass, field
from functools import cache, partial

import numpy as np

from coparse.describe.description import Description, Span
from coparse.errors import CoparseError, VideoError
from coparse.media.images import relabel
from coparse.media.video import Frame, Video
from coparse.paint.objects import lay
from coparse.paint.painted import Painted
from coparse.paint.refiners import Refiner, Unaries
from coparse.system.workers import cores, parallel

AHEAD = 16  # frames in flight, which at 4K are large
SPANS_AHEAD = 3  # spans that idle threads may be preparing

Refined = tuple[np.ndarray, np.ndarray, np.ndarray | None, tuple[int, ...]]  # columns, scores, ids and labels


@dataclass
class Painter:
    """Paints one video. enforce may change each frame's mask of columns, and its scores, in place."""

    video: Video
    description: Description
    refiner: type[Refiner]
    unaries: Callable[[Span, int | None], Unaries]  # given a position, they need serve for that frame alone
    enforce: Callable[[int, *Refined], None]  # given the frame's index
    _last: tuple[Span, Refiner] | None = field(default=None, init=False)  # kept for the next frame that is asked for

    def frames(self) -> Generator[Painted, None, None]:
        return parallel(lambda ready: self._paint(ready[0](), ready[1]), self._in_order(), min(2 * cores(), AHEAD))

    def frame(self, index: int) -> Painted:
        """The frame with this index in the source, as `frames` gives it. It costs at most two spans' keyframes."""
        number = self.locate(index)[0]
        if not (last := self._last) or last[0].number != number:
            last = span, refiner = self._prepare(Span(self.description, number))
            if span.timeline.continues:
                refiner.follow(self._prepare(Span(self.description, number - 1))[1])
            self._last = last
        return self._alone(last[1], self.video.frame(index))

    def sketch(self, span: Span, frame: Frame) -> Painted:
        """One frame of a span, from the few keyframes round it, and without a look at the span before."""
        return self._alone(self.refiner(span, self.unaries(span, self.locate(frame.index)[1])), frame)

    def locate(self, index: int) -> tuple[int, int, int]:
        """See Description.places."""
        if index not in self.description.places:
            raise CoparseError(f'Frame {index} of "{self.video.name}" is not among those that were labelled.')
        return self.description.places[index]

    def _alone(self, refiner: Refiner, frame: Frame) -> Painted:
        _, at, index = self.locate(frame.index)
        return self._paint(_refine(refiner, at, frame if index == frame.index else self.video.frame(index)), frame)

    def _prepare(self, span: Span) -> tuple[Span, Refiner]:
        return span, self.refiner(span, self.unaries(span, None))

    def _in_order(self) -> Iterator[tuple[Callable[[], Refined], Frame]]:
        frames, earlier = self.video.frames(), None
        for span, refiner in parallel(self._prepare, self.description.spans(), SPANS_AHEAD):
            if earlier and span.timeline.continues:
                refiner.follow(earlier)
            earlier = refiner
            for index, at in span.timeline.shown().items():
                frame = next(frames, None)
                if frame is None or frame.index != index:
                    raise VideoError(f"{self.video.path}: changed during the run. Give the command again.")
                if index == span.timeline.indices[at]:
                    refined = cache(partial(_refine, refiner, at, frame))  # for the frames that hold it too
                yield refined, frame

    def _paint(self, refined: Refined, frame: Frame) -> Painted:
        laid, scores, ids, labels = refined
        columns, scores = laid.copy(), np.copy(scores)
        self.enforce(frame.index, columns, scores, ids, labels)
        return Painted(frame, relabel(columns, labels), scores, labels, ids if ids is None else ids * (columns == laid))


def _refine(refiner: Refiner, at: int, frame: Frame) -> Refined:
    columns, scores = refiner(at, frame.pixels)
    ids = None if refiner.layers is None else lay(refiner.layers, at, frame.pixels, columns, scores)
    return columns, scores, ids, refiner.labels
