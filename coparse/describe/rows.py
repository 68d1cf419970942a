"""The values by which patches and regions are labelled."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor


@dataclass(frozen=True)
class Rows:
    """One row for each patch or region. Without a classifier or text scores, that part has no columns."""

    features: Tensor  # (n, dim), of unit length
    classes: Tensor  # (n, classes): the classifier's probabilities
    text: Tensor  # (n, words): SigLIP's cosine with each label's description by id, then with each common word

    def __len__(self) -> int:
        return len(self.features)

    def __getitem__(self, rows: Any) -> "Rows":
        return Rows(self.features[rows], self.classes[rows], self.text[rows])

    @staticmethod
    def join(parts: Sequence["Rows"]) -> "Rows":
        return Rows(*(torch.cat([getattr(part, name) for part in parts]) for name in ("features", "classes", "text")))


@dataclass(frozen=True)
class ObjectRows:
    """One row for each object of a video."""

    ids: Tensor  # (n,), ascending
    rows: Rows  # the mean of the patches that it covers
    text: Tensor  # (n, words): as in Rows, for the object alone on grey
    votes: Tensor  # (n, the detector's classes): their mean scores. All are 0 for one that saliency alone proposed
    areas: Tensor  # (n,): its mean share of a frame
    shared: Tensor  # (n, n): the area in both of two, over the keyframes

    def __len__(self) -> int:
        return len(self.ids)
