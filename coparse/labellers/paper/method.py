"""The method of Zhong, Tsai and Yang (2016) as printed: select by Eq. 1-4, then match by Eq. 5-6."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from coparse.checks import check_choice
from coparse.describe.rows import Rows
from coparse.labellers.base import Bag, Labeller, Learned, Task, Verdict
from coparse.labellers.candidates import candidate_labels
from coparse.labellers.missing import hand_out_missing
from coparse.labellers.representatives import Representatives, choose, draw_pools
from coparse.labellers.selection import sum_gains
from coparse.networks.classes import class_of

TIE = 1e-5  # potentials this close differ only by rounding
SHARPNESS = 20  # turns potentials into logits, for the confidences
UNKNOWN = -1e3  # the potential of a label that has no representative


@dataclass(frozen=True)
class Paper(Labeller):
    by: str

    def __post_init__(self) -> None:
        check_choice("method.by", self.by, "matching", "gain")

    def learn(self, bags: Sequence[Bag], task: Task) -> Learned:
        rows, candidates = Rows.join([bag.rows for bag in bags]), candidate_labels(bags)
        psi, marks = potentials(rows, task), torch.cat([bag.marks for bag in bags])
        psi[marks >= 0, marks[marks >= 0]] = 1
        # The paper has no "none of the tags". It is one more tag, whose pool is the regions that seem to be no other.
        candidates[:, 0] &= (psi[:, 0] > 0.5) | ~candidates[:, 1:].any(dim=1)
        pools = draw_pools(bags, [candidates], task)
        representatives, examples = choose(bags, pools, psi, task)
        means = torch.stack([rows.features[pool].mean(dim=0) for pool in pools])
        return Learned(representatives.tensors() | {"means": means}, examples)

    def decide(self, learned: Mapping[str, Tensor], bag: Bag, task: Task) -> Verdict:
        labels, representatives = bag.labels(task), Representatives.from_tensors(learned)
        closed, means = torch.from_numpy(~task.opened(bag.tags))[list(labels)], learned["means"][list(labels)]

        def within_tags(values: Tensor) -> Tensor:
            return values.nan_to_num(nan=UNKNOWN, neginf=UNKNOWN).masked_fill(closed, -torch.inf)

        def score(rows: Rows) -> Tensor:
            psi = potentials(rows, task)[:, labels]
            gains = within_tags(sum_gains(rows.features, means, psi.T, lam=task.select.lam, sigma=task.select.sigma).T)
            if self.by == "gain":
                return SHARPNESS * gains
            return SHARPNESS * break_ties(within_tags(representatives.mean_match(rows.features, labels)), gains)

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


def break_ties(matches: Tensor, gains: Tensor) -> Tensor:
    """Of the labels that share a row's best match, lift the one with the greatest energy gain just above the others."""
    best = matches.amax(dim=1, keepdim=True)
    winners = gains.masked_fill(matches < best - TIE, -torch.inf).argmax(dim=1, keepdim=True)
    return matches.scatter(1, winners, best + TIE)
