"""What hints teach about the rows that they do not touch."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from coparse.labellers.base import Bag, Task, widen
from coparse.labellers.coparsing.potentials import Scorer
from coparse.labellers.hinted import NEVER, hinted, hinted_labels, is_thing

MARGIN = 1.5  # logits by which a hint's label must lead
OMITTED = 8.0  # logits that a thing loses on a frame where it has no box and nearly all the other things have
FAR, NEAR = 0.6, 0.97  # the range of the cosine at which a hinted row's reach ends
FULL = 0.75  # its effect is whole from this share of the way between that cosine and 1
TEMPERATURE = 0.03  # of the softmax that shares a row among the hinted ones
KEPT = 1024  # the most hinted rows that a model keeps


@dataclass(frozen=True)
class Correction:
    """Hinted rows, and how far each one's logits must move. Other rows move as the hinted rows that they resemble.

    Where a hint says what was thought already, nothing moves, and that holds back the corrections near it.
    """

    features: Tensor  # (r, dim)
    shifts: Tensor  # (r, labels)
    limits: Tensor  # (r,): the cosine at which each one's reach ends

    @classmethod
    def fit(cls, score: Scorer, bag: Bag, task: Task) -> "Correction":
        labels, whole = torch.tensor(bag.labels(task)), widen(score(bag.rows), bag.labels(task), len(task.names), NEVER)
        known = hinted_labels(bag, whole)
        rows = _teachers(bag, known, task)
        features, is_known = bag.rows.features[rows], known[rows, None] >= 0
        allowed = torch.where(is_known, known[rows, None] == labels, bag.allowed[rows][:, labels])
        omitted = ~is_known * _omitted(bag, task)
        allowed |= ~(allowed & (omitted == 0)).any(dim=1, keepdim=True)  # an omitted thing is no place for the rest
        shifts = torch.zeros(len(features), len(task.names))
        shifts[:, labels] = _shifts(whole[rows][:, labels] - omitted, allowed, is_known) - omitted

        # A stroke reaches only as far as the nearest region that has its label already. So one on a misnamed thing
        # turns all of it, and one on a halo, which looks much like the thing that it surrounds, just moves the edge.
        agreeing = allowed[:, whole[:, labels].argmax(dim=1)] & (bag.sizes > 0) & (bag.marks < 0)
        nearest = (features @ bag.rows.features.T * agreeing).amax(dim=1)
        return cls(features, shifts, (nearest * (bag.marks[rows] >= 0)).clamp(FAR, NEAR))

    @classmethod
    def join(cls, parts: Sequence["Correction"], dim: int, task: Task) -> "Correction":
        """A bounded sample, to which the parts take turns to give a row."""
        parts = [cls(torch.empty(0, dim), torch.empty(0, len(task.names)), torch.empty(0)), *parts]
        generator = torch.Generator().manual_seed(task.seed)
        turns = torch.cat([torch.randperm(len(part.limits), generator=generator) for part in parts])
        kept = turns.argsort(stable=True)[:KEPT]
        return cls(*(torch.cat(each)[kept] for each in zip(*(vars(part).values() for part in parts), strict=True)))

    @classmethod
    def from_tensors(cls, tensors: Mapping[str, Tensor]) -> "Correction":
        return cls(*(tensors[f"hinted_{name}"] for name in ("features", "shifts", "limits")))

    def tensors(self) -> dict[str, Tensor]:
        return {f"hinted_{name}": tensor for name, tensor in vars(self).items()}

    def apply(self, score: Scorer, labels: Sequence[int]) -> Scorer:
        shifts = self.shifts[:, labels]

        def shift(features: Tensor) -> Tensor:
            cosines = features @ self.features.T
            reach = ((cosines - self.limits) / (FULL * (1 - self.limits))).clamp(0, 1)
            return (reach * (cosines / TEMPERATURE).softmax(dim=1)) @ shifts

        if not shifts.any():
            return score
        return lambda rows: score(rows) + torch.cat([*map(shift, rows.features.split(4096))])


def mend(score: Scorer, bag: Bag, task: Task) -> Scorer:
    """Bring a video's scores into line with its own hints."""
    if not hinted(bag):
        return score
    return Correction.fit(score, bag, task).apply(score, bag.labels(task))


def _teachers(bag: Bag, known: Tensor, task: Task) -> Tensor:
    """(n,) bool: the rows that hints speak of. Patches are purer than regions, so only those count if there are any."""
    barred = (bag.allowed != torch.from_numpy(task.opened(bag.tags))).any(dim=1)
    rows = torch.stack([known >= 0, barred, *(box.inside for box in bag.boxes)]).any(dim=0)
    return patches if (patches := rows & (bag.sizes == 0)).any() else rows


def _omitted(bag: Bag, task: Task) -> Tensor:
    """The logits that each of a video's labels loses for being a thing without a box, among things that have one."""
    labels = bag.labels(task)
    things = torch.tensor([is_thing(label, task) for label in labels])
    boxed = torch.isin(torch.tensor(labels), torch.tensor([box.label for box in bag.boxes]))
    return OMITTED * (things & ~boxed) * ((things & boxed).sum() / things.sum().clamp(min=1)) ** 2


def _shifts(logits: Tensor, allowed: Tensor, is_known: Tensor) -> Tensor:
    """Raise a row's label until it leads, where that is known. Elsewhere, lower the barred labels until they trail."""
    best, rival = (logits.masked_fill(each, NEVER).amax(dim=1, keepdim=True) for each in (~allowed, allowed))
    raised, lowered = (rival - best + MARGIN).clamp(min=0), (best - logits - MARGIN).clamp(max=0)
    return torch.where(is_known, raised * allowed, lowered * ~allowed)
