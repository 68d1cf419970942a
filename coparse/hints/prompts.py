"""Sort a video's hints into prompts: all that is said about one object on one frame."""

from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache

import cv2
import numpy as np

from coparse.annotations.hints import Hint
from coparse.media.images import Size
from coparse.objects.masks import GRID, SURE, Box, Mask, crop, window_round
from coparse.objects.segmenter import Point

POINTS = 5  # the most that stand for one hint
THICK = 0.02  # an area that is this share of the frame's diagonal deep is an outline, and a thinner one is a stroke
WHOLE = 0.9  # hints that cover this share of a frame are a mask of it, and point at no object


@dataclass(frozen=True)
class Prompt:
    frame: int
    label: int
    group: int | None
    box: Box | None
    inside: list[Point]
    outside: list[Point]  # what is taken away, and what other hints claim
    drawn: Mask | None  # an outline, or an area to add
    removed: Mask | None


def prompts_of(hints: Sequence[Hint], labels: dict[int, int], size: Size, things: Container[int]) -> Iterator[Prompt]:
    """hints are on one frame, and labels holds each group's. Boxes come first, so that a click can land on one."""
    areas = {hint: hint.area(size) for hint in hints}
    drawn = [hint for hint in hints if not hint.box]
    whole = np.mean(sum((areas[hint] for hint in drawn), np.zeros(size, bool))) >= WHOLE
    groups: dict[tuple[int | None, Hint | None], list[Hint]] = defaultdict(list)
    points = cache(lambda hint: _points(areas[hint]))
    for hint in sorted(hints, key=lambda hint: not hint.box):
        if hint.group is not None and hint.label in (0, labels[hint.group]):
            groups[hint.group, None].append(hint)
        elif not whole and (hint.label in things or not hint.box):
            groups[None, hint].append(hint)
    for (group, _), own in groups.items():
        label = own[0].label if group is None else labels[group]
        boxes, added, removed = (
            sum((areas[hint] for hint in own if (hint.box, hint.label == label) == kind), np.zeros(size, bool))
            for kind in ((True, True), (False, True), (False, False))
        )
        rivals = (
            hint for hint in drawn if hint not in own and (hint.label != label or None not in (group, hint.group))
        )
        outside = [*_points(removed), *(point for hint in rivals for point in points(hint))]
        box = _box(boxes) if boxes.any() else None
        prompt = Prompt(own[0].frame, label, group, box, [], outside, None, _outline(removed))
        count, pieces = cv2.connectedComponents(added.view(np.uint8))
        for area in [added] if group is not None or count <= 2 else (pieces == at for at in range(1, count)):
            yield replace(prompt, inside=_points(area), drawn=_outline(area))


def _depth(area: np.ndarray) -> np.ndarray:
    return cv2.distanceTransform(np.pad(area, 1).view(np.uint8), cv2.DIST_L2, 3)[1:-1, 1:-1]


def _points(area: np.ndarray) -> list[Point]:
    """A few that lie deep in an area and far apart, the most central first."""
    if not area.any():
        return []
    places, depths = np.argwhere(area), _depth(area)[area]
    places = places[(depths >= depths.max() / 2) | (depths.max() < THICK * np.hypot(*area.shape))]
    chosen = [places[np.linalg.norm(places - places.mean(axis=0), axis=1).argmin()]]
    while len(chosen) < POINTS:
        gaps = np.linalg.norm(places[:, None] - chosen, axis=2).min(axis=1)
        if gaps.max() < THICK * np.hypot(*area.shape):
            break
        chosen.append(places[gaps.argmax()])
    return [(x, y) for y, x in ((np.array(chosen) + 0.5) / area.shape).tolist()]


def _box(area: np.ndarray) -> Box:
    left, top, width, height = cv2.boundingRect(area.view(np.uint8))
    return np.array([left, top, left + width, top + height]) / np.tile(area.shape[::-1], 2)


def _outline(area: np.ndarray) -> Mask | None:
    if not area.any() or _depth(area).max() < THICK * np.hypot(*area.shape):
        return None
    window = window_round(_box(area), (area.shape[0], area.shape[1]))
    return Mask.of(window, SURE * (crop(255 * area.view(np.uint8), window, (GRID, GRID)) / np.float32(127.5) - 1))
