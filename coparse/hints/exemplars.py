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
from coparse.describe.motion import neighbouring_keyframes
from coparse.describe.rows import Rows
from coparse.hints.palette import shades
from coparse.media.images import resize_quickly

MOST = 32  # separate strokes of a label in a video. With more, the method has been taught all that they could add
ALIKE = 0.7  # the cosine with a stroke of what is surely the same
PATCHES, PIXELS = 64, 2048  # the most that are kept of each


@dataclass(frozen=True)
class Exemplar:
    """One connected stroke, point or mask."""

    rows: Rows  # its patches
    weights: Tensor  # theirs, which sum to 1
    shades: np.ndarray  # its pixels
    trust: np.ndarray  # their weights, which sum to 1
    look: Tensor  # its mean feature, of unit length
    cover: float  # the share of its own span that is alike


Exemplars = Mapping[int, Sequence[Exemplar]]  # for each label that is drawn in a video. One with too many has none


def gather_exemplars(spans: Iterable[Span], hints: Mapping[int, Sequence[Hint]], words: Tensor) -> Exemplars:
    """hints is keyed by frame index. Only the spans that have some are read."""
    drawn = [hint for each in hints.values() for hint in each if not hint.box]
    counts = Counter(hint.label for hint in drawn)
    exemplars: dict[int, list[Exemplar]] = {label: [] for label in counts}
    drawn = [hint for hint in drawn if counts[hint.label] <= MOST]
    for span in spans if drawn else ():
        places = {index: at for at, index in enumerate(span.timeline.indices.tolist()) if at >= span.timeline.continues}
        if here := [hint for hint in drawn if hint.frame in places]:
            rows = span.patch_rows(words)
            for hint in here:
                own = exemplars[hint.label]
                count, pieces = cv2.connectedComponents(hint.area(span.ids.shape[1:]).view(np.uint8))
                for piece in range(1, count)[: MOST + 1 - len(own)]:
                    own.append(_exemplar(span, rows, places[hint.frame], pieces == piece))
    return {label: own if len(own) <= MOST else [] for label, own in exemplars.items()}


def _exemplar(span: Span, rows: Rows, at: int, area: np.ndarray) -> Exemplar:
    (height, width), grid = area.shape, span.patches.shape[1:]
    points = np.argwhere(area)
    votes, found, trusts = np.zeros(len(rows)), [], []
    for key, (y, x), trust, nearness in _on_keyframes(span, at, points[:: len(points) // PIXELS + 1].T):
        np.add.at(votes, (key * grid[0] + y * grid[0] // height) * grid[1] + x * grid[1] // width, nearness * trust)
        found.append(shades(resize_quickly(span.pictures.decode(key), (height, width)))[y, x])
        trusts.append(nearness * trust**2)  # a slip of the flow changes a pixel more than a patch
    patches = np.flatnonzero(votes)
    patches = patches[:: len(patches) // PATCHES + 1]
    weights, trust = torch.from_numpy(votes[patches]).float(), np.concatenate(trusts)
    look = F.normalize(weights @ rows.features[patches], dim=0)
    cover = float((rows.features @ look > ALIKE).float().mean())
    return Exemplar(rows[patches], weights / weights.sum(), np.concatenate(found), trust / trust.sum(), look, cover)


def _on_keyframes(span: Span, at: int, points: np.ndarray) -> Iterator[tuple[int, np.ndarray, np.ndarray, float]]:
    """Follow a frame's (2, n) points to the keyframe on each side: its number, the points, their trust, its share."""
    keyframes, size = span.timeline.keyframes, span.ids.shape[1:]
    own = ([int(keyframes.searchsorted(at))], [1.0])
    for key, nearness in zip(*(own if at in keyframes else neighbouring_keyframes(keyframes, at)), strict=True):
        places, confidence = span.motion.follow(at, key, size)
        moved = np.floor(places[:, *points]).astype(int)
        inside = moved.clip(0, np.array(size)[:, None] - 1)
        yield key, inside, np.where((inside == moved).all(axis=0), confidence[*points], 0.1) / 255, nearness
