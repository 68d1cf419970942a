"""Carry the learner's corrections into one span's scores, and into the labels of its objects."""

from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from coparse.describe.description import Span
from coparse.describe.pooling import pool
from coparse.hints.kinds import FINE, Learner, enlarged
from coparse.media.images import resize_nearest
from coparse.paint.objects import Layer
from coparse.paint.refiners import Unaries

CHANGE = 0.3  # where the hints move this much of a cell's probability, it is painted from the learner alone
MOSTLY = 0.6  # an object takes the label that the hints give to this share of it
PART = 0.02  # and a label that they give to this share shows through it


@dataclass(frozen=True)
class Prior:
    """The result from tags, on a span's keyframes. opened is (columns,) bool: what the learner may give."""

    span: Span
    unaries: Unaries
    on_patches: bool
    opened: Tensor

    @property
    def size(self) -> tuple[int, int]:
        return FINE * self.span.patches.shape[1], FINE * self.span.patches.shape[2]

    def __call__(self, key: int) -> Tensor:
        """(columns, h, w) probabilities, for the cells."""
        logits, at = self.unaries.logits, int(self.span.timeline.keyframes[key])
        if not self.on_patches:
            return logits.softmax(dim=1)[resize_nearest(self.span.ids[at].astype(np.int32), self.size)].permute(2, 0, 1)
        prior = enlarged(logits.unflatten(0, self.span.patches.shape)[key].softmax(dim=2).permute(2, 0, 1))
        here = [layer for layer in self.unaries.layers or () if at in layer.masks]
        for layer in sorted(here, key=lambda layer: -layer.masks[at].area):
            share = layer.confidence * torch.from_numpy(layer.masks[at].cover(self.size))
            share *= 1 - prior[list(layer.parts)].sum(dim=0)
            prior = prior * (1 - share)
            prior[layer.column] += share
        return prior


def spread(
    learner: Learner, prior: Prior, keys: Iterable[int], layers: Sequence[Layer], things: Container[int]
) -> Unaries:
    """layers holds every object, with column 0 if it has no label. things are columns."""
    span, unaries = prior.span, prior.unaries
    pairs = {key: (before := prior(key), learner(span, key, before)) for key in keys}
    if not prior.on_patches:
        changes = [F.avg_pool2d(after - before, FINE).flatten(1).T for before, after in pairs.values()]
        change = pool(torch.cat(changes), span.pooling, np.arange(len(unaries.logits)))
        return replace(unaries, logits=(unaries.logits.softmax(dim=1) + change).clamp(min=1e-30).log())

    gates = {key: (after - before).clamp(min=0).sum(dim=0) / CHANGE for key, (before, after) in pairs.items()}
    best = {key: np.stack([each.numpy().argmax(axis=0) for each in pair]) for key, pair in pairs.items()}
    kept = []
    for layer in layers:
        places = {key: at for key in pairs if (at := int(span.timeline.keyframes[key])) in layer.masks}
        covers = {key: layer.masks[at].cover(prior.size) for key, at in places.items()}
        kept.append(new := _revised(layer, _shares(best, covers, len(prior.opened)), things))
        for key, cover in covers.items() if new.parts != layer.parts or (layer.column and not new.column) else ():
            gates[key] += torch.from_numpy(cover)  # what shows through must hold the object too
    corrections = {
        key: (F.normalize(after**3, p=1, dim=0), gates[key].clamp(max=1)) for key, (_, after) in pairs.items()
    }
    named = [new for new, old in zip(kept, layers, strict=True) if new.hinted or (new.column and old.column)]
    for new, old in sorted(zip(kept, layers, strict=True), key=lambda pair: -len(pair[0].masks)):
        if (
            new.column
            and not old.column
            and not any(new.column == each.column and _overlap(new, each) for each in named)
        ):
            named.append(new)
    return replace(unaries, corrections=corrections, layers=unaries.layers if unaries.layers is None else tuple(named))


def _shares(best: Mapping[int, np.ndarray], covers: Mapping[int, np.ndarray], columns: int) -> np.ndarray:
    """(2, columns): each one's share of an object's cells, before the hints and after. Its rim counts for little."""
    votes = np.zeros((2, columns))
    for key, cover in covers.items():
        weights = (cv2.erode(cover, np.ones((3, 3), np.uint8)) + cover / 100).ravel()
        votes += [np.bincount(each.ravel(), weights, columns) for each in best[key]]
    return votes / max(votes[0].sum(), 1e-9)


def _revised(layer: Layer, shares: np.ndarray, things: Container[int]) -> Layer:
    (before, after), top = shares, int(shares[1].argmax())
    if not layer.hinted and after[top] > MOSTLY > before[top] and top != layer.column:
        layer = replace(layer, column=top if top in things else 0, confidence=float(after[top]), parts=())
        before = np.zeros_like(before)
    gained = [
        column
        for column in np.flatnonzero(after - before > PART).tolist()
        if not layer.hinted or (layer.column and column in things)
    ]
    return replace(layer, parts=tuple(sorted({*layer.parts, *gained} - {layer.column})))


def _overlap(one: Layer, other: Layer) -> bool:
    """Whether either is mostly within the other, on the middle one of the frames that they share."""
    pairs = [(mask, other.masks[at]) for at, mask in one.masks.items() if at in other.masks]
    return any(a.shared(b) > MOSTLY * min(a.area, b.area) for a, b in pairs[len(pairs) // 2 :][:1])
