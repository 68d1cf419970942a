"""A CRF over the classes in a video and its regions' hidden labels, learned from tags (Xu's thesis, chapter 3)."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from coparse.labellers.base import Bag, Learned, Task, Verdict
from coparse.labellers.svm import margins
from coparse.labellers.thesis.alternation import Alternating, beliefs, summary, verdict
from coparse.labellers.thesis.calibration import minimise
from coparse.labellers.thesis.marks import hinted
from coparse.labellers.thesis.presence import log_odds, most_probable
from coparse.labellers.thesis.start import supervised

VOTES = 50.0  # a video's regions are far from independent, and count as this many in all
OPENING = 1.0  # nats that a class costs to be present, before anything is learned
TAG_WEIGHT = 0.1  # of a video's tags in the loss, beside 1 for its regions' labels
STEPS = 12  # of L-BFGS in each round


@dataclass(frozen=True)
class LatentCrf(Alternating):
    """Hard EM: fit the potentials to the tags and the hidden labels, then infer those labels again given the tags."""

    def learn(self, bags: Sequence[Bag], task: Task) -> Learned:
        places = supervised(bags)
        potentials = torch.zeros(2, bags[0].rows.features.shape[1] + 1, len(task.names))  # of regions, and of presence

        def fit(features: Tensor, labels: Tensor) -> Tensor:
            potentials[:] = self._fit(potentials, features, labels, [bags[at] for at in places], task)
            return potentials[0]

        weights, examples = self.alternate(fit, bags, places, task)
        return Learned({"regions": weights, "potentials": potentials}, examples)

    def decide(self, learned: Mapping[str, Tensor], bag: Bag, task: Task) -> Verdict:
        if bag.tags is not None:
            return verdict(learned["regions"], bag.tags, bag, task)
        own = beliefs(learned["potentials"][0], bag)
        presence = margins(summary(bag), learned["potentials"][1]) - OPENING
        presence[~bag.allowed.any(dim=0)] = -OPENING
        present = most_probable(own, VOTES * bag.sizes, presence, hinted(bag))
        if task.complete and present == [0]:
            present = [int((bag.sizes @ own).argmax())]
        return verdict(learned["regions"], present, bag, task)

    def _fit(self, start: Tensor, features: Tensor, labels: Tensor, bags: Sequence[Bag], task: Task) -> Tensor:
        """Minimise two log losses: the hidden labels', class-balanced, and each tag's given the video's other tags."""
        ids, counts = torch.arange(len(task.names)), labels.bincount(minlength=len(task.names))
        owners = torch.repeat_interleave(torch.tensor([len(bag.rows) for bag in bags]))
        votes, summaries = VOTES * torch.cat([bag.sizes for bag in bags]), torch.stack([*map(summary, bags)])
        present = torch.stack([torch.isin(ids, torch.tensor(bag.labels(task))) for bag in bags])
        observed = torch.tensor([bag.tags is not None for bag in bags])[:, None] & (ids > 0)

        def loss(potentials: Tensor) -> Tensor:
            logits, presence = margins(features, potentials[0]), margins(summaries, potentials[1]) - OPENING
            odds = log_odds(logits.softmax(dim=1), votes, owners, presence, present)
            tags = F.binary_cross_entropy_with_logits(odds, present.float(), observed.float(), reduction="sum") / len(
                bags
            )
            hidden = F.cross_entropy(logits, labels, 1 / counts.clamp(min=1))
            return self.cost * counts.count_nonzero() * (hidden + TAG_WEIGHT * tags) + potentials.square().sum() / 2

        return minimise(loss, start, STEPS)
