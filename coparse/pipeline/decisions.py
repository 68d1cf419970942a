"""Join a method's verdicts to a video's tags, as the scores that painting refines."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from threading import Lock
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor

from coparse.annotations.hints import Hint
from coparse.describe.description import Description, Span
from coparse.describe.identities import Identities
from coparse.hints.constraints import constraints_of
from coparse.labellers.base import Bag, Task, Verdict
from coparse.labellers.context import context_terms
from coparse.paint.objects import Layer
from coparse.paint.refiners import Unaries

WHOLE = 0.9  # a patch with this share in an object is wholly in it
PART = 0.02  # a label that wins on this share of those is a part of the object
MOST_IDS = 2**16 - 1
RECENT = 2  # spans

T = TypeVar("T")


@dataclass(frozen=True)
class Decisions:
    """For one video. Any thread may use it."""

    description: Description
    decide: Callable[[int], tuple[Bag, Verdict]]  # from a span's number, for its section
    task: Task
    words: Tensor
    opened: np.ndarray  # (labels,) bool: those that the video may show
    hints: Mapping[int, Sequence[Hint]]  # by frame index: those that the method has read
    unforced: frozenset[int]  # the labels that are left to the hints, and not forced on the video
    on_patches: bool  # see Refiner
    identities: Identities | None  # None where no objects are found
    recent: dict[int, Span]  # the last few spans, with what was read of them
    _deciding: Lock = field(default_factory=Lock)  # so that a section's spans wait for one verdict
    _tagged: dict[int, tuple[Unaries, dict[int, Layer]]] = field(default_factory=dict)

    def span(self, number: int) -> Span:
        return _recent(self.recent, number, lambda: Span(self.description, number))

    def spans(self) -> Iterator[Span]:
        return (self.recent.get(span.number, span) for span in self.description.spans())

    def tagged(self, span: Span) -> tuple[Unaries, dict[int, Layer]]:
        """The result from tags, and its layers by track. Do not change them."""
        return _recent(self._tagged, span.number, lambda: self._unaries(span))

    def verdict(self, number: int) -> tuple[Bag, Verdict]:
        with self._deciding:
            return self.decide(number)

    def _unaries(self, span: Span) -> tuple[Unaries, dict[int, Layer]]:
        bag, verdict = self.verdict(span.number)
        labels, opened = list(verdict.labels), self.task.opened(bag.tags)
        regions = constraints_of(span, self.hints, opened)[0]
        allowed, opened = regions.allowed[:, labels], opened[labels]
        # Patches follow a box better than supervoxels do, which may stray into it or out of it on other frames.
        allowed[~allowed.any(axis=1) | (self.on_patches & (regions.marks < 0))] = opened
        if verdict.fixed is not None:
            rows = (verdict.fixed >= 0) & (bag.places[:, 0] == span.number) & (bag.marks < 0)
            rows &= ~torch.isin(verdict.fixed, torch.tensor([*self.unforced], dtype=torch.long))
            allowed[bag.places[rows, 1].numpy()] = verdict.fixed[rows, None].numpy() == labels
        if not self.on_patches:
            logits = verdict.score(span.region_rows(self.words, np.arange(len(allowed))))
            return Unaries(verdict.labels, logits, allowed), {}
        logits = verdict.score(span.patch_rows(self.words))
        logits[:, ~opened] = -np.inf
        allowed[(allowed == opened).all(axis=1)] = True
        if self.identities is None:
            return Unaries(verdict.labels, logits, allowed), {}
        logits, layers = _with_objects(logits, span, self.identities[span.number], verdict)
        return Unaries(verdict.labels, logits, allowed, tuple(layers.values())), layers


def _recent(kept: dict[int, T], number: int, make: Callable[[], T]) -> T:
    if (value := kept.get(number)) is None:
        kept[number] = value = make()
        for old in list(kept)[:-RECENT]:
            kept.pop(old, None)
    return value


def _with_objects(logits: Tensor, span: Span, ids: Sequence[int], verdict: Verdict) -> tuple[Tensor, dict[int, Layer]]:
    """The patches' logits, once the labelled objects have had their say, and those objects' layers."""
    tracks = [track for track, number in enumerate(ids) if number in verdict.objects]
    if not tracks:
        return logits, {}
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
    return in_context([not layer.parts for layer in layers]), dict(zip(tracks, layers, strict=True))
