"""What lies under each of a video's strokes, gathered once so that every span can be compared with it."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from coparse.annotations.hints import Hint
from coparse.describe.description import Span
from coparse.describe.motion import STEPS, sides
from coparse.describe.rows import Rows
from coparse.hints.palette import shades
from coparse.media.images import resize_quickly

MOST = 32  # separate strokes of a label in a video. With more, the method has been taught all that they could add
ALIKE = 0.7  # the cosine with a stroke of what is surely the same
PATCHES, PIXELS = 64, 2048  # the most that are kept of each


@dataclass(frozen=True)
class Swatch:
    """One connected stroke, point or mask."""

    rows: Rows  # its patches
    weights: Tensor  # theirs, which sum to 1
    shades: np.ndarray  # its pixels
    trust: np.ndarray  # their weights, which sum to 1
    look: Tensor  # its mean feature, of unit length
    cover: float  # the share of its own span that is alike


Swatches = Mapping[int, Sequence[Swatch]]  # for each label that is drawn in a video. One with too many has none


def gather(spans: Iterable[Span], hints: Mapping[int, Sequence[Hint]], words: Tensor) -> Swatches:
    """hints is keyed by frame index. Only the spans that have some are read."""
    drawn = [hint for each in hints.values() for hint in each if not hint.box]
    counts = Counter(hint.label for hint in drawn)
    swatches: dict[int, list[Swatch]] = {label: [] for label in counts}
    drawn = [hint for hint in drawn if counts[hint.label] <= MOST]
    for span in spans if drawn else ():
        places = {index: at for at, index in enumerate(span.indices.tolist()) if at >= span.continues}
        if here := [hint for hint in drawn if hint.frame in places]:
            rows = span.patch_rows(words)
            for hint in here:
                own = swatches[hint.label]
                count, pieces = cv2.connectedComponents(hint.area(span.ids.shape[1:]).view(np.uint8))
                for piece in range(1, count)[: MOST + 1 - len(own)]:
                    own.append(_swatch(span, rows, places[hint.frame], pieces == piece))
    return {label: own if len(own) <= MOST else [] for label, own in swatches.items()}


def _swatch(span: Span, rows: Rows, at: int, area: np.ndarray) -> Swatch:
    (height, width), grid = area.shape, span.patches["scales"].shape[1:3]
    points = np.argwhere(area)
    votes, found, trusts = np.zeros(len(rows)), [], []
    for key, (y, x), trust, nearness in _on_keyframes(span, at, points[:: len(points) // PIXELS + 1].T):
        np.add.at(votes, (key * grid[0] + y * grid[0] // height) * grid[1] + x * grid[1] // width, nearness * trust)
        found.append(shades(resize_quickly(span.picture(key), (height, width)))[y, x])
        trusts.append(nearness * trust**2)  # a slip of the flow changes a pixel more than a patch
    patches = np.flatnonzero(votes)
    patches = patches[:: len(patches) // PATCHES + 1]
    weights, trust = torch.from_numpy(votes[patches]).float(), np.concatenate(trusts)
    look = F.normalize(weights @ rows.features[patches], dim=0)
    cover = float((rows.features @ look > ALIKE).float().mean())
    return Swatch(rows[patches], weights / weights.sum(), np.concatenate(found), trust / trust.sum(), look, cover)


def _on_keyframes(span: Span, at: int, points: np.ndarray) -> Iterator[tuple[int, np.ndarray, np.ndarray, float]]:
    """Follow a frame's (2, n) points to the keyframe on each side: its number, the points, their trust, its share."""
    if at in span.keys:
        yield int(span.keys.searchsorted(at)), points, np.ones(points.shape[1]), 1.0
        return
    y, x = points // 2
    for side, (key, nearness) in enumerate(zip(*sides(span.keys, at), strict=True)):
        moved = np.floor(points + 0.5 + span.motion["moves"][at, side, ::-1][:, y, x] / STEPS).astype(int)
        inside = moved.clip(0, np.array(span.ids.shape[1:])[:, None] - 1)
        trust = np.where((inside == moved).all(axis=0), span.motion["trust"][at, side, y, x], 0.1) / 255
        yield key, inside, trust, nearness
