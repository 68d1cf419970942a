"""Join the two hint mechanisms to what a video's tags decided."""

from collections import Counter
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from coparse.annotations.hints import Hint, group_labels
from coparse.annotations.ignore import Ignore
from coparse.describe.description import Span
from coparse.hints.constraints import hinted_frames
from coparse.hints.enforce import denials, enforce, stated
from coparse.hints.examples import examples_of, video_hash
from coparse.hints.kinds import Examples, Learner
from coparse.hints.objects import SAME, HintedObjects, apart_from
from coparse.hints.spread import Prior, spread
from coparse.paint.objects import Layer
from coparse.paint.refiners import Unaries, keyframes_for
from coparse.pipeline.decisions import MOST_IDS, Decisions
from coparse.system.workers import remembered


@dataclass(frozen=True)
class Corrections:
    """For one video. Any thread may use it."""

    decisions: Decisions
    drawn: Mapping[int, Sequence[Hint]]  # by frame index
    hints: Mapping[int, Sequence[Hint]]  # the same, with those of a held frame on the frame that it holds
    objects: HintedObjects | None
    stored: Sequence[Examples]  # the collection's, or a model's
    things: Container[int]
    ignore: Ignore

    @remembered
    def groups(self) -> dict[int, int]:
        return group_labels(hint for each in self.hints.values() for hint in each)

    @remembered
    def individuals(self) -> set[int]:
        """The new names that no frame gives to two objects, or to anything else. They stay on their objects."""
        if not (objects := self.objects):
            return set()
        frames = {
            frame: Counter({each.number: each.label for each in objects.outlines[frame]}.values())
            for frame in self.hints
        }
        hinted = {(hint.label, frames[frame][hint.label] == 1) for frame, each in self.hints.items() for hint in each}
        return {label for label, _ in hinted if label in objects.names and (label, False) not in hinted}

    @remembered
    def own(self) -> list[Examples]:
        """What this video's hints teach."""
        parts: list[Examples] = []
        for span in self.decisions.spans() if self.hints else ():
            if frames := hinted_frames(span, self.hints):
                prior = self._prior(span)
                parts = [Examples.join([*parts, *(self._examples(prior, at) for at in frames)])]
        return parts

    @remembered
    def examples(self) -> Examples | None:
        own = video_hash(self.decisions.description.folder.name)
        parts = [*self.own, *(each[each.videos != own] if self.hints else each for each in self.stored)]
        return Examples.join(parts) if any(len(part.turns) for part in parts) else None

    def unaries(self, span: Span, only: int | None = None) -> Unaries:
        """With only, they serve for the frame at that position alone."""
        if not (self.hints or self.examples):
            return replace(self.decisions.tagged(span)[0], only=only)
        prior = self._prior(span)
        unaries, layers = replace(prior.unaries, only=only), self._layers(span)
        if self.examples and len((learner := Learner(self.examples, unaries.labels, prior.opened)).weights):
            keys = keyframes_for(span.timeline.keyframes, only if prior.on_patches else None, 1)
            things = {column for column, label in enumerate(unaries.labels) if label in self.things}
            return spread(learner, replace(prior, unaries=unaries), keys, layers, things)
        return replace(
            unaries,
            layers=None if unaries.layers is None else tuple(each for each in layers if each.column or each.hinted),
        )

    def enforce(
        self, index: int, columns: np.ndarray, scores: np.ndarray, ids: np.ndarray | None, labels: tuple[int, ...]
    ) -> None:
        """Hold a painted frame to its own hints, and clear what is ignored, in place."""
        if hints := self.drawn.get(index):
            denied = denials(hints, self.groups, self._numbers, np.zeros(columns.shape, int) if ids is None else ids)
            enforce(columns, scores, stated(hints, self.groups), denied, labels, self.decisions.task.complete)
        if self.ignore != Ignore():
            columns[self.ignore(columns.shape)] = 0
            scores[self.ignore(scores.shape[:2])] = 255 * (np.array(labels) == 0)

    @property
    def _numbers(self) -> dict[int | None, int]:
        return {piece.group: _id(piece.number) for piece in self.objects.pieces} if self.objects else {}

    def _prior(self, span: Span) -> Prior:
        unaries, decisions = self.decisions.tagged(span)[0], self.decisions
        opened = [decisions.opened[label] and label not in self.individuals for label in unaries.labels]
        return Prior(span, unaries, decisions.on_patches, torch.tensor(opened))

    def _layers(self, span: Span) -> list[Layer]:
        """Every object of a span, with column 0 if it has no label."""
        (unaries, found), identities = self.decisions.tagged(span), self.decisions.identities
        ids, pieces = identities[span.number] if identities else (), []
        if self.objects:
            ids, pieces = self.objects.ids(span), self.objects.pieces
        layers = [
            found.get(track) or Layer(span.tracks.of(track), 0, 0, _id(number))
            for track, number in enumerate(ids)
            if all(piece.found != number for piece in pieces)
        ]
        for piece in pieces:
            if self.objects and piece.label is not None and (masks := self.objects.masks(piece, span)):
                column, number = unaries.labels.index(piece.label), _id(piece.number)
                parts = {part for track in found if ids[track] == piece.found for part in found[track].parts}
                if not piece.label:  # scenery stays where an object is deleted
                    parts = {at for at, label in enumerate(unaries.labels) if label not in self.things}
                counted = piece.label in self.things or bool(piece.label and piece.group is not None)
                layers = [
                    each if each.hinted else replace(each, masks=apart_from(each.masks, masks)) for each in layers
                ]
                layers.append(Layer(masks, column, 1, number * counted, tuple(parts - {column}), hinted=True))
        return layers

    def _teaches(self, label: int | None, group: int | None) -> bool:
        """Naming an individual or deleting an object says nothing of its look-alikes."""
        deleted = self.objects is not None and group is not None and not self.groups[group]
        return label not in self.individuals and not deleted

    def _examples(self, prior: Prior, at: int) -> Examples:
        span, labels, width = prior.span, list(prior.unaries.labels), len(self.decisions.task.names)
        index, size = int(span.timeline.indices[at]), span.ids.shape[1:]
        hints = [hint for hint in self.hints[index] if self._teaches(hint.label, hint.group)]
        outlined = sorted(self.objects.outlines[index].items(), key=lambda pair: -pair[1].area) if self.objects else []
        ids, found = np.zeros(size, int), np.ones(size)  # the objects from tags, and the area of the one on top
        for layer in sorted(
            (each for each in prior.unaries.layers or () if at in each.masks), key=lambda each: -each.masks[at].area
        ):
            area = layer.masks[at].cover(size) > 0.5
            ids[area], found[area] = layer.number, layer.masks[at].area
        outlines = [  # less the smaller objects in them, such as a face in a person
            (each.label or 0, (mask.cover(size) > 0.5) & (found > SAME * mask.area))
            for each, mask in outlined
            if self._teaches(each.label, each.group)
        ]
        denied = np.zeros((width, *size), bool)
        for label, area in denials(hints, self.groups, self._numbers, ids).items():
            denied[label] = area

        def priors(key: int) -> Tensor:
            return torch.zeros(width, *prior.size).index_copy_(0, torch.tensor(labels), prior(key))

        return examples_of(span, at, stated(hints, self.groups), outlines, denied, priors)


def _id(number: int) -> int:
    return (number - 1) % MOST_IDS + 1
