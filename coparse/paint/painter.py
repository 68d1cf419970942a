"""Apply verdicts to a video, one span at a time, in the same way for every method."""

from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from torch import Tensor

from coparse.annotations.hints import Hint
from coparse.annotations.ignore import Ignore
from coparse.describe.description import Description, Span
from coparse.errors import VideoError
from coparse.hints.constraints import tell
from coparse.hints.obey import obey
from coparse.hints.retouch import Retouch
from coparse.hints.swatches import Swatches
from coparse.labellers.base import Bag, Task, Verdict
from coparse.media.images import relabel
from coparse.media.video import Frame, Video
from coparse.paint.brushes import Brush, EdgeBrush, RegionBrush
from coparse.paint.painted import Painted
from coparse.system.workers import cores, parallel

AHEAD = 16  # frames in flight, which at 4K are large
BRUSHES = 3  # spans that idle threads may be preparing

Decided = tuple[Description, Bag, Verdict]  # a section, its sample, and what the method made of that
Ready = tuple[Brush, tuple[int, ...], int, Frame]  # with its columns' labels, and the frame's place in its span


@dataclass(frozen=True)
class Painter:
    """Paints one video. hints is keyed by frame index."""

    task: Task
    words: Tensor
    hints: Mapping[int, Sequence[Hint]]
    ignore: Ignore
    refine: bool
    swatches: Swatches

    def paint(self, video: Video, sections: Iterable[Decided]) -> Generator[Painted, None, None]:
        return parallel(self._finish, self._frames(video, sections), min(2 * cores(), AHEAD))

    def _frames(self, video: Video, sections: Iterable[Decided]) -> Iterator[Ready]:
        def prepare(work: tuple[Span, Bag, Verdict]) -> tuple[Span, tuple[int, ...], Brush]:
            return work[0], work[2].labels, self._brush(*work)

        frames, earlier = video.frames(), None
        for span, labels, brush in parallel(prepare, self._spans(sections), BRUSHES):
            if span.continues and isinstance(brush, EdgeBrush) and isinstance(earlier, EdgeBrush):
                brush.follow(earlier)
            earlier = brush
            for at in range(span.continues, len(span.indices)):
                frame = next(frames, None)
                if frame is None or frame.index != span.indices[at]:
                    raise VideoError(f"{video.path}: changed during the run. Give the command again.")
                yield brush, labels, at, frame

    def _spans(self, sections: Iterable[Decided]) -> Iterator[tuple[Span, Bag, Verdict]]:
        hinted = {hint.label for hints in self.hints.values() for hint in hints}
        for section, bag, verdict in sections:
            if not hinted.issubset(verdict.labels):
                verdict = verdict.within(tuple(sorted(hinted.union(verdict.labels))))
            yield from ((span, bag, verdict) for span in section.spans())

    def _brush(self, span: Span, bag: Bag, verdict: Verdict) -> Brush:
        labels, opened = list(verdict.labels), self.task.opened(bag.tags)
        told = tell(span, self.hints, opened)[0]
        allowed, opened = told.allowed[:, labels], opened[labels]
        # Patches follow a box better than supervoxels do, which may stray into it or out of it on other frames.
        allowed[~allowed.any(axis=1) | (self.refine & (told.marks < 0))] = opened
        if verdict.fixed is not None:
            rows = (verdict.fixed >= 0) & (bag.places[:, 0] == span.number) & (bag.marks < 0)
            allowed[bag.places[rows, 1].numpy()] = verdict.fixed[rows, None].numpy() == labels
        if not self.refine:
            return RegionBrush(span, verdict.score(span.region_rows(self.words, np.arange(len(allowed)))), allowed)
        logits = verdict.score(patches := span.patch_rows(self.words))
        logits[:, ~opened] = -np.inf
        allowed[(allowed == opened).all(axis=1)] = True
        fixed = None if allowed.all() else allowed
        if not any(self.swatches.get(label) for label in labels):
            return EdgeBrush(span, logits, fixed)
        retouch = Retouch(span, patches, logits, verdict, self.swatches, self.task)
        return EdgeBrush(span, retouch.logits, fixed, retouch)

    def _finish(self, ready: Ready) -> Painted:
        brush, labels, at, frame = ready
        columns, scores = brush(at, frame.pixels)
        if frame.index in self.hints:
            obey(columns, scores, self.hints[frame.index], labels, self.task.complete)
        if self.ignore != Ignore():
            columns[self.ignore(columns.shape)] = 0
            scores[self.ignore(scores.shape[:2])] = 255 * (np.array(labels) == 0)
        return Painted(frame, relabel(columns, labels), scores, labels)
