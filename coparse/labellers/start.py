"""Where the thesis's methods start. Their objectives are not convex, so the first labels decide what is learned."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor

from coparse.labellers.assignment import FLOOR, assign_all
from coparse.labellers.base import Bag, Task
from coparse.labellers.potentials import Potentials

PULL, ALIKE = 20.0, 0.6  # nats for each unit by which a row's cosine with a hinted region is over ALIKE
EXEMPLARS = 256  # the most hinted regions for each label
RESTARTS, STEPS, CLUSTERED = 8, 20, 4000  # of k-means, and the rows that it sees


def hinted(bag: Bag) -> set[int]:
    """The labels that are drawn or boxed in a video."""
    return {*bag.marks[bag.marks >= 0].tolist(), *(box.label for box in bag.boxes)}


def teachers(bags: Sequence[Bag]) -> list[int]:
    """The places of the bags that have tags or hints, or of all if none has."""
    return [at for at, bag in enumerate(bags) if bag.tags is not None or hinted(bag)] or list(range(len(bags)))


def first_guess(bags: Sequence[Bag], task: Task) -> tuple[Tensor, Tensor]:
    """The joined bags' (n, labels) logits and (n,) labels, from the default method's potentials and from the hints.

    Labels that nothing tells apart, such as co-segmentation's groups, share out their rows by k-means.
    """
    generator = torch.Generator().manual_seed(task.seed)
    potentials, features = Potentials.fit(bags, task), torch.cat([bag.rows.features for bag in bags])
    logits = torch.full((len(features), len(task.names)), FLOOR)
    for bag, part in zip(bags, logits.split([len(bag.rows) for bag in bags]), strict=True):
        part[:, bag.labels(task)] = potentials(bag.rows, bag, task).clamp(min=FLOOR)
    for label in sorted(set().union(*map(hinted, bags))):
        marked = [bag.rows.features[bag.marks == label] for bag in bags]
        boxed = [_boxed(bag, box.inside, label) for bag in bags for box in bag.boxes if box.label == label]
        exemplars = F.normalize(_some(torch.cat(marked + boxed), EXEMPLARS, generator))
        logits[:, label] += PULL * ((features @ exemplars.T).amax(dim=1) / features.norm(dim=1) - ALIKE).clamp(min=-0.1)

    labels, left = assign_all(logits, bags, task), torch.tensor(task.ids)
    while len(left):
        same = (logits[:, left] - logits[:, left[:1]]).abs().amax(dim=0) < 1e-3
        twins, left = left[same], left[~same]
        if len(twins) > 1 and (rows := torch.isin(labels, twins)).any():
            labels[rows] = twins[cluster(features[rows], len(twins), generator)]
    return logits, labels


def cluster(features: Tensor, count: int, generator: torch.Generator) -> Tensor:
    """Each row's group by spherical k-means, from the best of several k-means++ starts."""
    points, tries = F.normalize(_some(features, CLUSTERED, generator)), []
    for _ in range(RESTARTS):
        seeds, gaps = [], torch.full((len(points),), 2.0)
        for _ in range(count):
            seeds.append(points[int(gaps.clamp(min=1e-12).multinomial(1, generator=generator))])
            gaps = gaps.minimum(1 - points @ seeds[-1])
        centres = torch.stack(seeds)
        for _ in range(STEPS):  # the old centre is all that an empty group has
            centres = F.normalize((1e-6 * centres).index_add_(0, (points @ centres.T).argmax(dim=1), points))
        tries.append(centres)
    best = max(tries, key=lambda centres: float((points @ centres.T).amax(dim=1).sum()))
    return (features @ best.T).argmax(dim=1)


def _boxed(bag: Bag, inside: Tensor, label: int) -> Tensor:
    """The half of a box's regions that are least like those from which the label is barred."""
    own, barred = bag.rows.features[inside], bag.rows.features[~bag.allowed[:, label]]
    if not len(barred):
        return own
    return own[(own @ barred.T).amax(dim=1).argsort(stable=True)[: (len(own) + 1) // 2]]


def _some(rows: Tensor, most: int, generator: torch.Generator) -> Tensor:
    return rows[torch.randperm(len(rows), generator=generator)[:most]]
