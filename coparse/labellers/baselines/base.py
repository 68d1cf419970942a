"""What the baselines share. They see only features and tags: no classifier, and no text."""

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from coparse.describe.rows import Rows
from coparse.labellers.base import Bag, Labeller, Learned, Task, Verdict
from coparse.labellers.candidates import candidate_labels
from coparse.labellers.representatives import draw_pools

TILE = 2**22  # similarities held at once
SHARPNESS = 3  # logits for one standard deviation of the ratings
PROBES = 500  # of a tag's positives, whose ratings set that scale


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

    Ratings rank regions within one tag, so each tag's are standardised over its own videos before tags are compared.
    A tag that every video has cannot be rated, and neither can "none of the tags". They stand at the mean, and so take
    the regions that no other tag claims.
    """

    @abstractmethod
    def fit(self, sample: Sample) -> dict[str, Tensor]:
        """All that `rate` needs."""

    @abstractmethod
    def rate(self, learned: Mapping[str, Tensor], features: Tensor, labels: list[int]) -> Tensor:
        """(n, labels), higher where a label is likelier. Each of the labels has positives and negatives."""

    def learn(self, bags: Sequence[Bag], task: Task) -> Learned:
        positive, features = candidate_labels(bags), torch.cat([bag.rows.features for bag in bags])
        videos = torch.arange(len(bags)).repeat_interleave(torch.tensor([len(bag.rows) for bag in bags]))
        (rows,) = draw_pools(bags, [positive.any(dim=1, keepdim=True)], task)
        sample = Sample(features[rows], positive[rows], videos[rows])
        learned, (spreads, means) = self.fit(sample), torch.zeros(2, len(task.names))
        for label in sample.contrasted.nonzero()[:, 0].tolist():
            ratings = self.rate(learned, sample.features[sample.positive[:, label]][:PROBES], [label])
            spreads[label], means[label] = torch.std_mean(ratings, correction=0)
        scales = {"means": means, "spreads": spreads.clamp(min=1e-3)}
        return Learned(learned | scales | {"contrasted": sample.contrasted, "seen": sample.positive.any(dim=0)})

    def decide(self, learned: Mapping[str, Tensor], bag: Bag, task: Task) -> Verdict:
        regions, labels = bag.rows.features, bag.labels(task)
        logits = torch.where(learned["seen"], 0.0, -1e4).repeat(len(regions), 1)
        logits[:, 0] = -1e-3  # a tag wins a tie with "none of the tags"
        if rated := [label for label in labels if learned["contrasted"][label]]:
            ratings = self.rate(learned, regions, rated)
            logits[:, rated] = SHARPNESS * (ratings - learned["means"][rated]) / learned["spreads"][rated]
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
