"""A classifier trained on the videos' tags as if they held for every region, after Hartmann et al. (2012)."""

from collections.abc import Mapping
from dataclasses import dataclass

from torch import Tensor

from coparse.labellers.baselines.base import Baseline, Sample
from coparse.labellers.svm import fit_svms, margins


@dataclass(frozen=True)
class Svm(Baseline):
    """One linear SVM for each tag, whose positives are all the regions of the videos that have it."""

    def fit(self, sample: Sample) -> dict[str, Tensor]:
        return {"weights": fit_svms(sample.features, sample.positive).weights}

    def rate(self, learned: Mapping[str, Tensor], features: Tensor, labels: list[int]) -> Tensor:
        return margins(features, learned["weights"][:, labels])
