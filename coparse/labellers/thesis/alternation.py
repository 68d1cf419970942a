"""What the thesis's two methods share: linear scores and the regions' labels, each improved in turn."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from coparse.checks import check_range
from coparse.describe.rows import Rows
from coparse.labellers.base import Bag, Labeller, Task, Verdict
from coparse.labellers.svm import margins
from coparse.labellers.thesis.assignment import assign_all, forced
from coparse.labellers.thesis.calibration import calibrate
from coparse.labellers.thesis.start import first_guess

EXAMPLES = 10  # for each label


@dataclass(frozen=True)
class Alternating(Labeller):
    cost: float
    rounds: int
    anchor: float

    def __post_init__(self) -> None:
        check_range("method.cost", self.cost, 0.01, 10_000)
        check_range("method.rounds", self.rounds, 1, 1000)
        check_range("method.anchor", self.anchor, 0, 100)

    def alternate(
        self, fit: Callable[[Tensor, Tensor], Tensor], bags: Sequence[Bag], places: Sequence[int], task: Task
    ) -> tuple[Tensor, list[tuple[int, int, int]]]:
        """Learn from the bags at these places. Return calibrated (dim + 1, labels) weights, and the examples.

        fit turns the joined bags' features and their present labels into weights.
        """
        bags = [bags[at] for at in places]
        features, (guess, labels) = torch.cat([bag.rows.features for bag in bags]), first_guess(bags, task)
        for _ in range(int(self.rounds)):
            weights = calibrate(fit(features, labels), features, labels)
            scores = margins(features, weights)
            chosen = assign_all(scores + self.anchor * guess, bags, task)
            while (dying := ~torch.isin(labels, chosen)).any():  # a class that would die keeps the rows that it had
                chosen[dying] = labels[dying]
            if chosen.equal(labels):
                break
            labels = chosen
        return weights, [(label, places[at], row) for label, at, row in _examples(scores, labels, bags)]


def verdict(weights: Tensor, present: Iterable[int], bag: Bag, task: Task) -> Verdict:
    """Paint a video with these of its labels."""
    labels = sorted({0, *present})
    opened = torch.zeros(len(task.names), dtype=torch.bool)
    opened[labels] = torch.from_numpy(task.opened(bag.tags))[labels]

    def logits(rows: Rows) -> Tensor:
        return margins(rows.features, weights).masked_fill(~opened, -torch.inf)

    return Verdict(tuple(labels), lambda rows: logits(rows)[:, labels], forced(logits(bag.rows), bag, task))


def beliefs(weights: Tensor, bag: Bag) -> Tensor:
    """(n, labels): each region's probabilities, before anything is known of which labels are present."""
    return margins(bag.rows.features, weights).masked_fill(~bag.allowed, -torch.inf).softmax(dim=1)


def summary(bag: Bag) -> Tensor:
    """(dim,): a whole video's features."""
    return bag.sizes @ bag.rows.features


def _examples(scores: Tensor, labels: Tensor, bags: Sequence[Bag]) -> list[tuple[int, int, int]]:
    """Each label's best region in each of the videos where it scores highest, as (label, bag, row)."""
    own = scores.masked_fill(labels[:, None] != torch.arange(scores.shape[1]), -torch.inf)
    best = [part.max(dim=0) for part in own.split([len(bag.rows) for bag in bags])]
    peaks = torch.stack([each.values for each in best])  # (bags, labels)
    return [
        (label, at, int(best[at].indices[label]))
        for label in range(1, scores.shape[1])
        for at in peaks[:, label].argsort(descending=True, stable=True)[:EXAMPLES].tolist()
        if peaks[at, label].isfinite()
    ]
