"""What the baselines share. They see only features and tags: no classifier, and no text."""

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from coparse.describe.rows import Rows
from coparse.labellers.base import Bag, Labeller, Learned, Task, Verdict
from coparse.labellers.representatives import draw_pools
from coparse.labellers.told import told

TILE = 2**22  # similarities held at once
SHARPNESS = 3  # logits for one standard deviation of the ratings
PROBES = 1000  # regions whose ratings set that scale


@dataclass(frozen=True)
class Sample:
    """Up to select.pool regions, drawn evenly from the videos. Each is a negative of the labels that it cannot have."""

    features: Tensor  # (n, dim)
    positive: Tensor  # (n, labels) bool: its video has the tag, and no hint rules it out
    videos: Tensor  # (n,)

    @property
    def contrasted(self) -> Tensor:
        """(labels,) bool: the tags that have both positives and negatives."""
        return self.positive.any(dim=0) & ~self.positive.all(dim=0) & (torch.arange(self.positive.shape[1]) > 0)


class Baseline(Labeller):
    """Rates a video's regions for each tag. A patch takes the ratings of the region that is most like it.

    A tag that every video has cannot be rated, and neither can "none of the tags". They stand at the mean rating, and
    so take the regions that no other tag claims.
    """

    @abstractmethod
    def fit(self, sample: Sample) -> dict[str, Tensor]:
        """All that `rate` needs."""

    @abstractmethod
    def rate(self, learned: Mapping[str, Tensor], features: Tensor, labels: list[int]) -> Tensor:
        """(n, labels), higher where a label is likelier. Each of the labels has positives and negatives."""

    def learn(self, bags: Sequence[Bag], task: Task) -> Learned:
        positive, features = told(bags), torch.cat([bag.rows.features for bag in bags])
        videos = torch.arange(len(bags)).repeat_interleave(torch.tensor([len(bag.rows) for bag in bags]))
        (rows,) = draw_pools(bags, [positive.any(dim=1, keepdim=True)], task)
        sample = Sample(features[rows], positive[rows], videos[rows])
        learned, scale = self.fit(sample), torch.tensor([0.0, 1.0])
        if labels := sample.contrasted.nonzero()[:, 0].tolist():
            probes = torch.randperm(len(rows), generator=torch.Generator().manual_seed(task.seed))[:PROBES]
            ratings = self.rate(learned, sample.features[probes], labels)[sample.positive[probes][:, labels]]
            scale = torch.stack([ratings.mean(), ratings.std(correction=0)]).nan_to_num()
        return Learned(learned | {"scale": scale, "contrasted": sample.contrasted, "seen": sample.positive.any(dim=0)})

    def decide(self, learned: Mapping[str, Tensor], bag: Bag, task: Task) -> Verdict:
        regions, labels, (mean, spread) = bag.rows.features, bag.labels(task), learned["scale"]
        logits = torch.where(learned["seen"], 0.0, -1e4).repeat(len(regions), 1)
        logits[:, 0] = -1e-3  # a tag wins a tie with "none of the tags"
        if rated := [label for label in labels if learned["contrasted"][label]]:
            logits[:, rated] = SHARPNESS * (self.rate(learned, regions, rated) - mean) / spread.clamp(min=1e-3)
        logits = logits.masked_fill(torch.from_numpy(~task.opened(bag.tags)), -torch.inf)[:, labels]

        def score(rows: Rows) -> Tensor:
            return logits[compare(rows.features, regions, lambda similarity: similarity.argmax(dim=0))]

        return Verdict(labels, score)


def compare(queries: Tensor, known: Tensor, reduce: Callable[[Tensor], Tensor]) -> Tensor:
    """Join the rows that `reduce` makes, one for each query, from tiles of (known, queries) similarities."""
    return torch.cat([reduce(known @ part.T) for part in queries.split(max(TILE // len(known), 1))])


def nearest(queries: Tensor, known: Tensor, groups: Tensor) -> Tensor:
    """(queries, groups): the greatest similarity to a row of each group. groups is (known, groups) bool, none empty."""
    return compare(queries, known, lambda similarity: torch.stack([similarity[at].amax(dim=0) for at in groups.T], 1))
