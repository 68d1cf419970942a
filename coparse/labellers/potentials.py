"""ψ, the first guess at each row's label, from the tags' names, the classifier, and which videos have which tags."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from coparse.describe.rows import Rows
from coparse.labellers.base import Bag, Task
from coparse.labellers.evidence import evidence, fit_evidence
from coparse.networks.classes import class_of, kind_of
from coparse.networks.vocabulary import WORDS, is_code

P = dict(T=100, c=1., eps=.01, E=10., theta=.5, kappa=1., margin=1.5, same=2.5, omargin=3., a=.5, a0=0., kind=1.)


@dataclass(frozen=True)
class Potentials:
    """Call it with a video's rows and its bag for (n, len(bag.labels(task))) logits."""

    evidence: Tensor  # (dim + 1, labels)
    reliance: Tensor  # (labels,): the weight of that evidence
    named: Tensor  # (labels,) bool: whether the text model knows what the name means
    kinds: Tensor  # (classes, labels): how far each of the classifier's classes may be each label

    @classmethod
    def fit(cls, bags: Sequence[Bag], task: Task, others: bool = True) -> "Potentials":
        weights, reliability = fit_evidence(bags, task)
        named = torch.tensor([bool(bags[0].rows.text.shape[1]) and not is_code(name) for name in task.names])
        reliance = torch.where(named, P["kappa"] * reliability, 1.0) * others
        kinds = class_table(task.names, task.classes)
        return cls(weights, reliance, named, kinds)

    @classmethod
    def from_tensors(cls, tensors: Mapping[str, Tensor]) -> "Potentials":
        return cls(*(tensors[name] for name in ("evidence", "reliance", "named", "kinds")))

    def tensors(self) -> dict[str, Tensor]:
        return dict(vars(self))

    def __call__(self, rows: Rows, bag: Bag, task: Task) -> Tensor:
        tags = list(bag.labels(task)[1:])
        if not tags:
            return torch.zeros(len(rows), 1)
        logits = P["E"] * self.reliance[tags] * (evidence(rows.features, self.evidence[:, tags]) - P["theta"])
        logits -= logits.amax(dim=1, keepdim=True).clamp(min=0)
        logits += _class_logits(rows, self.kinds[:, tags])
        other = torch.full((len(rows), 1), -1.0)
        if rows.text.shape[1]:
            own, common = P["T"] * rows.text[:, tags], P["T"] * rows.text[:, len(task.names) :]
            best = torch.cat([own[:, self.named[tags]], common], dim=1).amax(dim=1, keepdim=True)
            usual = P["T"] * bag.sizes @ bag.rows.text[:, tags]
            usual = usual - (usual * self.named[tags]).sum() / self.named[tags].sum().clamp(min=1)
            logits += self.named[tags] * (own - best - P["a" if task.complete else "a0"] * usual)
            kinds = {kind_of(task.names[tag]) for tag in tags}
            margins = torch.tensor([P["omargin"] if kind_of(w) == "object" else P["margin"] + P["same"] * (kind_of(w) in kinds - {None}) for w in WORDS])
            other = (common - best - margins + _class_logits(rows, class_table(WORDS, task.classes))).amax(dim=1, keepdim=True)
        return torch.cat([other.fill_(-torch.inf) if task.complete else other, logits], dim=1)


def class_table(names: Sequence[str], classes: Sequence[str]) -> Tensor:
    table = torch.full((len(classes), len(names)), P["unk"] if "unk" in P else .3)
    for column, name in enumerate(names if classes else ()):
        if (known := class_of(name, classes)) is not None:
            table[:, column] = torch.arange(len(classes)) == known
    return table


def _class_logits(rows: Rows, table: Tensor) -> Tensor:
    if not len(table):
        return torch.zeros(len(rows), table.shape[1])
    return P["c"] * (rows.classes @ table + P["eps"]).log()
