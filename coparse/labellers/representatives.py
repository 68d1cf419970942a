"""Each tag's representatives: choose them from its videos, and match other rows to them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from coparse.labellers.base import Bag, Task
from coparse.labellers.selection import select


@dataclass(frozen=True)
class Representatives:
    """Grouped by label, and in the order picked."""

    features: Tensor  # (r, dim)
    labels: Tensor  # (r,)

    @classmethod
    def from_tensors(cls, tensors: Mapping[str, Tensor], prefix: str = "") -> "Representatives":
        return cls(tensors[f"{prefix}representatives"], tensors[f"{prefix}representative_labels"])

    def tensors(self, prefix: str = "") -> dict[str, Tensor]:
        return {f"{prefix}representatives": self.features, f"{prefix}representative_labels": self.labels}

    def __add__(self, other: "Representatives") -> "Representatives":
        return Representatives(torch.cat([self.features, other.features]), torch.cat([self.labels, other.labels]))

    def of(self, labels: Tensor) -> "Representatives":
        kept = torch.isin(self.labels, labels)
        return Representatives(self.features[kept], self.labels[kept])

    def mean_match(self, features: Tensor, labels: Sequence[int]) -> Tensor:
        """(n, labels): the mean similarity to a label's representatives (Zhong et al., Eq. 5), or -inf without any."""
        centres = torch.stack([self.features[self.labels == label].mean(dim=0) for label in labels])
        return (features @ centres.T).nan_to_num(nan=-torch.inf)

    def best_match(self, features: Tensor, labels: Sequence[int], floor: float) -> Tensor:
        """(n, labels): the similarity to a label's nearest representative, and at least floor."""
        chosen, columns = (self.labels[:, None] == torch.tensor(labels)).nonzero().T
        similarity = features @ self.features[chosen].T
        best = features.new_full((len(features), len(labels)), floor)
        return best.scatter_reduce_(1, columns.expand_as(similarity), similarity, "amax")


def draw_pools(bags: Sequence[Bag], candidates: Sequence[Tensor], task: Task) -> list[Tensor]:
    """For each label, up to select.pool rows of the joined bags, drawn evenly from the videos.

    candidates holds, for each bag, an (n, labels) bool of the regions that may stand for each label.
    """
    generator = torch.Generator().manual_seed(task.seed)
    turns = torch.cat([torch.randperm(len(bag.rows), generator=generator) for bag in bags])
    order = turns.argsort(stable=True)  # a region of each video, then a second of each, and so on
    return [order[column[order]][: task.select.pool] for column in torch.cat(list(candidates)).T]


def choose(
    bags: Sequence[Bag], pools: Sequence[Tensor], potentials: Tensor, task: Task
) -> tuple[Representatives, list[tuple[int, int, int]]]:
    """Select from each label's pool by ψ, which is (rows, labels). Also give each choice's (label, bag, row)."""
    features, settings = torch.cat([bag.rows.features for bag in bags]), task.select
    selections = select(
        features.to(task.device),
        pools,
        [potentials[pool, label] for label, pool in enumerate(pools)],
        objective="sum" if settings.objective == "sum" else "coverage",
        lam=settings.lam,
        n=settings.n,
        sigma=settings.sigma,
    )
    picks = [selection.rows[: task.match.top].cpu() for selection in selections]
    rows, labels = torch.cat(picks), torch.cat([torch.full_like(each, label) for label, each in enumerate(picks)])
    starts = torch.tensor([0, *(len(bag.rows) for bag in bags)]).cumsum(0)
    owners = torch.searchsorted(starts, rows, right=True) - 1
    examples = list(zip(labels.tolist(), owners.tolist(), (rows - starts[owners]).tolist(), strict=True))
    return Representatives(features[rows], labels), examples
