"""The default method."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from coparse.describe.rows import Rows
from coparse.labellers.base import Bag, Labeller, Learned, Task, Verdict
from coparse.labellers.potentials import Potentials
from coparse.labellers.representatives import Representatives, choose, draw_pools

P = dict(beta=20., floor=.3, own=1, glob=1, keep=1., force=0., fk=.002, sure=.8,clear=3.)


@dataclass(frozen=True)
class CoParsing(Labeller):
    others: bool
    matching: bool

    def learn(self, bags: Sequence[Bag], task: Task) -> Learned:
        potentials = Potentials.fit(bags, task, self.others)
        representatives, examples = _represent(bags, [potentials(bag.rows, bag, task) for bag in bags], task)
        return Learned(potentials.tensors() | representatives.tensors(), examples)

    def decide(self, learned: Mapping[str, Tensor], bag: Bag, task: Task) -> Verdict:
        labels, potentials = bag.labels(task), Potentials.from_tensors(learned)
        shared = Representatives.from_tensors(learned)
        own = _represent([bag], [potentials(bag.rows, bag, task)], replace(task, select=replace(task.select, pool=min(task.select.pool, 200))))[0]
        representatives = shared + own if P["own"] and P["glob"] else own if P["own"] else shared
        bias = torch.zeros(len(labels))

        def score(rows: Rows) -> Tensor:
            logits = potentials(rows, bag, task) + bias
            if self.matching:
                logits = P["keep"] * logits + P["beta"] * representatives.best_match(rows.features, labels, P["floor"])
            return logits

        if task.complete and P["force"] and len(labels) > 2:
            z = score(bag.rows); top = z.topk(2, dim=1).values
            margin = z - torch.where(z == top[:, :1], top[:, 1:], top[:, :1])
            k = max(int(P["fk"] * len(z)), 1)
            bias = ((P["force"] - margin.topk(k, dim=0).values.mean(dim=0)).clamp(min=0) / P["keep"]).nan_to_num(0, 0, 0)
        return Verdict(labels, score)


def _represent(bags, logits, task):
    psi = []
    for bag, each in zip(bags, logits, strict=True):
        psi.append(torch.zeros(len(each), len(task.names)))
        psi[-1][:, bag.labels(task)] = each.softmax(dim=1)
        psi[-1][:, 0] *= each[:, 0] - each[:, 1:].amax(dim=1) > P["clear"] if each.shape[1] > 1 else 1
    pools = draw_pools(bags, [bag.allowed & (each > 0) & (each >= P["sure"] * each.amax(0)) & ((each >= each.amax(1,keepdim=True)) | task.complete) for bag, each in zip(bags, psi, strict=True)], task)
    return choose(bags, pools, torch.cat(psi), task)
