"""The paper's rule for a tag that no supervoxel of its video took (Zhong et al., section 3.3)."""

import torch
from torch import Tensor

from coparse.labellers.base import Bag, Task


def hand_out_missing(scores: Tensor, bag: Bag, task: Task) -> Tensor | None:
    """Give each such tag its best-scoring regions, as a Verdict's `fixed`. scores is (n, len(bag.labels(task))).

    The paper gives K = 15, which at its level 15 is more than a video has. So a tag takes at most an equal share of
    the regions, and never another tag's last one. Only complete tags are forced on a video.
    """
    if not task.complete or not bag.tags:
        return None
    labels = torch.tensor(bag.labels(task))
    taken, fixed = scores.argmax(dim=1), torch.full((len(scores),), -1)
    counts = taken.bincount(minlength=len(labels))
    quota = min(task.match.k, max(len(scores) // (2 * len(bag.tags)), 1))
    for column in range(1, len(labels)):
        if counts[column] or not scores[:, column].isfinite().any():
            continue
        for row in scores[:, column].argsort(descending=True, stable=True):
            if counts[column] == quota:
                break
            if counts[taken[row]] > 1 and fixed[row] < 0 and bag.allowed[row, labels[column]]:
                counts[taken[row]] -= 1
                counts[column] += 1
                fixed[row] = labels[column]
    return fixed
