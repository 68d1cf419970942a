"""Made-up bags whose regions have known true labels."""

from dataclasses import replace

import torch
from torch.nn.functional import normalize

from coparse.describe.rows import Rows
from coparse.labellers.base import Bag, Box, Task
from coparse.networks.vocabulary import WORDS
from coparse.settings import Match, Select

NAMES = ("unlabelled", "sky", "grass", "cow", "water", "boat", "road", "car", "tree")
DIM = 32
PROTOTYPES = torch.linalg.qr(torch.randn(DIM, DIM, generator=torch.Generator().manual_seed(0))).Q  # a row for each id


def make_task(labels=4, complete=True, seed=0):
    """A task with the ids 1 to `labels`, and no classifier."""
    select, match = Select("coverage", 1.0, 10, 1.0, 10_000), Match(None, 15)
    return Task(NAMES[: labels + 1], tuple(range(1, labels + 1)), (), complete, select, match, seed)


def make_bag(task, shown, *, tagged=True, size=40, noise=0.5, text=False, seed=0):
    """A bag that shows these ids in equal shares, and its (size,) true ids. Id 0 is what no tag names.

    An id that is listed twice gets two shares. With text, the rows have text scores that favour their true label.
    """
    generator = torch.Generator().manual_seed(seed)
    truth = torch.tensor(shown)[torch.arange(size) % len(shown)]
    features = normalize(
        PROTOTYPES[truth] + PROTOTYPES[-1] / 2 + noise * torch.randn(size, DIM, generator=generator) / DIM**0.5
    )
    scores = features[:, :0]
    if text:
        scores = 0.005 * torch.randn(size, len(task.names) + len(WORDS), generator=generator)
        scores[torch.arange(size), torch.where(truth > 0, truth, scores.shape[1] - 1)] += 0.08
    tags = frozenset(shown) - {0} if tagged else None
    places = torch.stack([torch.zeros(size, dtype=torch.long), torch.arange(size)], dim=1)
    allowed = torch.from_numpy(task.opened(tags)).repeat(size, 1)
    rows, sizes = Rows(features, features[:, :0], scores), torch.full((size,), 1 / size)
    return Bag(rows, places, sizes, tags, allowed, torch.full((size,), -1)), truth


def make_bags(task, scenes, *, seed=0, **options):
    """A list of bags and a list of their truths: one for each list of shown ids."""
    pairs = [make_bag(task, shown, seed=1000 * seed + number, **options) for number, shown in enumerate(scenes)]
    return [bag for bag, _ in pairs], [truth for _, truth in pairs]


def with_marks(bag, rows, label):
    """The bag, with a stroke of that label over these rows."""
    allowed, marks = bag.allowed.clone(), bag.marks.clone()
    allowed[rows], marks[rows] = torch.arange(allowed.shape[1]) == label, label
    return replace(bag, allowed=allowed, marks=marks)


def with_box(bag, inside, label):
    """The bag, with that label's only box round the (n,) bool rows."""
    allowed = bag.allowed.clone()
    allowed[:, label] &= inside
    return replace(bag, allowed=allowed, boxes=(*bag.boxes, Box(label, inside)))


def predict(labeller, learned, bag, task):
    """Each region's id, as painting without refinement would give it."""
    verdict = labeller.decide(learned, bag, task)
    labels = torch.tensor(verdict.labels)
    logits = verdict.score(bag.rows).clamp(min=-1e30).masked_fill(~bag.allowed[:, labels], -torch.inf)
    best = labels[logits.argmax(dim=1)]
    return best if verdict.fixed is None else torch.where((verdict.fixed >= 0) & (bag.marks < 0), verdict.fixed, best)


def accuracy(labeller, learned, bags, truths, task):
    return (torch.cat([predict(labeller, learned, bag, task) for bag in bags]) == torch.cat(truths)).float().mean()
