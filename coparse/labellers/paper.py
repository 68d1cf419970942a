"""The method of Zhong, Tsai and Yang (2016) as printed: select by Eq. 1-4, then match by Eq. 5-6."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from coparse.describe.rows import Rows
from coparse.labellers.base import Bag, Labeller, Learned, Task, Verdict
from coparse.labellers.missing import hand_out_missing
from coparse.labellers.representatives import Representatives, choose, draw_pools
from coparse.labellers.selection import sum_gains
from coparse.networks.classes import class_of
from coparse.settings import check_choice

TIE = 1e-4  # the weight of the energy gain beside the match: enough to break a tie
SHARPNESS = 20  # turns similarities into logits, for the confidences


@dataclass(frozen=True)
class Paper(Labeller):
    by: str

    def __post_init__(self) -> None:
        check_choice("method.by", self.by, "matching", "gain")

    def learn(self, bags: Sequence[Bag], task: Task) -> Learned:
        rows = Rows.join([bag.rows for bag in bags])
        pools = draw_pools(bags, [bag.allowed & (bag.tags is not None) for bag in bags], task)
        representatives, examples = choose(bags, pools, potentials(rows, task), task)
        means = torch.stack([rows.features[pool].mean(dim=0) for pool in pools])
        return Learned(representatives.tensors() | {"means": means}, examples)

    def decide(self, learned: Mapping[str, Tensor], bag: Bag, task: Task) -> Verdict:
        labels, representatives = bag.labels(task), Representatives.from_tensors(learned)
        closed = ~bag.allowed[:, labels].any(dim=0)

        def score(rows: Rows) -> Tensor:
            means, psi = learned["means"][list(labels)], potentials(rows, task)[:, labels]
            gains = sum_gains(rows.features, means, psi.T, lam=task.select.lam, sigma=task.select.sigma).T
            if self.by == "matching":
                gains = representatives.mean_match(rows.features, labels) + TIE * gains
            return (SHARPNESS * gains).nan_to_num(nan=-1e4, neginf=-1e4).masked_fill(closed, -torch.inf)

        return Verdict(labels, score, hand_out_missing(score(bag.rows), bag, task))


def potentials(rows: Rows, task: Task) -> Tensor:
    """ψ of Eq. 3, (n, labels): the classifier's probability of each label's class, and 0 without a classifier.

    A name that the synonyms lack counts as an object. "None of the tags" gets the classes that no label has.
    """
    table = torch.zeros(len(task.classes), len(task.names))
    if task.classes:
        for label in task.ids:
            known = class_of(task.names[label], task.classes)
            table[task.classes.index("object") if known is None else known, label] = 1
        table[:, 0] = table.sum(dim=1) == 0
    return rows.classes @ table
