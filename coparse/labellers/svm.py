"""Class-balanced one-against-all linear SVMs (Xu's thesis, chapter 4), all classes in one solve.

    minimise  ½ tr(WᵀW) + λ Σ_p Σ_c ξ_pc
    ξ_pc = μ_c max(0, 1 − w_c·x_p) if p is a positive of c, and otherwise max(0, 1 + w_c·x_p)

μ_c is the number of c's negatives over that of its positives. Each x ends in a constant 1, whose weight is the bias.
The solver is coordinate descent on the dual, which reads each row once a sweep for all the classes.
"""

from dataclasses import dataclass

import numba
import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

SWEEPS = 10_000  # the most in one solve. Nearly all of them visit only a few rows


@dataclass(frozen=True)
class Svms:
    weights: Tensor  # (dim + 1, classes), with the biases last
    duals: Tensor  # (n, classes), positive for the positives: the weights are this sum of the rows


def margins(features: Tensor, weights: Tensor) -> Tensor:
    """(n, classes): about 1 or more for a class's own rows, and -1 or less for the others."""
    return F.linear(features, weights[:-1].T, weights[-1])


def fit_svms(
    features: Tensor,
    positive: Tensor,
    used: Tensor | None = None,
    *,
    cost: float = 1.0,
    start: Svms | None = None,
    tolerance: float = 0.1,
) -> Svms:
    """Fit (n, dim) features on the CPU. positive is (n, classes) bool, and a class sees only the rows that it `used`.

    cost is λ: more fits the labels closer, and takes longer. start is an earlier solve on the same rows, and saves time
    when few labels have changed. tolerance is how far a margin may be from where the optimum needs it.
    """
    used = torch.ones_like(positive) if used is None else used
    positive, negative = positive & used, ~positive & used
    balance = negative.sum(dim=0).clamp(min=1) / positive.sum(dim=0).clamp(min=1)  # μ
    bounds = (cost * (balance * positive - negative.float())).contiguous()  # each dual lies between 0 and this
    features, duals = features.float().contiguous(), torch.zeros_like(bounds)
    if start:
        duals = start.duals.clamp(bounds.clamp(max=0), bounds.clamp(min=0)).contiguous()
    weights = torch.cat([duals.T @ features, duals.sum(dim=0)[:, None]], dim=1)
    lengths = features.norm(dim=1).square() + 1
    arrays = features.numpy(), lengths.numpy(), bounds.numpy(), duals.numpy(), weights.numpy()

    # A pair that is well past its margin sleeps. All are woken for a last check.
    random, awake, whole = np.random.default_rng(0), used.numpy().copy(), True
    worst = np.full(positive.shape[1], np.finfo(np.float32).max)
    for _ in range(SWEEPS):
        worst = _sweep(*arrays, awake, random.permutation(np.flatnonzero(awake.any(axis=1))), worst)
        settled = worst.max(initial=0) <= tolerance
        if settled and whole:
            break
        if whole := settled:
            awake[:] = used.numpy()
    return Svms(weights.T.contiguous(), duals)


@numba.njit(cache=True, nogil=True, fastmath=True)
def _sweep(
    features: np.ndarray,
    lengths: np.ndarray,
    bounds: np.ndarray,
    duals: np.ndarray,
    weights: np.ndarray,
    awake: np.ndarray,
    order: np.ndarray,
    slack: np.ndarray,
) -> np.ndarray:
    """Move each dual that is awake to its best value, in place. Return each class's greatest slope that was free."""
    worst, dim = np.zeros_like(slack), features.shape[1]
    for row in order:
        x = features[row]
        for column in range(len(weights)):
            if not awake[row, column]:
                continue
            w, bound, dual = weights[column], bounds[row, column], duals[row, column]
            margin = w[dim]
            for k in range(dim):
                margin += w[k] * x[k]
            slope = np.sign(bound) - margin
            low, high = min(bound, np.float32(0)), max(bound, np.float32(0))
            if (dual >= high and slope >= 0) or (dual <= low and slope <= 0):
                awake[row, column] = abs(slope) <= slack[column]
                continue
            worst[column] = max(worst[column], abs(slope))
            duals[row, column] = min(max(dual + slope / lengths[row], low), high)
            step = duals[row, column] - dual
            for k in range(dim):
                w[k] += step * x[k]
            w[dim] += step
    return worst
