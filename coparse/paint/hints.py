"""Carry hints to the supervoxels under them, and make a frame's own mask obey them to the pixel."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from coparse.describe.description import Span
from coparse.media.hints import Hint
from coparse.media.images import resize, resize_nearest

INSIDE = 0.75  # the share of a region, on a box's frame, that must lie in the box


@dataclass(frozen=True)
class Told:
    """What tags and hints say of each of a span's regions."""

    allowed: np.ndarray  # (regions, labels) bool, with at least one label for each
    marks: np.ndarray  # (regions,): the label that was drawn on it, or -1
    boxes: list[tuple[int, np.ndarray]]  # each box's label, and the regions in it as a bool array


def by_frame(hints: Sequence[Hint]) -> dict[int, list[Hint]]:
    frames = defaultdict(list)
    for hint in hints:
        frames[hint.frame].append(hint)
    return dict(frames)


def tell(span: Span, hints: Mapping[int, Sequence[Hint]], opened: np.ndarray) -> Told:
    """opened says which labels the video may show.

    A region takes the label that is drawn over most of it. On a frame where a label has boxes, it is nowhere else.
    """
    count = len(span.pooling["sizes"])
    allowed, votes, boxes = np.tile(opened, (count, 1)), np.zeros((count, len(opened)), np.float32), []
    for at in np.flatnonzero(np.isin(span.indices, list(hints))):
        ids = span.ids[at]
        whole = np.bincount(ids.ravel(), minlength=count)
        within: dict[int, np.ndarray] = defaultdict(lambda: np.zeros(count))
        for hint in hints[span.indices[at]]:
            area = hint.area(ids.shape)
            share = np.bincount(ids[area], minlength=count) / whole.clip(1)
            if hint.box:
                boxes.append((hint.label, (share > 0) & (share >= min(INSIDE, share.max()))))
                within[hint.label] += share + boxes[-1][1]
            else:  # a broad area only grazes its neighbours, whereas a stroke covers little of any region
                votes[:, hint.label] += share * (share >= (share @ (share * whole)) / max(area.sum(), 1) / 2)
        for label, share in within.items():
            allowed[(whole > 0) & (share < 1 - INSIDE), label] = False
    marks = np.where(votes.any(axis=1), votes.argmax(axis=1), -1)
    allowed[marks >= 0] = np.arange(len(opened)) == marks[marks >= 0, None]
    allowed[~allowed.any(axis=1)] = opened
    return Told(allowed, marks, boxes)


def obey(columns: np.ndarray, scores: np.ndarray, hints: Sequence[Hint], labels: Sequence[int], complete: bool) -> None:
    """Change a frame's mask of columns, and its reduced scores, in place."""
    boxes = [(labels.index(hint.label), hint.area(columns.shape)) for hint in hints if hint.box]
    boxed = sorted({column for column, _ in boxes})
    others = [column for column in range(complete, len(labels)) if column not in boxed] or [0]
    for column in boxed:
        stray = (columns == column) & ~np.any([area for owner, area in boxes if owner == column], axis=0)
        if stray.any() and (others != [0] or not complete):
            runner_up = np.array(others, np.uint8)[scores[..., others].argmax(axis=2)]
            columns[stray] = resize_nearest(runner_up, columns.shape)[stray]
    for column, area in sorted(boxes, key=lambda box: -box[1].sum()):
        if not (columns[area] == column).any():
            support = resize(np.ascontiguousarray(scores[..., column]), columns.shape)
            columns[area & (support >= np.median(support[area]))] = column
    for hint in hints:
        if not hint.box:
            column = labels.index(hint.label)
            columns[hint.area(columns.shape)] = column
            scores[hint.area(scores.shape[:2])] = 255 * (np.arange(len(labels)) == column)
