"""The paper's rule for a tag that no supervoxel of its video took (Zhong et al., section 3.3)."""

import torch
from torch import Tensor

from coparse.labellers.base import Bag, Task


def hand_out_missing(scores: Tensor, bag: Bag, task: Task) -> Tensor | None:
    """Give each such tag its K best-scoring regions, as a Verdict's `fixed`. scores is (n, len(bag.labels(task))).

    The paper's K = 15 is more than a video has at its level 15. So the tags take turns, pass over a region that would
    bring them more than half an equal share of the video's voxels, and never take another tag's last region. A tag for
    which every region is too large takes its best one. Only complete tags are forced on a video.
    """
    if not task.complete or not bag.tags:
        return None
    labels = bag.labels(task)
    scores = scores.masked_fill(~bag.allowed[:, labels], -torch.inf)
    taken, fixed = scores.argmax(dim=1), torch.full((len(scores),), -1)
    counts, room = taken.bincount(minlength=len(labels)), torch.full((len(labels),), 0.5 / len(bag.tags))
    missing = [column for column in range(1, len(labels)) if not counts[column]]
    for column in missing * min(task.match.k, len(scores)):
        free = (fixed < 0) & (counts[taken] > 1) & scores[:, column].isfinite()
        fitting = free & (bag.sizes <= room[column])
        choices = fitting if counts[column] or fitting.any() else free
        if choices.any():
            row = scores[:, column].masked_fill(~choices, -torch.inf).argmax()
            counts[taken[row]] -= 1
            counts[column] += 1
            room[column] -= bag.sizes[row]
            fixed[row] = labels[column]
    return fixed
