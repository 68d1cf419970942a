"""The regions that hints point at, as representatives of their labels."""

from collections.abc import Sequence

import torch
from torch import Tensor

from coparse.labellers.base import Bag, Task
from coparse.labellers.representatives import Representatives

MOST = 256  # for each label
PULL, ALIKE = 40.0, 0.6  # logits for each unit by which a row's cosine with a hinted region is over ALIKE


def exemplars(bags: Sequence[Bag], task: Task) -> Representatives:
    """The regions that were drawn on, and those in each box that are least like the rest of its video."""
    features, labels = [], []
    for bag in bags:
        drawn = bag.marks >= 0
        features.append(bag.rows.features[drawn])
        labels.append(bag.marks[drawn])
        for box in bag.boxes:
            inside, outside = bag.rows.features[box.inside], bag.rows.features[~bag.allowed[:, box.label]]
            if len(outside):
                inside = inside[(inside @ outside.T).amax(dim=1).argsort()[: len(inside) // 3 + 1]]
            features.append(inside)
            labels.append(torch.full((len(inside),), box.label))
    every, order = torch.cat(labels), torch.Generator().manual_seed(task.seed)
    shuffled = torch.randperm(len(every), generator=order)
    kept = torch.cat([shuffled[every[shuffled] == label][:MOST] for label in range(len(task.names))])
    return Representatives(torch.cat(features)[kept], every[kept])


def pull(features: Tensor, hinted: Representatives, labels: Sequence[int]) -> Tensor:
    """(n, labels) logits, which are 0 for a row that is like no hinted region."""
    return PULL * (hinted.best_match(features, labels, ALIKE) - ALIKE)
