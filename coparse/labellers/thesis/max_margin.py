"""Max-margin learning from tags, boxes, partial labels or nothing (Xu's thesis, chapter 4)."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from coparse.checks import check_flag
from coparse.labellers.base import Bag, Learned, Task, Verdict
from coparse.labellers.svm import fit_svms, margins
from coparse.labellers.thesis.alternation import Alternating, beliefs, summary, verdict
from coparse.labellers.thesis.marks import hinted
from coparse.labellers.thesis.start import supervised

TAG_COST = 300.0  # λ times the number of videos, for the SVMs that predict a video's tags
PEAK, PEAK_WEIGHT = 5, 3.0  # a label's 5 likeliest regions move that SVM's margin by up to half this weight, either way
DOUBT = 4.0  # nats that a predicted tag loses for each unit that its margin is short of 1. At -1 it is ruled out


@dataclass(frozen=True)
class MaxMargin(Alternating):
    """One-against-all SVMs take turns with the exact assignment. conf/method/max_margin.yaml explains the fields."""

    ilt: bool
    transductive: bool

    def __post_init__(self) -> None:
        super().__post_init__()
        check_flag("method.ilt", self.ilt)
        check_flag("method.transductive", self.transductive)

    def learn(self, bags: Sequence[Bag], task: Task) -> Learned:
        svms = None

        def fit(features: Tensor, labels: Tensor) -> Tensor:
            nonlocal svms
            positive = F.one_hot(labels, len(task.names)).bool()
            svms = fit_svms(features, positive, cost=self.cost / len(features), start=svms)
            return svms.weights

        weights, examples = self.alternate(fit, bags, range(len(bags)) if self.transductive else supervised(bags), task)
        tensors = {"regions": weights}
        if tagged := [bag for bag in bags if bag.tags is not None]:
            has = torch.stack([torch.from_numpy(task.opened(bag.tags)) for bag in tagged])
            tensors["tags"] = fit_svms(torch.stack([*map(summary, tagged)]), has, cost=TAG_COST / len(tagged)).weights
        return Learned(tensors, examples)

    def decide(self, learned: Mapping[str, Tensor], bag: Bag, task: Task) -> Verdict:
        weights = learned["regions"]
        if bag.tags is not None or not self.ilt or "tags" not in learned:
            return verdict(weights, bag.labels(task), bag, task)
        peaks = beliefs(weights, bag).topk(min(PEAK, len(bag.rows)), dim=0).values.mean(dim=0)
        sure = margins(summary(bag), learned["tags"]) + PEAK_WEIGHT * (peaks - 0.5)
        sure[[0, *hinted(bag)]] = 1
        present = [label for label in task.ids if sure[label] > -1]
        if task.complete and not present:
            present = [max(task.ids, key=lambda label: float(sure[label]))]
        weights = torch.cat([weights[:-1], weights[-1:] + DOUBT * (sure - 1).clamp(max=0)])
        return verdict(weights, present, bag, task)
