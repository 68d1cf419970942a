"""Concept ranking according to negative exemplars, after Tang, Sukthankar, Yagnik and Fei-Fei (2013)."""

from collections.abc import Mapping
from dataclasses import dataclass

import torch
from torch import Tensor

from coparse.labellers.baselines.base import Sample, compare, nearest
from coparse.labellers.baselines.min import Min

VOTERS = 0.8  # the share of a tag's negatives that are near enough to a positive to penalise it
ROUNDING = 1e-5


@dataclass(frozen=True)
class Crane(Min):
    """Each negative penalises the one positive that is nearest to it. Regions with no penalty are ranked as by MIN.

    A negative's reach is its similarity to that positive, so it can also judge a region that was not in the sample.
    """

    def fit(self, sample: Sample) -> dict[str, Tensor]:
        reach, contrasted = torch.full(sample.positive.shape, torch.inf), sample.contrasted
        if contrasted.any():
            positive = sample.positive[:, contrasted]
            near = nearest(sample.features, sample.features, positive).masked_fill(positive, torch.nan)
            cut = torch.stack([column.nanquantile(1 - VOTERS) for column in near.T])
            reach[:, contrasted] = torch.where(near >= cut, near - ROUNDING, torch.inf)
        return super().fit(sample) | {"reach": reach}

    def rate(self, learned: Mapping[str, Tensor], features: Tensor, labels: list[int]) -> Tensor:
        reach = learned["reach"][:, labels]
        closest = compare(learned["features"], features, lambda tile: torch.stack(tile.max(dim=0), dim=1))
        similarity, rows = closest[:, :1], closest[:, 1].long()
        votes = (similarity >= reach) / reach.isfinite().sum(dim=0)  # as shares, to stay small beside the distances
        penalties = torch.zeros(len(features), len(labels)).index_add_(0, rows, votes)
        return torch.where(penalties > 0, -penalties, super().rate(learned, features, labels))
