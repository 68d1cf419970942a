"""Negative mining, after Siva, Russell and Xiang (2012)."""

from collections.abc import Mapping
from dataclasses import dataclass

from torch import Tensor

from coparse.labellers.baselines.base import Baseline, Sample, nearest


@dataclass(frozen=True)
class Min(Baseline):
    """A region's rating is its distance from the nearest region of any video that lacks the tag."""

    def fit(self, sample: Sample) -> dict[str, Tensor]:
        return {"features": sample.features, "negative": ~sample.positive}

    def rate(self, learned: Mapping[str, Tensor], features: Tensor, labels: list[int]) -> Tensor:
        similarity = nearest(features, learned["features"], learned["negative"][:, labels])
        return (2 - 2 * similarity).clamp(min=0).sqrt()
