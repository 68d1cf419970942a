"""Join a video's description to its tags and hints, as the Bag that a method sees."""

import zlib
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from coparse.annotations.hints import Hint
from coparse.annotations.ignore import Ignore
from coparse.describe.description import Description, Span
from coparse.describe.identities import Identities, ObjectGatherer
from coparse.describe.rows import Rows
from coparse.hints.constraints import Constraints, constraints_of
from coparse.hints.enforce import by_frame
from coparse.labellers.base import Bag, Box, Task


def make_bag(
    description: Description,
    tags: frozenset[int] | None,
    hints: Sequence[Hint],
    ignore: Ignore,
    words: Tensor,
    task: Task,
    size: int,
    identities: Identities | None = None,
) -> Bag:
    """Sample `size` regions, evenly over the spans, and add up to half as many of the patches that hints constrain.

    Those have no size. The sample depends on the seed and the video's content, and not on its name or the other videos.
    """
    seed = [task.seed, zlib.crc32(description.folder.name.encode())]
    random, hinted, opened = np.random.default_rng(seed), by_frame(hints), task.opened(tags)
    counts = [
        len({hint.label for at in span.timeline.indices for hint in hinted.get(at, ())}) for span in description.spans()
    ]
    parts: list[Rows] = []
    objects = None if identities is None else ObjectGatherer(identities, words)
    places, sizes, allowed, marks, boxed = [], [], [], [], []
    for place, (span, count) in enumerate(zip(description.spans(), counts, strict=True)):
        quota = size * (place + 1) // len(counts) - size * place // len(counts)
        if not (quota or count):
            continue
        usable, (regions, patches) = _not_ignored(span, ignore), constraints_of(span, hinted, opened)
        chosen, first = np.sort(random.permutation(usable)[:quota]), sum(map(len, parts))
        constraints, extra, cells = regions + patches, chosen[:0], chosen
        parts.append(span.region_rows(words, chosen))
        if objects:
            objects.add(span, quota)
        if count:
            room, own_random = count * max(size // 2 // sum(counts), 1), np.random.default_rng([*seed, place])
            if span.has("vgg"):  # patches lack its features
                extra = np.setdiff1d(_constrained(regions, opened, own_random)[:room], chosen)
                parts.append(span.region_rows(words, extra))
                cells = np.concatenate([chosen, extra])
            else:
                some = _constrained(patches, opened, own_random)[:room]
                parts.append(span.patch_rows(words)[some])
                extra, cells = _regions_at(span, some), np.concatenate([chosen, len(regions.marks) + some])
        boxed += [(label, first + np.flatnonzero(np.isin(cells, inside))) for label, inside in constraints.boxes]
        places.append(np.stack([np.full(len(cells), span.number), np.concatenate([chosen, extra])], axis=1))
        sizes += [span.pooling.sizes[chosen] * len(usable) / max(len(chosen), 1), np.zeros(len(extra))]
        allowed.append(constraints.allowed[cells])
        marks.append(constraints.marks[cells])
    rows = Rows.join(parts)
    where, shares, may, marked = (torch.tensor(np.concatenate(each)) for each in (places, sizes, allowed, marks))
    boxes = tuple(Box(label, torch.tensor(np.isin(np.arange(len(rows)), at))) for label, at in boxed if len(at))
    return Bag(
        rows, where, (shares / shares.sum()).float(), tags, may, marked, boxes, objects.result() if objects else None
    )


def _constrained(constraints: Constraints, opened: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """The cells of each drawn label, each box and what is outside, in turns, so that a lone point is kept."""
    groups = [
        np.flatnonzero(constraints.marks == label) for label in np.unique(constraints.marks[constraints.marks >= 0])
    ]
    groups += [
        *(inside for _, inside in constraints.boxes),
        np.flatnonzero((constraints.allowed != opened).any(axis=1)),
    ]
    turns = np.full(len(constraints.marks), np.inf)
    for group in groups:
        turns[group] = np.minimum(turns[group], random.permutation(len(group)))
    return turns.argsort(kind="stable")[: np.isfinite(turns).sum()]


def _regions_at(span: Span, patches: np.ndarray) -> np.ndarray:
    """The supervoxel at the centre of each patch."""
    shape, (_, height, width) = span.patches.shape, span.ids.shape
    key, row, column = np.unravel_index(patches, shape)
    centre = (2 * row + 1) * height // (2 * shape[1]), (2 * column + 1) * width // (2 * shape[2])
    return span.ids[span.timeline.keyframes[key], centre[0], centre[1]]


def _not_ignored(span: Span, ignore: Ignore) -> np.ndarray:
    sizes = span.pooling.sizes
    if ignore == Ignore():
        return np.arange(len(sizes))
    hidden = np.bincount(span.ids[:, ignore(span.ids.shape[1:])].ravel(), minlength=len(sizes)) / sizes
    return np.flatnonzero(hidden <= max(hidden.min(), 0.5))
