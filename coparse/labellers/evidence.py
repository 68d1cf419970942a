"""What the tags themselves tell: which features mark the videos that have a tag, and are missing from the others."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor

from coparse.labellers.base import Bag, Task

PENALTY = 0.6  # on the sum of squares, so it counts for less as videos are added
P = dict(pen=.6, size=.5, norm=1., top=.05)


def fit_evidence(bags: Sequence[Bag], task: Task) -> tuple[Tensor, Tensor]:
    """Regress each tag's presence on the tagged videos' mean features.

    Return (dim + 1, labels) weights for `evidence`, and each tag's reliability from 0 to 1: the share of the variance
    in its presence that is explained in videos left out of the fit.
    """
    tagged = [bag for bag in bags if bag.tags is not None]
    dim, labels = bags[0].rows.features.shape[1], len(task.names)
    if not tagged:
        return torch.zeros(dim + 1, labels), torch.zeros(labels)
    means = torch.stack([bag.sizes ** P["size"] @ bag.rows.features / (bag.sizes ** P["size"]).sum() for bag in tagged]).double()
    present = torch.tensor([[label in (bag.tags or ()) for label in range(labels)] for bag in tagged]).double()
    inputs, targets = means - means.mean(dim=0), present - present.mean(dim=0)
    solve = torch.linalg.solve(inputs.T @ inputs + P["pen"] * torch.eye(dim), inputs.T)  # (dim, videos)
    slopes = solve @ targets
    leverage = (inputs * solve.T).sum(dim=1, keepdim=True) + 1 / len(tagged)
    left_out = (targets - inputs @ slopes) / (1 - leverage).clamp(min=1e-6)
    reliability = (1 - left_out.square().sum(dim=0) / targets.square().sum(dim=0)).nan_to_num(0).clamp(min=0)
    weights = torch.cat([slopes, (present.mean(dim=0) - means.mean(dim=0) @ slopes)[None]]).float()

    # Where a tag's thing is small, so is the fit. Stretch it, to 0 in other videos and 1 where the tag is clearest.
    values = [evidence(bag.rows.features, weights) for bag in tagged]
    peaks = torch.stack([each.topk(max(int(P["top"] * len(each)), 1), dim=0).values.mean(dim=0) for each in values])
    high = peaks.masked_fill(present == 0, torch.nan).nanmedian(dim=0).values
    low = torch.stack([each.mean(dim=0) for each in values]).masked_fill(present == 1, torch.nan).nanmean(dim=0)
    stretch = (high - low).clamp(max=1)
    weights[-1] -= low * (1 - stretch)
    weights /= stretch
    blind = ~(stretch > 1e-6)  # every video has the tag, or none does
    weights[:, blind], weights[-1, blind] = 0, 1
    fewer = present.sum(dim=0).minimum((1 - present).sum(dim=0))
    reliability *= fewer / (fewer + 10)
    return weights, reliability.float()


def evidence(features: Tensor, weights: Tensor) -> Tensor:
    """(n, labels): about 1 where a row is most typical of a tag's videos, and about 0 if it is typical of the others."""
    return F.linear(features, weights[:-1].T, weights[-1])
