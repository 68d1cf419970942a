"""Make a frame's own mask follow its hints to the pixel."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

import cv2
import numpy as np

from coparse.annotations.hints import Hint, takes_away
from coparse.media.images import resize

BOXED = 0.7  # an object with less of itself in its label's boxes is another of that kind


def by_frame(hints: Sequence[Hint]) -> dict[int, list[Hint]]:
    """A box of "none of the labels" is round no thing, so it stands for its whole area."""
    frames = defaultdict(list)
    for hint in hints:
        frames[hint.frame].append(replace(hint, box=False) if hint.box and not hint.label else hint)
    return dict(frames)


def stated(hints: Sequence[Hint], groups: dict[int, int]) -> list[Hint]:
    """Those that say which label is there."""
    return [hint for hint in hints if not takes_away(hint, groups)]


def denials(
    hints: Sequence[Hint], groups: dict[int, int], numbers: Mapping[int | None, int], ids: np.ndarray
) -> dict[int, np.ndarray]:
    """Where a frame's labels are not: outside their boxes that have no group, and in what is taken from an object.

    Other objects keep their label there. ids is the frame's objects, and numbers holds each group's.
    """
    denied = {}
    for label in {hint.label for hint in hints if hint.box and hint.group is None}:
        boxed = np.any([hint.area(ids.shape) for hint in hints if hint.box and hint.label == label], axis=0)
        others = np.bincount(ids.ravel(), boxed.ravel()) < BOXED * np.bincount(ids.ravel())
        denied[label] = ~boxed & ~(others[ids] & (ids > 0))
    for hint in hints:
        if hint.group is not None and takes_away(hint, groups):
            area = hint.area(ids.shape) & np.isin(ids, (0, numbers.get(hint.group, 0)))
            denied[groups[hint.group]] = denied.get(groups[hint.group], False) | area
    return denied


def enforce(
    columns: np.ndarray,
    scores: np.ndarray,
    hints: Sequence[Hint],
    denied: Mapping[int, np.ndarray],
    labels: Sequence[int],
    complete: bool,
) -> None:
    """Change a frame's mask of columns, and its reduced scores, in place."""
    boxes = [(labels.index(hint.label), hint) for hint in hints if hint.box]
    _keep_within(columns, scores, {labels.index(label): ~area for label, area in denied.items()}, complete)
    settled = np.zeros(columns.shape, bool)
    for hint in hints:
        if not hint.box:
            column, area = labels.index(hint.label), hint.area(columns.shape)
            np.putmask(columns, area, column)
            settled |= area
            scores[hint.area(scores.shape[:2])] = 255 * (np.arange(len(labels)) == column)
    for column, hint in sorted(boxes, key=lambda box: np.count_nonzero(box[1].area(columns.shape))):
        area = hint.area(columns.shape)
        if not (columns[area] == column).any() and (free := area & ~settled).any():
            support = _plane(scores, column, columns)
            columns[free & (support >= np.median(support[free]))] = column
        settled |= area & (columns == column)


def _keep_within(columns: np.ndarray, scores: np.ndarray, within: Mapping[int, np.ndarray], complete: bool) -> None:
    """What lies outside its column's area goes to the likeliest label that may be there, or else to the nearest."""
    stray = np.zeros(columns.shape, bool)
    for column, area in within.items():
        stray |= (columns == column) & ~area
        scores[resize(255 * area.view(np.uint8), scores.shape[:2]) == 0, column] = 0
    if not stray.any():
        return
    before, best = np.where(stray, -1, columns.astype(int)), np.full(columns.shape, -1, np.float32)
    columns[stray] = 0  # even with complete tags, where every one of them has boxes elsewhere
    for column in range(complete, scores.shape[2]):
        nearness = 1 / (1 + cv2.distanceTransform((before != column).view(np.uint8), cv2.DIST_L2, 3))
        support = _plane(scores, column, columns) + nearness
        better = stray & within.get(column, True) & (support > best)
        columns[better], best[better] = column, support[better]


def _plane(scores: np.ndarray, column: int, like: np.ndarray) -> np.ndarray:
    return resize(np.ascontiguousarray(scores[..., column]), like.shape)
