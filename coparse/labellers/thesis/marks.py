"""Which labels a video's hints give, and to which of its rows."""

import torch
from torch import Tensor

from coparse.labellers.base import Bag

NEVER = -100.0  # the logit of what is ruled out, where -inf would give NaN
CORE = 1 / 3  # the share of a box that is surely its thing
COSINE_PER_LOGIT = 0.05  # what the method's scores are worth in choosing that share


def hinted(bag: Bag) -> set[int]:
    """The labels that are drawn or boxed in a video."""
    return {*bag.marks[bag.marks >= 0].tolist(), *(box.label for box in bag.boxes)}


def hinted_labels(bag: Bag, logits: Tensor) -> Tensor:
    """(n,): the label that hints show each row to have, or -1. logits is (n, labels), and finite.

    A box shows its label on the part of it that scores well, is unlike what lies outside, and is in no smaller box.
    """
    labels, features, taken = bag.marks.clone(), bag.rows.features, bag.marks >= 0
    logits = logits.masked_fill(~bag.allowed, NEVER)
    doubt = COSINE_PER_LOGIT * (logits.amax(dim=1, keepdim=True) - logits)
    for label in {box.label for box in bag.boxes}:
        inside = torch.stack([box.inside for box in bag.boxes if box.label == label]).any(dim=0)
        if len(outside := features[~bag.allowed[:, label]]):
            doubt[inside, label] += (features[inside] @ outside.T).amax(dim=1)
    for box in sorted(bag.boxes, key=lambda box: int(box.inside.sum())):
        rows = (box.inside & ~taken).nonzero()[:, 0]
        labels[rows[doubt[rows, box.label].argsort(stable=True)[: int(CORE * len(rows)) + 1]]] = box.label
        taken |= box.inside
    return labels
