"""Where the thesis's methods start. Their objectives are not convex, so the first labels decide what is learned."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor

from coparse.describe.kmeans import spherical_kmeans
from coparse.labellers.base import Bag, Task, widen
from coparse.labellers.coparsing.potentials import Potentials
from coparse.labellers.coparsing.weights import Weights
from coparse.labellers.thesis.assignment import FLOOR, assign_all
from coparse.labellers.thesis.marks import hinted, hinted_labels

PULL = 20.0  # nats for each unit of cosine
ALIKE = 0.7  # past this cosine with a hinted region, a row takes its label whatever the potentials say
UNLIKE = 2.0  # nats that a hinted label loses on rows that are like none of its regions
EXEMPLARS = 256  # the most hinted regions for each label
SCENE = 0.5  # of a video's mean is taken from its rows before they are clustered, or groups would be whole videos
RESTARTS, DRAWS, STEPS = 8, 8, 20  # of k-means, of candidates for each of its seeds, and of its steps
CLUSTERED = 4000  # the most rows that it sees


def supervised(bags: Sequence[Bag]) -> list[int]:
    """The places of the bags that have tags or hints, or of all if none has."""
    return [at for at, bag in enumerate(bags) if bag.tags is not None or hinted(bag)] or list(range(len(bags)))


def first_guess(bags: Sequence[Bag], task: Task) -> tuple[Tensor, Tensor]:
    """The joined bags' (n, labels) logits and (n,) labels, from the default method's potentials and from the hints.

    Labels that nothing tells apart, such as co-segmentation's groups, share out their rows by k-means.
    """
    generator = torch.Generator().manual_seed(task.seed)
    potentials, features = Potentials.fit(bags, task), torch.cat([bag.rows.features for bag in bags])
    parts = [
        widen(
            potentials.of(bag, task, Weights.of({}, task.complete))(bag.rows), bag.labels(task), len(task.names), FLOOR
        )
        for bag in bags
    ]
    logits = torch.cat(parts)
    best = logits.amax(dim=1)
    known = torch.cat([hinted_labels(bag, part) for bag, part in zip(bags, parts, strict=True)])
    for label in known[known >= 0].unique().tolist():
        exemplars = F.normalize(_some(features[known == label], EXEMPLARS, generator))
        cosines = (features @ exemplars.T).amax(dim=1) / features.norm(dim=1)
        logits[:, label] = (logits[:, label] - UNLIKE).logaddexp(best + PULL * (cosines - ALIKE))

    alike = _tied_labels(logits - logits.mean(dim=0), task.ids, generator)
    for tied in alike:
        logits[:, tied] = logits[:, tied].amax(dim=1, keepdim=True)
    if alike == [list(task.ids)] and all(bag.tags is None for bag in bags):
        logits[:, 0] = FLOOR  # in co-segmentation, every region belongs to a group
    labels = assign_all(logits, bags, task)
    for tied in alike:
        if (rows := torch.isin(labels, torch.tensor(tied))).any():
            apart = torch.cat([bag.rows.features - SCENE * bag.rows.features.mean(dim=0) for bag in bags])
            similarity = F.normalize(apart) @ _centres(apart[rows], len(tied), generator).T
            logits[:, tied] += PULL * (similarity - similarity.amax(dim=1, keepdim=True))
    return logits, assign_all(logits, bags, task)


def _tied_labels(logits: Tensor, ids: Sequence[int], generator: torch.Generator) -> list[list[int]]:
    """The sets of two or more labels whose logits are the same on every row."""
    probes = F.normalize(torch.randn(8, len(logits), generator=generator, dtype=torch.float64))
    sketches = (probes @ logits[:, ids].double()).T  # (ids, 8), about as far apart as the columns are
    firsts = ((sketches[:, None] - sketches).abs().amax(dim=2) < 1e-4).byte().argmax(dim=1)
    return [torch.tensor(ids)[firsts == first].tolist() for first in (firsts.bincount() > 1).nonzero()]


def _centres(features: Tensor, count: int, generator: torch.Generator) -> Tensor:
    """(count, dim): spherical k-means, from the best of several greedy k-means++ starts."""
    points, tries = F.normalize(_some(features, CLUSTERED, generator)), []
    for _ in range(RESTARTS):
        centres, gaps = torch.empty(count, points.shape[1]), torch.full((len(points),), 2.0)
        for group in range(count):
            drawn = points[gaps.clamp(min=1e-12).multinomial(DRAWS, replacement=True, generator=generator)]
            left = gaps.minimum(1 - drawn @ points.T)  # (DRAWS, points)
            pick = left.sum(dim=1).argmin()
            centres[group], gaps = drawn[pick], left[pick]
        tries.append(spherical_kmeans(points, centres, STEPS, damping=1e-6))
    return max(tries, key=lambda centres: float((points @ centres.T).amax(dim=1).sum()))


def _some(rows: Tensor, most: int, generator: torch.Generator) -> Tensor:
    return rows[torch.randperm(len(rows), generator=generator)[:most]]
