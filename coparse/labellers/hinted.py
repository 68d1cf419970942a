"""What hints teach about the rows that they do not touch."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from coparse.describe.rows import Rows
from coparse.labellers.base import Bag, Task
from coparse.labellers.representatives import Representatives
from coparse.networks.classes import kind_of

Scorer = Callable[[Rows], Tensor]  # to (n, len(bag.labels(task))) logits

NEVER = -100.0  # the logit of what is ruled out, where -inf would give NaN
CORE, TRUST = 1 / 3, 0.05  # the share of a box that is surely its thing, and the cosine that a logit is worth there
MARGIN = 1.5  # logits by which a hint's label must lead
OMITTED = 8.0  # logits that a thing loses on a frame where it has no box and nearly all the other things have
FAR, NEAR = 0.6, 0.97  # the range of the cosine at which a hinted row's reach ends
FULL = 0.75  # its effect is whole from this share of the way between that cosine and 1
TEMPERATURE = 0.03  # of the softmax that shares a row among the hinted ones
KEPT = 1024  # the most hinted rows that a model keeps
ALIKE, RARE = 0.7, 0.015  # a thing is small if less of its video than RARE has a cosine of ALIKE with its strokes
EDGE, SLOPE = 0.8, 30.0  # it then wins only over this cosine, by at most so many logits for each unit


def hinted(bag: Bag) -> set[int]:
    """The labels that are drawn or boxed in a video."""
    return {*bag.marks[bag.marks >= 0].tolist(), *(box.label for box in bag.boxes)}


def shown(bag: Bag, logits: Tensor) -> Tensor:
    """(n,): the label that hints show each row to have, or -1. logits is (n, labels), and finite.

    A box shows its label on the part of it that scores well, is unlike what lies outside, and is in no smaller box.
    """
    labels, features, taken = bag.marks.clone(), bag.rows.features, bag.marks >= 0
    logits = logits.masked_fill(~bag.allowed, NEVER)
    doubt = TRUST * (logits.amax(dim=1, keepdim=True) - logits)
    for label in {box.label for box in bag.boxes}:
        inside = torch.stack([box.inside for box in bag.boxes if box.label == label]).any(dim=0)
        if len(outside := features[~bag.allowed[:, label]]):
            doubt[inside, label] += (features[inside] @ outside.T).amax(dim=1)
    for box in sorted(bag.boxes, key=lambda box: int(box.inside.sum())):
        rows = (box.inside & ~taken).nonzero()[:, 0]
        labels[rows[doubt[rows, box.label].argsort(stable=True)[: int(CORE * len(rows)) + 1]]] = box.label
        taken |= box.inside
    return labels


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
        labels, whole = torch.tensor(bag.labels(task)), _whole(score, bag, task)
        known, barred = shown(bag, whole), (bag.allowed != torch.from_numpy(task.opened(bag.tags))).any(dim=1)
        rows = torch.stack([known >= 0, barred, *(box.inside for box in bag.boxes)]).any(dim=0)
        if (patches := rows & (bag.sizes == 0)).any():  # they are purer than regions
            rows = patches
        features, told = bag.rows.features[rows], known[rows, None] >= 0
        allowed = torch.where(told, known[rows, None] == labels, bag.allowed[rows][:, labels])

        things, boxed = _things(bag, task), torch.isin(labels, torch.tensor([box.label for box in bag.boxes]))
        omitted = ~told * OMITTED * (things & ~boxed) * ((things & boxed).sum() / things.sum().clamp(min=1)) ** 2
        allowed |= ~(allowed & (omitted == 0)).any(dim=1, keepdim=True)  # an omitted thing is no place for the rest
        logits = whole[rows][:, labels] - omitted
        best, rival = (logits.masked_fill(each, NEVER).amax(dim=1, keepdim=True) for each in (~allowed, allowed))
        raised, lowered = (rival - best + MARGIN).clamp(min=0), (best - logits - MARGIN).clamp(max=0)
        shifts = torch.zeros(len(features), len(task.names))
        shifts[:, labels] = torch.where(told, raised * allowed, lowered * ~allowed) - omitted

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
    if task.complete and set(bag.marks.tolist()).issuperset(bag.labels(task)[1:]):
        score = _confine(score, bag, task)
    return Correction.fit(score, bag, task).apply(score, bag.labels(task))


def _confine(score: Scorer, bag: Bag, task: Task) -> Scorer:
    """Keep each small thing to what looks like its strokes, in a video where every tag has some.

    Complete tags must go somewhere, so a small thing takes much that no tag fits. A stroke where its label had lost
    says "this too". Only one where it had won says "this is the thing".
    """
    labels, features, won = bag.labels(task), bag.rows.features, _whole(score, bag, task).argmax(dim=1)
    drawn = (bag.marks >= 0) & (bag.sizes == 0)
    strokes = Representatives(features[drawn], bag.marks[drawn])
    alike = strokes.best_match(features, labels, 0) > ALIKE
    found = torch.tensor(
        [bool((won[drawn][strokes.labels == label] == label).float().mean() >= 0.5) for label in labels]
    )
    small = _things(bag, task) & found & (bag.sizes @ alike.float() < RARE)
    if not small.any() or small[1:].all():
        return score
    more = (alike & (won[:, None] == torch.tensor(labels)) & small).any(dim=1)  # its looks on other frames
    looks = strokes + Representatives(features[more], won[more])

    def confined(rows: Rows) -> Tensor:
        logits, likeness = score(rows), looks.best_match(rows.features, labels, 0)
        most = logits[:, ~small].amax(dim=1, keepdim=True) + SLOPE * (likeness - EDGE)
        return torch.where(small, logits.minimum(most), logits)

    return confined


def _whole(score: Scorer, bag: Bag, task: Task) -> Tensor:
    logits = torch.full(bag.allowed.shape, NEVER)
    logits[:, bag.labels(task)] = score(bag.rows).clamp(min=NEVER)
    return logits


def _things(bag: Bag, task: Task) -> Tensor:
    """Which of a video's labels are not known to be scenery."""
    return torch.tensor([label > 0 and kind_of(task.names[label]) in (None, "object") for label in bag.labels(task)])
