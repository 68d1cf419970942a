"""Choose the regions that represent each tag (Zhong et al., Eq. 1-4 and Algorithm 1).

Greedy adds the region of greatest energy gain until it has n, or until that gain is negative. There are two energies.

"sum" is Eq. 1 as printed. It has no max, so a region's gain does not depend on the others and greedy is a sort:

    C(A) = Σ_{i in A} (f_i · mean(f) − σ + λ ψ_i)

"coverage" is true facility location, which rewards each region's best match and so covers a tag's many looks:

    C(A) = n Σ_j t_j max_{i in A} (1 + t_i cos(f_i, f_j)) / Σ_j t_j  +  Σ_{i in A} (λ ψ_i − σ / n),   t = ψ / max ψ

A pool is mostly other things than its tag, so t_j says how much j needs covering and t_i how far i may stand for the
tag. The factor n gives coverage the range that ψ has over n picks, and σ is the cost of all n. The 1 keeps the first
term monotone and submodular, and adds n to the first pick's gain.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import torch
from torch import Tensor
from torch.nn.functional import pad
from torch.nn.utils.rnn import pad_sequence

from coparse.devices import choose_dtype


@dataclass(frozen=True)
class Selection:
    """One tag's representatives, as rows of the features in the order picked, and each pick's energy gain."""

    rows: Tensor
    gains: Tensor


@dataclass(frozen=True)
class _Tiling:
    """How a device works through the similarities."""

    regions: int  # pools are batched up to this many regions
    similarities: int  # held at once
    dtype: torch.dtype  # in which candidates are screened
    small: int = 0  # a pool of up to this many regions keeps all its similarities, and needs no screening


_CPU = _Tiling(regions=2**13, similarities=2**22, dtype=choose_dtype("auto", torch.device("cpu")), small=512)
_GPU = _Tiling(regions=2**18, similarities=2**29, dtype=torch.float16, small=512)


def select(
    features: Tensor,
    pools: Sequence[Tensor],
    potentials: Sequence[Tensor],
    *,
    objective: Literal["sum", "coverage"],
    lam: float,
    n: int,
    sigma: float,
) -> list[Selection]:
    """Pick up to n representatives for each tag, and at least one from every pool that is not empty.

    features is (regions, dim), pools[t] holds the rows that tag t may choose from, and potentials[t] their ψ in 0..1.
    A larger lam prefers confident regions to typical ones, and a larger sigma stops sooner. Ties go to the lowest row.
    """
    if objective not in ("sum", "coverage") or n < 1:
        raise ValueError(f'selection needs the objective "sum" or "coverage" and n >= 1, not {objective!r} and {n}')
    selections = [Selection(features.new_empty(0, dtype=torch.long), features.new_empty(0))] * len(pools)
    home = features.device
    features, tiling = (features, _GPU) if features.is_cuda else (features.cpu(), _CPU)  # Apple's GPUs lack float64
    device = features.device
    for tags in _batches([len(pool) for pool in pools], tiling.regions):
        absent = len(features)  # pads the shorter pools, and sorts last
        rows = pad_sequence([pools[t].to(device, torch.long) for t in tags], True, absent)  # (tags, pool)
        psi = pad_sequence([potentials[t].to(device, torch.float32) for t in tags], True)
        spare = (0, -rows.shape[1] % 8)  # tensor cores want multiples of 8
        rows, order = pad(rows, spare, value=absent).sort(dim=1)
        psi, real = pad(psi, spare).gather(1, order), rows < absent
        nodes = features[rows * real].double().mul_(real[..., None])  # (tags, pool, dim)
        if objective == "sum":
            gains = sum_gains(nodes, nodes.sum(1) / real.sum(1, keepdim=True), psi, lam=lam, sigma=sigma)
            gains, picks = gains.float().masked_fill(~real, -torch.inf).sort(dim=1, descending=True, stable=True)
        else:
            gains, picks = _cover(nodes, psi.double(), real, lam, n, sigma, tiling)
        counts = (gains[:, :n] >= 0).sum(1).clamp(min=1).tolist()  # gains never rise
        for tag, chosen, gained, count in zip(tags, rows.gather(1, picks), gains, counts, strict=True):
            selections[tag] = Selection(chosen[:count].to(home), gained[:count].to(home))
    return selections


def sum_gains(features: Tensor, mean: Tensor, potentials: Tensor, *, lam: float, sigma: float) -> Tensor:
    """The gain of any regions under Eq. 1 as printed: features is (..., regions, dim), mean the pool's (..., dim)."""
    return (features @ mean[..., None])[..., 0] - sigma + lam * potentials


def _batches(sizes: list[int], limit: int) -> Iterator[list[int]]:
    """Group the tags that have a pool, so that padding at most doubles a pool and a batch keeps within the limit."""
    tags = sorted((tag for tag, size in enumerate(sizes) if size), key=lambda tag: -sizes[tag])
    while tags:
        largest = sizes[tags[0]]
        batch = [tag for tag in tags[: max(limit // largest, 1)] if 2 * sizes[tag] >= largest]
        yield batch
        tags = tags[len(batch) :]


def _cover(
    nodes: Tensor, psi: Tensor, real: Tensor, lam: float, n: int, sigma: float, tiling: _Tiling
) -> tuple[Tensor, Tensor]:
    """Lazy greedy facility location on padded pools, giving (tags, picks) gains and positions.

    Gains only fall, so an old gain bounds the new one. Each step tightens the bounds that could still win, first in
    low precision and then exactly. The picks are therefore the plain greedy's, whatever the device.
    """
    tags, size, dim = nodes.shape
    trust = torch.where(psi.amax(1, keepdim=True) > 0, psi / psi.amax(1, keepdim=True), real)
    points = nodes.mul_((trust / nodes.norm(dim=2).clamp(min=1e-12))[..., None])  # products are t_i t_j cos
    matched = -trust  # each node's best product with a pick
    own = (lam * psi - sigma / n).masked_fill(~real, -torch.inf)
    scale = n / trust.sum(1, keepdim=True)
    each = torch.arange(tags, device=nodes.device)[:, None]
    tile = max(tiling.similarities // (tags * size), 8)
    if size <= tiling.small:
        return _plain_greedy(points @ points.mT, matched, own, scale, n)
    rough = pad(points.to(tiling.dtype), (0, 2 + -(dim + 2) % 8))  # two last columns add margin - matched to a product
    error = points.float().sub_(rough[..., :dim]).norm(dim=2)
    margin = 1.01 * (error + trust * error.amax()) + 5e-5 * trust  # the most that rounding takes from a product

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
        least, most = (-matched).relu().sum(1, keepdim=True), (trust - matched).sum(1, keepdim=True)
        bounds = bounds.minimum((own + scale * least.lerp(most, trust) + 1e-9).float())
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
