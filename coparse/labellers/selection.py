"""Choose the regions that represent each tag (Zhong et al., Eq. 1-4 and Algorithm 1).

Greedy adds the region of greatest energy gain until it has n, or until that gain is negative. There are two energies.

"sum" is Eq. 1 as printed. It has no max, so a region's gain does not depend on the others and greedy is a sort:

    C(A) = Σ_{i in A} (f_i · mean(f) − σ + λ ψ_i)

"coverage" is true facility location, which rewards each region's best match and so covers a tag's many appearances:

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
from torch.nn.functional import pad
from torch.nn.utils.rnn import pad_sequence

from coparse.labellers.coverage import Tiling, cover
from coparse.system.devices import choose_dtype


@dataclass(frozen=True)
class Selection:
    """One tag's representatives, as rows of the features in the order picked, and each pick's energy gain."""

    rows: Tensor
    gains: Tensor


_CPU = Tiling(regions=2**13, similarities=2**22, dtype=choose_dtype("auto", torch.device("cpu")), small=512)
_GPU = Tiling(regions=2**18, similarities=2**29, dtype=torch.float16, small=512)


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
            gains, picks = cover(nodes, psi.double(), real, lam, n, sigma, tiling)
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
