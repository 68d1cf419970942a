"""Join a video's description to its tags and hints, as the Bag that a method sees."""

import zlib
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from coparse.describe.description import Description, Span
from coparse.describe.rows import Rows
from coparse.labellers.base import Bag, Box, Task
from coparse.media.hints import Hint
from coparse.media.ignore import Ignore
from coparse.paint.hints import Told, by_frame, tell

HINTED = 2000  # regions under a video's hints are kept up to this many, or 32 for each hinted frame


def make_bag(
    description: Description,
    tags: frozenset[int] | None,
    hints: Sequence[Hint],
    ignore: Ignore,
    words: Tensor,
    task: Task,
    size: int,
) -> Bag:
    """Sample `size` regions, evenly over the spans, and add those under the hints.

    The sample depends on the seed and the video's content, and not on its name or the other videos.
    """
    random = np.random.default_rng([task.seed, zlib.crc32(description.folder.name.encode())])
    hinted, spans = by_frame(hints), sum(1 for _ in description.spans())
    parts, places, sizes, allowed, marks, boxed = [], [], [], [], [], []
    for place, span in enumerate(description.spans()):
        quota = size * (place + 1) // spans - size * place // spans
        frames = np.isin(span.indices, list(hinted)).sum()
        if not (quota or frames):
            continue
        usable, told = _not_ignored(span, ignore), tell(span, hinted, task.opened(tags))
        under = _under_hints(told, random)[: frames * max(HINTED // max(len(hinted), 1), 32)]
        chosen = np.union1d(random.permutation(usable)[:quota], under)
        first = sum(map(len, parts))
        boxed += [(label, first + np.flatnonzero(inside[chosen])) for label, inside in told.boxes]
        parts.append(span.region_rows(words, chosen))
        places.append(np.stack([np.full(len(chosen), span.number), chosen], axis=1))
        sizes.append(span.pooling["sizes"][chosen] * len(usable) / max(len(chosen), 1))
        allowed.append(told.allowed[chosen])
        marks.append(told.marks[chosen])
    rows = Rows.join(parts)
    place, shares, may, marked = (torch.tensor(np.concatenate(each)) for each in (places, sizes, allowed, marks))
    boxes = tuple(Box(label, torch.tensor(np.isin(np.arange(len(rows)), at))) for label, at in boxed if len(at))
    return Bag(rows, place, (shares / shares.sum()).float(), tags, may, marked, boxes)


def _under_hints(told: Told, random: np.random.Generator) -> np.ndarray:
    """The regions of each drawn label and each box, taking turns, so that a lone point is kept beside a whole mask."""
    groups = [told.marks == label for label in np.unique(told.marks[told.marks >= 0])] + [at for _, at in told.boxes]
    turns = np.full(len(told.marks), np.inf)
    for group in groups:
        turns[group] = np.minimum(turns[group], random.permutation(group.sum()))
    return turns.argsort(kind="stable")[: np.isfinite(turns).sum()]


def _not_ignored(span: Span, ignore: Ignore) -> np.ndarray:
    sizes = span.pooling["sizes"]
    if ignore == Ignore():
        return np.arange(len(sizes))
    hidden = np.bincount(span.ids[:, ignore(span.ids.shape[1:])].ravel(), minlength=len(sizes)) / sizes
    return np.flatnonzero(hidden <= max(hidden.min(), 0.5))
