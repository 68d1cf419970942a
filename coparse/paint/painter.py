"""Apply a verdict to a video, one span at a time, in the same way for every method."""

from collections.abc import Generator, Iterator, Mapping, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from torch import Tensor

from coparse.describe.description import Description, Span
from coparse.errors import VideoError
from coparse.labellers.base import Bag, Task, Verdict
from coparse.media.hints import Hint
from coparse.media.ignore import Ignore
from coparse.media.video import Frame, Video
from coparse.paint.brushes import Brush, EdgeBrush, RegionBrush
from coparse.paint.hints import obey, tell
from coparse.paint.painted import Painted
from coparse.workers import parallel


@dataclass(frozen=True)
class Painter:
    """Paints one video. hints is keyed by frame index."""

    verdict: Verdict
    bag: Bag
    task: Task
    words: Tensor
    hints: Mapping[int, Sequence[Hint]]
    ignore: Ignore
    refine: bool

    def paint(self, video: Video, description: Description) -> Generator[Painted, None, None]:
        return parallel(self._finish, self._strokes(video, description))

    def _strokes(self, video: Video, description: Description) -> Iterator[tuple[Brush, int, Frame]]:
        frames, brush = video.frames(), None
        for span in description.spans():
            brush = self._brush(span, brush if span.continues else None)
            for at in range(span.continues, len(span.indices)):
                frame = next(frames, None)
                if frame is None or frame.index != span.indices[at]:
                    raise VideoError(f"{video.path}: changed during the run. Give the command again.")
                yield brush, at, frame

    def _brush(self, span: Span, earlier: Brush | None) -> Brush:
        opened, labels = self.task.opened(self.bag.tags), list(self.verdict.labels)
        allowed = tell(span, self.hints, opened).allowed[:, labels]
        allowed[~allowed.any(axis=1)] = opened[labels]
        if (fixed := self.verdict.fixed) is not None:
            rows = (fixed >= 0) & (self.bag.places[:, 0] == span.number) & (self.bag.marks < 0)
            allowed[self.bag.places[rows, 1].numpy()] = fixed[rows, None].numpy() == labels
        if not self.refine:
            return RegionBrush(span, self.verdict.score(span.region_rows(self.words, np.arange(len(allowed)))), allowed)
        logits, free = self.verdict.score(span.patch_rows(self.words)), (allowed == opened[labels]).all()
        logits[:, ~opened[labels]] = -np.inf
        allowed[(allowed == opened[labels]).all(axis=1)] = True
        return EdgeBrush(span, logits, None if free else allowed, earlier if isinstance(earlier, EdgeBrush) else None)

    def _finish(self, stroke: tuple[Brush, int, Frame]) -> Painted:
        brush, at, frame = stroke
        labels = self.verdict.labels
        columns, scores = brush(at, frame.pixels)
        if frame.index in self.hints:
            obey(columns, scores, self.hints[frame.index], labels, self.task.complete)
        if self.ignore != Ignore():
            columns[self.ignore(columns.shape)] = 0
            scores[self.ignore(scores.shape[:2])] = 255 * (np.array(labels) == 0)
        return Painted(frame, cv2.LUT(columns, np.resize(np.array(labels, np.uint8), 256)), scores, labels)
