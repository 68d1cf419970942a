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

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import torch
from torch import Tensor
from torch.nn.functional import normalize, pad
from torch.nn.utils.rnn import pad_sequence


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
    error: float  # the most that screening is off by in a mean similarity


_CPU = _Tiling(regions=2**13, similarities=2**22, dtype=torch.float32, error=2e-5)
_GPU = _Tiling(regions=2**18, similarities=2**29, dtype=torch.float16, error=2e-3)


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
    device = features.device
    tiling = _GPU if features.is_cuda else _CPU
    selections = [Selection(features.new_empty(0, dtype=torch.long), features.new_empty(0))] * len(pools)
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
            selections[tag] = Selection(chosen[:count], gained[:count])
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

    Gains only fall, so an old gain bounds the new one. Each step screens, in low precision, the candidates whose bound
    could still win, and settles the few that come within rounding of the best in double precision.
    """
    tags, size, dim = nodes.shape
    trust = torch.where(psi.amax(1, keepdim=True) > 0, psi / psi.amax(1, keepdim=True), real)
    scale = n / trust.sum(1, keepdim=True)
    # A last column holds 1 for a candidate and -t_j * (j's best match) for a node, so a product is j's improvement.
    covered = pad(normalize(nodes, dim=2).mul_(trust[..., None]), (0, 8 - dim % 8))
    candidates = covered.clone()
    candidates[..., -1], covered[..., -1] = 1, trust
    rough_candidates, rough_covered = candidates.to(tiling.dtype), covered.to(tiling.dtype)
    own = (lam * psi - sigma / n).masked_fill(~real, -torch.inf)
    each = torch.arange(tags, device=nodes.device)[:, None]
    tile, slack = max(tiling.similarities // (tags * size), 8), n * tiling.error

    # Nothing is covered yet, so every improvement is positive and their sum is linear.
    bound = own + scale * (candidates @ covered.sum(1)[..., None])[..., 0]
    floor = bound.amax(1, keepdim=True) - 1e-6 * n  # the best gain is no lower
    gains, picks = [], []
    while True:
        finalists = bound.topk(int((bound >= floor).sum(1).amax().clamp(min=1))).indices.sort().values
        exact = [(candidates[each, part] @ covered.mT).relu_().sum(2) for part in finalists.split(tile // 4, dim=1)]
        gain, best = (own[each, finalists] + scale * torch.cat(exact, dim=1)).float().max(dim=1, keepdim=True)
        pick = finalists.gather(1, best)
        gains.append(gain)
        picks.append(pick)
        if len(picks) == n or (gain < 0).all():
            return torch.cat(gains, dim=1), torch.cat(picks, dim=1)

        covered[..., -1] -= (candidates[each, pick] @ covered.mT)[:, 0].relu_()
        rough_covered[..., -1] = covered[..., -1]
        own.scatter_(1, pick, -torch.inf)
        bound.scatter_(1, pick, -torch.inf)
        linear = (candidates @ covered.sum(1)[..., None])[..., 0]
        stale, floor, batch = bound.clone(), torch.zeros_like(floor), tile // 8  # a negative gain is never taken
        while count := int((stale >= floor).sum(1).amax()):
            top = stale.topk(min(count, batch)).indices
            spread = [_absolute_sums(rough_candidates[each, part] @ rough_covered.mT) for part in top.split(tile, 1)]
            rough = own[each, top] + scale * (linear[each, top] + torch.cat(spread, dim=1)) / 2  # x⁺ = (x + |x|) / 2
            bound.scatter_(1, top, rough + slack)
            stale.scatter_(1, top, -torch.inf)
            floor, batch = floor.maximum(rough.amax(1, keepdim=True) - slack), 2 * batch


def _absolute_sums(tile: Tensor) -> Tensor:
    """Σ|x| over the last axis. The norm reads the tile just once, which counts on a GPU, but is slow on a CPU."""
    if tile.is_cuda:
        return torch.linalg.vector_norm(tile, 1, dim=-1, dtype=torch.float32)
    return tile.abs_().sum(-1, dtype=torch.float32)
