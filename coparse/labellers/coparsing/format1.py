"""The hints of a format-1 model, which kept how far each hinted patch's logits must move, and not its label."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor

from coparse.labellers.coparsing.potentials import Scorer


def with_stored_shifts(score: Scorer, learned: Mapping[str, Tensor], labels: Sequence[int]) -> Scorer:
    """Move each row as the hinted patches that it resembles were moved. The numbers are the format's."""
    if "hinted_shifts" not in learned or not (shifts := learned["hinted_shifts"][:, labels]).any():
        return score

    def shift(features: Tensor) -> Tensor:
        cosines, limits = features @ learned["hinted_features"].T, learned["hinted_limits"]
        return (((cosines - limits) / (0.75 * (1 - limits))).clamp(0, 1) * (cosines / 0.03).softmax(dim=1)) @ shifts

    return lambda rows: score(rows) + torch.cat([*map(shift, rows.features.split(4096))])
