"""Multiple-instance learning, after Vezhnevets and Buhmann (2010), with linear SVMs in place of their forests."""

from dataclasses import dataclass

import torch
from torch import Tensor

from coparse.labellers.baselines.base import Sample
from coparse.labellers.baselines.svm import Svm
from coparse.labellers.svm import fit_svms, margins

ROUNDS = 5


@dataclass(frozen=True)
class Mil(Svm):
    """Start from the SVMs of the tags. Then, in rounds, give each region its best tag and train again.

    A video is a bag: each of its tags keeps at least its best region there.
    """

    def fit(self, sample: Sample) -> dict[str, Tensor]:
        svms, videos = fit_svms(sample.features, sample.positive), sample.videos[:, None].expand_as(sample.positive)
        for _ in range(ROUNDS):
            ratings = margins(sample.features, svms.weights) * sample.contrasted
            ratings = ratings.masked_fill(~sample.positive, -torch.inf)
            best = ratings.new_full((int(videos.max()) + 1, ratings.shape[1]), -torch.inf)
            best.scatter_reduce_(0, videos, ratings, "amax")
            chosen = (ratings == ratings.amax(dim=1, keepdim=True)) | (ratings == best[sample.videos])
            svms = fit_svms(sample.features, chosen & sample.positive, start=svms)
        return {"weights": svms.weights}
