"""Join a method's verdicts to a video's tags and hints, as the scores that painting refines."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from threading import Lock

import numpy as np
from torch import Tensor

from coparse.annotations.hints import Hint
from coparse.annotations.ignore import Ignore
from coparse.describe.description import Span
from coparse.hints.constraints import constraints_of
from coparse.hints.enforce import enforce
from coparse.hints.exemplars import Exemplars
from coparse.hints.retouch import Retouch
from coparse.labellers.base import Bag, Task, Verdict
from coparse.paint.refiners import Unaries


@dataclass(frozen=True)
class Decisions:
    """For one video. Any thread may use it."""

    decide: Callable[[int], tuple[Bag, Verdict]]  # from a span's number, for its section
    task: Task
    words: Tensor
    hints: Mapping[int, Sequence[Hint]]  # by frame index
    exemplars: Exemplars
    ignore: Ignore
    on_patches: bool  # see Refiner
    _deciding: Lock = field(default_factory=Lock)  # so that a section's spans wait for one verdict

    def unaries(self, span: Span) -> Unaries:
        with self._deciding:
            bag, verdict = self.decide(span.number)
        labels, opened = list(verdict.labels), self.task.opened(bag.tags)
        regions = constraints_of(span, self.hints, opened)[0]
        allowed, opened = regions.allowed[:, labels], opened[labels]
        # Patches follow a box better than supervoxels do, which may stray into it or out of it on other frames.
        allowed[~allowed.any(axis=1) | (self.on_patches & (regions.marks < 0))] = opened
        if verdict.fixed is not None:
            rows = (verdict.fixed >= 0) & (bag.places[:, 0] == span.number) & (bag.marks < 0)
            allowed[bag.places[rows, 1].numpy()] = verdict.fixed[rows, None].numpy() == labels
        if not self.on_patches:
            logits = verdict.score(span.region_rows(self.words, np.arange(len(allowed))))
            return Unaries(verdict.labels, logits, allowed)
        logits = verdict.score(patches := span.patch_rows(self.words))
        logits[:, ~opened] = -np.inf
        allowed[(allowed == opened).all(axis=1)] = True
        if not any(self.exemplars.get(label) for label in labels):
            return Unaries(verdict.labels, logits, allowed)
        retouch = Retouch(span, patches, logits, verdict, self.exemplars, self.task)
        return Unaries(verdict.labels, retouch.logits, allowed, retouch)

    def enforce(self, index: int, columns: np.ndarray, scores: np.ndarray, labels: tuple[int, ...]) -> None:
        """Hold a painted frame to its own hints, and clear what is ignored, in place."""
        if index in self.hints:
            enforce(columns, scores, self.hints[index], labels, self.task.complete)
        if self.ignore != Ignore():
            columns[self.ignore(columns.shape)] = 0
            scores[self.ignore(scores.shape[:2])] = 255 * (np.array(labels) == 0)
