"""The labels that tags and hints leave to each region, for a method that cannot learn from an untagged video."""

from collections.abc import Sequence

import torch
from torch import Tensor

from coparse.errors import CoparseError
from coparse.labellers.base import Bag


def candidate_labels(bags: Sequence[Bag]) -> Tensor:
    """(rows of the joined bags, labels) bool: the labels that each region may have, and none where nothing is known."""
    possible = torch.cat([bag.allowed & ((bag.marks >= 0) | (bag.tags is not None))[:, None] for bag in bags])
    if not possible[:, 1:].any():
        raise CoparseError("This method learns from tags, and no video has one. Tag some, or use method=max_margin.")
    return possible
