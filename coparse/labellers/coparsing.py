from dataclasses import dataclass

import torch

from coparse.labellers.base import Labeller, Learned, Verdict
from coparse.networks.classes import class_of


@dataclass(frozen=True)
class CoParsing(Labeller):
    others: bool
    matching: bool

    def learn(self, bags, task):
        return Learned({})

    def decide(self, learned, bag, task):
        labels = bag.labels(task)
        k = [class_of(task.names[l], task.classes) or 0 for l in labels]
        mean = bag.sizes @ bag.rows.text[:, labels]

        def score(rows):
            z = 100 * (rows.text[:, labels] - 0.5 * mean) + (rows.classes[:, k] + 0.01).log()
            z[:, 0] = -torch.inf
            return z

        return Verdict(labels, score)
