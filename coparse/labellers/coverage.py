"""Greedy facility location: the fast path of select.objective=coverage, whose energy selection.py gives."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import pad


@dataclass(frozen=True)
class Tiling:
    """How a device works through the similarities."""

    regions: int  # pools are batched up to this many regions
    similarities: int  # held at once
    dtype: torch.dtype  # in which candidates are screened
    small: int = 0  # a pool of up to this many regions keeps all its similarities, and needs no screening


def cover(
    nodes: Tensor, psi: Tensor, real: Tensor, lam: float, n: int, sigma: float, tiling: Tiling
) -> tuple[Tensor, Tensor]:
    """Lazy greedy facility location on padded pools, giving (tags, picks) gains and positions.

    nodes is (tags, pool, dim) and is overwritten. psi is (tags, pool), and so is real, which is false on the padding.
    Gains only fall, so an old gain bounds the new one. Each step tightens the bounds that could still win, first in
    low precision and then exactly. The picks are therefore the plain greedy's, whatever the device.
    """
    tags, size, dim = nodes.shape
    relevance = torch.where(psi.amax(1, keepdim=True) > 0, psi / psi.amax(1, keepdim=True), real)
    points = nodes.mul_((relevance / nodes.norm(dim=2).clamp(min=1e-12))[..., None])  # products are t_i t_j cos
    matched = -relevance  # each node's best product with a pick
    own = (lam * psi - sigma / n).masked_fill(~real, -torch.inf)
    scale = n / relevance.sum(1, keepdim=True)
    each = torch.arange(tags, device=nodes.device)[:, None]
    tile = max(tiling.similarities // (tags * size), 8)
    if size <= tiling.small:
        return _plain_greedy(points @ points.mT, matched, own, scale, n)
    rough = pad(points.to(tiling.dtype), (0, 2 + -(dim + 2) % 8))  # two last columns add margin - matched to a product
    error = points.float().sub_(rough[..., :dim]).norm(dim=2)
    margin = 1.01 * (error + relevance * error.amax()) + 5e-5 * relevance  # the most that rounding takes from a product

    def exact(top: Tensor) -> Tensor:
        parts = top.split(tile // 4, dim=1)
        sums = [(points[each, part] @ points.mT).sub_(matched[:, None]).relu_().sum(2) for part in parts]
        return own[each, top] + scale * torch.cat(sums, dim=1)

    def at_most(top: Tensor) -> Tensor:
        candidates = rough[each, top]
        candidates[..., -2:] = 1
        sums = [_positive_sums(part, rough) for part in candidates.split(tile, dim=1)]
        return own[each, top] + scale * torch.cat(sums, dim=1)

    # Nothing is matched yet, so no term is negative and their sum is linear. Rounding to float32 lets equal gains tie.
    bounds = (own + n + scale * (points @ points.sum(1)[..., None])[..., 0]).float()
    steps = [bounds.max(dim=1, keepdim=True)]
    while len(steps) < n and (steps[-1].values >= 0).any():
        pick = steps[-1].indices
        matched = matched.maximum((points[each, pick] @ points.mT)[:, 0])
        rough[..., -2] = margin - matched
        rough[..., -1] = margin - matched - rough[..., -2]  # what did not fit in one number
        own.scatter_(1, pick, -torch.inf)
        # No cosine passes 1, and a gain is convex in t_i. That rules out unlikely regions, and the pick, for free.
        least, most = (-matched).relu().sum(1, keepdim=True), (relevance - matched).sum(1, keepdim=True)
        bounds = bounds.minimum((own + scale * least.lerp(most, relevance) + 1e-9).float())
        _tighten(bounds, at_most, tile // 4)
        _tighten(bounds, exact, max(tile // 32, 1))
        steps.append(bounds.max(dim=1, keepdim=True))
    return torch.cat([step.values for step in steps], dim=1), torch.cat([step.indices for step in steps], dim=1)


def _plain_greedy(products: Tensor, matched: Tensor, own: Tensor, scale: Tensor, n: int) -> tuple[Tensor, Tensor]:
    """The same picks from (tags, pool, pool) products, with none of the laziness that small pools would pay for."""
    each, steps = torch.arange(len(own), device=own.device), []
    for _ in range(n):
        steps.append((own + scale * (products - matched[:, None]).relu_().sum(2)).float().max(dim=1))
        matched = matched.maximum(products[each, steps[-1].indices])
        own[each, steps[-1].indices] = -torch.inf
    return torch.stack([step.values for step in steps], dim=1), torch.stack([step.indices for step in steps], dim=1)


def _tighten(bounds: Tensor, evaluate: Callable[[Tensor], Tensor], batch: int) -> None:
    """Lower the highest bounds to their values, in growing batches, until the best value beats all that are left."""
    stale, best = bounds.clone(), torch.zeros_like(bounds[:, :1])  # a negative gain is never taken
    while count := int((stale >= best).sum(1).amax()):
        top = stale.topk(min(count, batch)).indices
        values = evaluate(top).float().minimum(bounds.gather(1, top))
        bounds.scatter_(1, top, values)
        stale.scatter_(1, top, -torch.inf)
        best, batch = best.maximum(values.amax(1, keepdim=True)), 2 * batch


def _positive_sums(left: Tensor, right: Tensor) -> Tensor:
    """Add up the positive products of each left row with the right rows, rounding upwards."""
    tile = (left[0] @ right[0].T)[None] if len(left) == 1 else left @ right.mT  # the batched kernel copies right
    upwards = 1 + torch.finfo(tile.dtype).eps / 2 + 5e-5
    if tile.dtype != torch.float16:
        return tile.relu_().sum(2, dtype=torch.float32) * upwards
    # max(x, 0) = (x + |x|) / 2 reads the tile once and never writes it, and a GPU is short of bandwidth.
    signed = (left.float() * right.sum(1, keepdim=True, dtype=torch.float32)).sum(2)
    return (signed + torch.linalg.vector_norm(tile, 1, dim=2, dtype=torch.float32) * upwards) / 2
