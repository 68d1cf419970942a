"""Paint a video's frames, all in order or any one alone, in the same way for every method."""

from bisect import bisect_left
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass, field

import numpy as np

from coparse.describe.description import Description, Span
from coparse.errors import CoparseError, VideoError
from coparse.media.images import relabel
from coparse.media.video import Frame, Video
from coparse.paint.objects import lay
from coparse.paint.painted import Painted
from coparse.paint.refiners import Refiner, Unaries
from coparse.system.workers import cores, parallel, remembered

AHEAD = 16  # frames in flight, which at 4K are large
SPANS_AHEAD = 3  # spans that idle threads may be preparing


@dataclass
class Painter:
    """Paints one video. enforce may change each frame's mask of columns, and its scores, in place."""

    video: Video
    description: Description
    refiner: type[Refiner]
    unaries: Callable[[Span, int | None], Unaries]  # given a position, they need serve for that frame alone
    enforce: Callable[[int, np.ndarray, np.ndarray, np.ndarray | None, tuple[int, ...]], None]  # see _paint
    _last: tuple[Span, Refiner] | None = field(default=None, init=False)  # kept for the next frame that is asked for

    def frames(self) -> Generator[Painted, None, None]:
        return parallel(lambda ready: self._paint(*ready), self._in_order(), min(2 * cores(), AHEAD))

    def frame(self, index: int) -> Painted:
        """The frame with this index in the source, as `frames` gives it. It costs at most two spans' keyframes."""
        number, at = self.locate(index)
        if not (last := self._last) or last[0].number != number:
            last = span, refiner = self._prepare(Span(self.description, number))
            if span.timeline.continues:
                refiner.follow(self._prepare(Span(self.description, number - 1))[1])
            self._last = last
        return self._paint(last[1], at, self.video.frame(index))

    def sketch(self, span: Span, frame: Frame) -> Painted:
        """One frame of a span, from the few keyframes round it, and without a look at the span before."""
        at = self.locate(frame.index)[1]
        return self._paint(self.refiner(span, self.unaries(span, at)), at, frame)

    def locate(self, index: int) -> tuple[int, int]:
        """The number of a frame's span, and its position there."""
        number = bisect_left(self._indices, index, key=lambda indices: indices[-1])
        if number == len(self._indices) or index not in self._indices[number]:
            raise CoparseError(f'Frame {index} of "{self.video.name}" is not among those that were labelled.')
        return number, self._indices[number].index(index)

    @remembered
    def _indices(self) -> list[list[int]]:
        return [span.timeline.indices.tolist() for span in self.description.spans()]

    def _prepare(self, span: Span) -> tuple[Span, Refiner]:
        return span, self.refiner(span, self.unaries(span, None))

    def _in_order(self) -> Iterator[tuple[Refiner, int, Frame]]:
        frames, earlier = self.video.frames(), None
        for span, refiner in parallel(self._prepare, self.description.spans(), SPANS_AHEAD):
            if earlier and span.timeline.continues:
                refiner.follow(earlier)
            earlier = refiner
            for at in range(span.timeline.continues, len(span.timeline.indices)):
                frame = next(frames, None)
                if frame is None or frame.index != span.timeline.indices[at]:
                    raise VideoError(f"{self.video.path}: changed during the run. Give the command again.")
                yield refiner, at, frame

    def _paint(self, refiner: Refiner, at: int, frame: Frame) -> Painted:
        columns, scores = refiner(at, frame.pixels)
        ids = None if refiner.layers is None else lay(refiner.layers, at, frame.pixels, columns, scores)
        laid = columns.copy() if refiner.layers else None
        self.enforce(frame.index, columns, scores, ids, refiner.labels)
        if ids is not None and laid is not None:
            ids[columns != laid] = 0
        return Painted(frame, relabel(columns, refiner.labels), scores, refiner.labels, ids)
