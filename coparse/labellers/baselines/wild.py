"""Nearest-neighbour label transfer, after Liu et al. (2014), without their hashing and their graph model."""

from collections.abc import Mapping
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from coparse.labellers.baselines.base import Baseline, Sample, compare

NEIGHBOURS = 10


@dataclass(frozen=True)
class Wild(Baseline):
    """A region's nearest neighbours, at most one from each video, vote for their videos' tags.

    A vote's weight falls with the squared distance, on the scale of the sample's variance. A tag's votes are divided by
    the root of its number of videos, or a common tag would win everywhere.
    """

    def fit(self, sample: Sample) -> dict[str, Tensor]:
        videos = sample.videos.unique(return_inverse=True)[1]
        tags = torch.zeros(int(videos.max()) + 1, sample.positive.shape[1]).index_add_(0, videos, 1.0 * sample.positive)
        votes = sample.positive / tags.count_nonzero(dim=0).clamp(min=1).sqrt()
        variance = sample.features.var(dim=0, correction=0).sum().clamp(min=1e-6)
        return {"features": sample.features, "videos": videos, "votes": votes, "variance": variance}

    def rate(self, learned: Mapping[str, Tensor], features: Tensor, labels: list[int]) -> Tensor:
        videos, votes = learned["videos"], learned["votes"][:, labels]
        count = int(videos.max()) + 1

        def transfer(similarity: Tensor) -> Tensor:
            best = similarity.new_full((count, similarity.shape[1]), -torch.inf)
            best.scatter_reduce_(0, videos[:, None].expand_as(similarity), similarity, "amax")
            near, rows = similarity.masked_fill(similarity < best[videos], -torch.inf).topk(min(NEIGHBOURS, count), 0)
            weights = F.normalize((2 * (near - near[0]) / learned["variance"]).exp(), dim=0)  # (neighbours, queries)
            return (weights[..., None] * votes[rows]).sum(dim=0)

        return compare(features, learned["features"], transfer)
