"""What the tags themselves tell: which features mark the videos that have a tag, and are missing from the others."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor

from coparse.labellers.base import Bag, Task

PENALTY = 0.6  # on the sum of squares, so it counts for less as videos are added
CLEAREST = 0.05  # the share of a video's regions where a tag is taken to be clearest


def fit_evidence(bags: Sequence[Bag], task: Task, focus: Sequence[Tensor] | None = None) -> tuple[Tensor, Tensor]:
    """Regress each tag's presence on the tagged videos' mean features. focus weighs each bag's regions, from 0 to 1.

    Return (dim + 1, labels) weights for `evidence`, and each tag's reliability from 0 to 1: the share of the variance
    in its presence that is explained in videos left out of the fit, discounted where those are few.
    """
    focus = focus or [torch.ones(len(bag.rows)) for bag in bags]
    tagged = [(bag, each) for bag, each in zip(bags, focus, strict=True) if bag.tags is not None]
    dim, labels = bags[0].rows.features.shape[1], len(task.names)
    if not tagged:
        return torch.zeros(dim + 1, labels), torch.zeros(labels)
    present = torch.tensor([[label in (bag.tags or ()) for label in range(labels)] for bag, _ in tagged]).double()
    means = torch.stack([_mean(bag, each) for bag, each in tagged]).double()
    inputs, targets = means - means.mean(dim=0), present - present.mean(dim=0)
    solve = torch.linalg.solve(inputs.T @ inputs + PENALTY * torch.eye(dim), inputs.T)  # (dim, videos)
    slopes = solve @ targets
    leverage = (inputs * solve.T).sum(dim=1, keepdim=True) + 1 / len(tagged)
    left_out = (targets - inputs @ slopes) / (1 - leverage).clamp(min=1e-6)
    explained = (1 - left_out.square().sum(dim=0) / targets.square().sum(dim=0)).nan_to_num(0).clamp(min=0)
    fewer = present.sum(dim=0).minimum((1 - present).sum(dim=0))
    weights = torch.cat([slopes, (present.mean(dim=0) - means.mean(dim=0) @ slopes)[None]]).float()

    # With few videos, or a small thing, the fit is timid. Stretch it to span from the other videos to the tag's peak.
    values = [evidence(bag.rows.features, weights) * each[:, None] for bag, each in tagged]
    peaks = torch.stack([each.topk(max(int(CLEAREST * len(each)), 1), dim=0).values.mean(dim=0) for each in values])
    high = peaks.masked_fill(present == 0, torch.nan).nanmedian(dim=0).values
    low = evidence(means.float(), weights).masked_fill(present == 1, torch.nan).nanmean(dim=0)
    stretch = (high - low).clamp(max=1)
    weights[-1] -= low * (1 - stretch)
    weights /= stretch
    blind = ~(stretch > 1e-6)  # all the videos have the tag, or none does, so it may be anywhere
    weights[:, blind], weights[-1, blind] = 0, 1
    return weights, (explained * fewer / (fewer + 10)).float()


def evidence(features: Tensor, weights: Tensor) -> Tensor:
    """(n, labels): about 1 where a row is most typical of a tag's videos, and about 0 if typical of the others."""
    return F.linear(features, weights[:-1].T, weights[-1])


def _mean(bag: Bag, focus: Tensor) -> Tensor:
    """Small regions count for more than their size. A video with next to nothing in focus has a mean near 0."""
    weights = F.normalize(bag.sizes.sqrt(), p=1, dim=0) * focus
    return weights @ bag.rows.features / weights.sum().clamp(min=0.01)
