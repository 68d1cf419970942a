"""Which classes are present in a video, under the latent CRF, with the regions' hidden labels summed out.

    F(y) = Σ_c y_c presence_c + Σ_j weight_j log(STRAY + p_j0 + Σ_c y_c p_jc)

p_jc is region j's own belief in class c. A region may take only a present class, or "none of the tags", and STRAY is
its chance of breaking that rule. So one odd region cannot force its class on a video.
"""

from collections.abc import Collection

import numpy as np
from torch import Tensor

STRAY = 0.02
BRANCHES = 2000  # the most that a search visits


def log_odds(beliefs: Tensor, weights: Tensor, owners: Tensor, presence: Tensor, present: Tensor) -> Tensor:
    """F with each class less F without it, given the other classes, for many videos: (videos, classes).

    beliefs is (n, classes), weights and owners are (n,), and present is (videos, classes) bool, with class 0 true.
    """
    on = present[owners]
    explained, sign = STRAY + (beliefs * on).sum(dim=1, keepdim=True), 1 - 2 * on.float()
    return presence.index_add(0, owners, weights[:, None] * sign * (sign * beliefs / explained).log1p())


def most_probable(beliefs: Tensor, weights: Tensor, presence: Tensor, known: Collection[int] = ()) -> list[int]:
    """The classes that maximise F in one video, among them 0 and the known ones, by branch and bound.

    F is submodular: a class gains less, the more others are present. So one that does not pay beside the sure classes
    never will, and one that pays beside all the possible ones always will. Few are left to branch on. The search goes
    greedily first, so if it is cut short its answer is no worse than greedy's.
    """
    p, weight, own = (each.double().numpy() for each in (beliefs, weights, presence))
    first = np.isin(np.arange(len(own)), [0, *known])
    best, record, stack = first, -np.inf, [(first, ~first)]
    for _ in range(BRANCHES):
        if not stack:
            break
        sure, unsure = stack.pop()
        explained, left = STRAY + p[:, sure].sum(axis=1, keepdims=True), np.flatnonzero(unsure)
        value = own[sure].sum() + weight @ np.log(explained[:, 0])
        if value > record:
            best, record = sure, value
        most = own[left] + weight @ np.log1p(p[:, left] / explained)
        left, most = left[most > 0], most[most > 0]
        if value + most.sum() <= record:
            continue
        least = own[left] - weight @ np.log1p(-p[:, left] / (explained + p[:, left].sum(axis=1, keepdims=True)))
        taken = np.isin(np.arange(len(own)), left[least >= 0] if least.max() >= 0 else left[most.argmax()])
        rest = np.isin(np.arange(len(own)), left) & ~taken
        if least.max() < 0:
            stack.append((sure, rest))
        stack.append((sure | taken, rest))
    return np.flatnonzero(best).tolist()
