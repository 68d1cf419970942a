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
