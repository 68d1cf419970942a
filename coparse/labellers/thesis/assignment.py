"""The best label for each region under the constraints of Xu's thesis, chapter 4, found exactly.

    maximise  tr(SᵀH)  with one label to a row,  H ≤ allowed,  and a row of the right label inside each demand

Tags (H ≤ BZ, BᵀH ≥ Z), boxes and partial labels all take this form. Each row starts with its best label. Only the
demands that this leaves unmet are then solved for, and only on the few rows that could meet them at least loss.
"""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from coparse.labellers.base import Bag, Box, Task

FLOOR = -1e4  # a score of -inf counts as this, so that `allowed` alone rules a label out


def demands_of(bag: Bag, task: Task) -> list[Box]:
    """The bag's boxes. A complete tag is a box round the whole video."""
    unboxed = (bag.tags or frozenset()) - {box.label for box in bag.boxes} if task.complete else ()
    return [*bag.boxes, *(Box(label, torch.ones(len(bag.rows), dtype=torch.bool)) for label in sorted(unboxed))]


def assign(scores: Tensor, allowed: Tensor, demands: Sequence[Box] = ()) -> Tensor:
    """Each row's label, from (n, labels) scores. If the demands cannot all be met, as many as possible are."""
    best, free = scores.clamp(min=FLOOR).masked_fill(~allowed, -torch.inf).max(dim=1)
    if not demands:
        return free
    labels = np.array([box.label for box in demands])
    inside = (torch.stack([box.inside for box in demands]) & allowed.T[labels]).numpy()  # (demands, n)
    losses = (best.double() - scores.T[labels].clamp(min=FLOOR)).numpy()
    chosen, active = free.numpy(), np.zeros(len(demands), bool)
    # The best answer to some of the demands is the best of all if it happens to meet the others.
    while (unmet := ~active & inside.any(axis=1) & ~(inside & (chosen == labels[:, None])).any(axis=1)).any():
        active |= unmet
        shared = any(inside[active & (labels == label)].sum(axis=0).max() > 1 for label in set(labels[active]))
        rows, given = (_cover if shared else _match)(labels[active], inside[active], losses[active])
        chosen = free.numpy().copy()
        chosen[rows] = given
    return torch.from_numpy(chosen)


def assign_all(scores: Tensor, bags: Sequence[Bag], task: Task) -> Tensor:
    """The same for the joined bags, each under its own tags and hints."""
    parts = zip(bags, scores.split([len(bag.rows) for bag in bags]), strict=True)
    return torch.cat([assign(part, bag.allowed, demands_of(bag, task)) for bag, part in parts])


def forced(scores: Tensor, bag: Bag, task: Task) -> Tensor:
    """A Verdict's `fixed`: the regions that a demand takes from their best label. scores is (n, all labels)."""
    chosen = assign(scores, bag.allowed, demands_of(bag, task))
    return chosen.where(chosen != assign(scores, bag.allowed), -1)


def _match(labels: np.ndarray, inside: np.ndarray, losses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each demand needs a row of its own, and one of its len(labels) cheapest is always left for it."""
    from scipy.optimize import linear_sum_assignment

    costs = np.where(inside, losses, losses[inside].sum() + 1)  # an unmet demand costs more than all else
    rows = np.unique(costs.argsort(axis=1, kind="stable")[:, : len(labels)])
    demand, column = linear_sum_assignment(costs[:, rows])
    met = inside[demand, rows[column]]
    return rows[column[met]], labels[demand[met]]


def _cover(labels: np.ndarray, inside: np.ndarray, losses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where one label's boxes overlap, a row can meet several. The linear program is then not always integral."""
    from scipy import sparse
    from scipy.optimize import Bounds, LinearConstraint, milp

    demand, row = inside.nonzero()
    _, first, move = np.unique(labels[demand] * inside.shape[1] + row, return_index=True, return_inverse=True)
    rows, given, costs = row[first], labels[demand[first]], losses[demand[first], row[first]]
    # A 0 or 1 for each move of a row to a label, and then one for each demand that stays unmet.
    count = len(rows) + len(labels)
    meets = sparse.hstack([sparse.coo_array((np.ones(len(row)), (demand, move))), sparse.eye_array(len(labels))])
    takes = sparse.coo_array((np.ones(len(rows)), (rows, np.arange(len(rows)))), (inside.shape[1], count))
    taken = milp(
        np.r_[costs, np.full(len(labels), len(labels) * costs.max() + 1)],
        constraints=[LinearConstraint(meets, lb=1), LinearConstraint(takes, ub=1)],
        integrality=1,
        bounds=Bounds(0, 1),
        options={"mip_rel_gap": 0},
    ).x[: len(rows)]
    return rows[taken > 0.5], given[taken > 0.5]
