"""Join a method's verdicts to a video's tags and hints, as the scores that painting refines."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from threading import Lock

import numpy as np
import torch
from torch import Tensor

from coparse.annotations.hints import Hint
from coparse.annotations.ignore import Ignore
from coparse.describe.description import Span
from coparse.describe.identities import Identities
from coparse.hints.constraints import constraints_of
from coparse.hints.enforce import enforce
from coparse.hints.exemplars import Exemplars
from coparse.hints.retouch import Retouch
from coparse.labellers.base import Bag, Task, Verdict
from coparse.labellers.context import context_terms
from coparse.paint.objects import Layer
from coparse.paint.refiners import Unaries

WHOLE = 0.9  # a patch with this share in an object is wholly in it
PART = 0.02  # a label that wins on this share of those is a part of the object
MOST_IDS = 2**16 - 1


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
    identities: Identities | None  # None where no objects are found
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
        layers = None
        if self.identities is not None:
            logits, layers = _with_objects(logits, span, self.identities[span.number], verdict)
        if not any(self.exemplars.get(label) for label in labels):
            return Unaries(verdict.labels, logits, allowed, layers=layers)
        retouch = Retouch(span, patches, logits, verdict, self.exemplars, self.task)
        return Unaries(verdict.labels, retouch.logits, allowed, retouch, layers)

    def enforce(self, index: int, columns: np.ndarray, scores: np.ndarray, labels: tuple[int, ...]) -> None:
        """Hold a painted frame to its own hints, and clear what is ignored, in place."""
        if index in self.hints:
            enforce(columns, scores, self.hints[index], labels, self.task.complete)
        if self.ignore != Ignore():
            columns[self.ignore(columns.shape)] = 0
            scores[self.ignore(scores.shape[:2])] = 255 * (np.array(labels) == 0)


def _with_objects(logits: Tensor, span: Span, ids: Sequence[int], verdict: Verdict) -> tuple[Tensor, tuple[Layer, ...]]:
    """The patches' logits, once the labelled objects have had their say, and those objects' layers."""
    tracks = [track for track, number in enumerate(ids) if number in verdict.objects]
    if not tracks:
        return logits, ()
    named, cover = [verdict.objects[ids[track]] for track in tracks], torch.from_numpy(span.objects.cover[tracks]) / 255
    columns, confidences = [verdict.labels.index(each.label) for each in named], [each.confidence for each in named]

    def in_context(hollow: Sequence[bool] | None) -> Tensor:
        terms = context_terms(cover, columns, confidences, len(verdict.labels), hollow)
        return logits + sum(verdict.context.get(name, 0) * term for name, term in terms.items())

    best, layers = in_context(None).argmax(dim=1), []
    for track, own, column, each in zip(tracks, cover.flatten(1) > WHOLE, columns, named, strict=True):
        won = (best[own].bincount() > PART * own.sum()).nonzero()[:, 0].tolist()
        parts = tuple(other for other in won if other not in (0, *columns))
        number = each.number and (each.number - 1) % MOST_IDS + 1
        layers.append(Layer(span.tracks.of(track), column, each.confidence, number, parts))
    return in_context([not layer.parts for layer in layers]), tuple(layers)
