"""ψ: a first guess at each row's label, from the tags' names, the classifier, and which videos have which tags.

Each source gives logits that are about 0 where it is content with a label, and fall from there. They are added.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import torch
from torch import Tensor

from coparse.describe.rows import Rows
from coparse.labellers.base import Bag, Task
from coparse.labellers.evidence import evidence, fit_evidence
from coparse.networks.classes import class_of, kind_of
from coparse.networks.vocabulary import WORDS, covered_by, is_code

P = dict(E=10., theta=.5, kappa=1., margin=1.5, same=2.5, strict=.5, rare=2., code=3., a=.5, obj=2., soft=1.)
TEXT = 100  # logits for each unit of cosine, as SigLIP was trained
UNSURE = 0.3  # the classifier's probability for a label of unknown kind


@dataclass(frozen=True)
class Potentials:
    """Call it with some of a video's rows, and its bag, for (n, len(bag.labels(task))) logits."""

    evidence: Tensor  # (dim + 1, labels)
    reliance: Tensor  # (labels,): the weight of that evidence
    named: Tensor  # (labels,) bool: whether the text model can use the name
    kinds: Tensor  # (classes, labels): how far each of the classifier's classes may be each label

    @classmethod
    def fit(cls, bags: Sequence[Bag], task: Task, others: bool = True) -> "Potentials":
        """Without others, only a name that tells nothing leans on the other videos."""
        weights, reliability = fit_evidence(bags, task)
        named = torch.tensor([bool(bags[0].rows.text.shape[1]) and not is_code(name) for name in task.names])
        kinds = _class_table(task.names, task.classes).clone()
        fitted = cls(weights, torch.where(named, P["kappa"] * reliability * others, float(others)), named, kinds)
        for label in task.ids:
            having = [bag for bag in bags if bag.tags and label in bag.tags][:100]
            if having and kind_of(task.names[label]) is None:
                fitted._study(label, having, task, others and bool(reliability[label] > 0.05))
        return fitted

    @classmethod
    def from_tensors(cls, tensors: Mapping[str, Tensor]) -> "Potentials":
        return cls(*(tensors[name] for name in ("evidence", "reliance", "named", "kinds")))

    def tensors(self) -> dict[str, Tensor]:
        return dict(vars(self))

    def __call__(self, rows: Rows, bag: Bag, task: Task) -> Tensor:
        tags = list(bag.labels(task)[1:])
        if not tags:
            return torch.zeros(len(rows), 1)
        named, other = self.named[tags], torch.full((len(rows), 1), -1.0)
        logits = self._evidence(rows, tags)
        logits += _class_logits(rows, self.kinds[:, tags]) - logits.amax(dim=1, keepdim=True).clamp(min=0)
        if rows.text.shape[1]:
            own, common = TEXT * rows.text[:, tags], TEXT * rows.text[:, len(task.names) :]
            best = torch.cat([own[:, named], common], dim=1).amax(dim=1, keepdim=True)
            if task.complete:  # every tag is somewhere, so one that scores low everywhere needs less to win
                usual = TEXT * bag.sizes @ bag.rows.text[:, tags]
                own = own - P["a"] * (usual - usual[named].mean().nan_to_num())
            else:
                margins = _margins(tuple(task.names[tag] for tag in tags), bool(named.all()))
                rivals = common - best - margins + _class_logits(rows, _class_table(WORDS, task.classes))
                other = rivals.amax(dim=1, keepdim=True)
            logits += named * (own - best)
        return torch.cat([other.fill_(-torch.inf) if task.complete else other, logits], dim=1)

    def _evidence(self, rows: Rows, tags: list[int]) -> Tensor:
        return P["E"] * self.reliance[tags] * (evidence(rows.features, self.evidence[:, tags]) - P["theta"])

    def _study(self, label: int, bags: Sequence[Bag], task: Task, predictable: bool) -> None:
        """Learn, for a name that the synonyms lack, whether it means anything, and which class it is.

        A name such as "Bella" is no code, but the text model finds it in few of the videos that have it.
        """

        def strengths() -> list[Tensor]:
            if not self.named[label]:
                return [evidence(bag.rows.features, self.evidence[:, [label]]).clamp(0, 1) for bag in bags]
            texts = [TEXT * bag.rows.text for bag in bags]
            return [(text[:, [label]] - text[:, len(task.names) :].amax(1, True)).clamp(max=0).exp() for text in texts]

        if self.named[label] and predictable and torch.stack([each.max() for each in strengths()]).median() < 0.2:
            self.named[label], self.reliance[label] = False, 1
        if task.classes and not (task.complete and not self.named[label]):
            pairs = zip(strengths(), bags, strict=True)
            fits = torch.stack([(each * bag.rows.classes).topk(min(len(each), 3), dim=0).values.mean(0) for each, bag in pairs])
            fit = fits.mean(dim=0) * torch.tensor([P["obj"] if name == "object" else 1 for name in task.classes])
            self.kinds[:, label] = fit == fit.max()


@lru_cache
def _margins(tags: tuple[str, ...], all_named: bool) -> Tensor:
    """By how much each common word must beat these tags to leave a row unlabelled."""
    kinds = {kind_of(tag) for tag in tags} - {None}
    covered = {word for tag in tags for word in covered_by(tag)}
    # A rarer name, such as "mallard", loses to the common word for the same thing. A code has no text score at all.
    rare = any(not covered_by(tag) and kind_of(tag) in ("object", None) for tag in tags)
    objects = P["code"] if not all_named else P["rare"] if rare else P["strict"]

    def margin(word: str) -> float:
        if word in covered:
            return torch.inf
        return objects if kind_of(word) == "object" else P["margin"] + P["same"] * (kind_of(word) in kinds)

    return torch.tensor([margin(word) for word in WORDS])


@lru_cache
def _class_table(names: tuple[str, ...], classes: tuple[str, ...]) -> Tensor:
    table = torch.full((len(classes), len(names)), UNSURE)
    for column, name in enumerate(names if classes else ()):
        if not is_code(name) and (known := class_of(name, classes)) is not None:
            table[:, column] = torch.arange(len(classes)) == known
    return table


def _class_logits(rows: Rows, table: Tensor) -> Tensor:
    if not len(table):
        return torch.zeros(len(rows), table.shape[1])
    return (rows.classes @ table + 0.01).log()
