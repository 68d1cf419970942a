"""What hints say of the patches and supervoxels under them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
import torch.nn.functional as F
from torch import Tensor

from coparse.annotations.hints import Hint
from coparse.describe.description import Span
from coparse.describe.pooling import patches_at, pool
from coparse.media.images import resize_nearest

FRAMES = 16  # the most that are read of a span for each label. The others are obeyed, but teach nothing more
INSIDE = 0.3  # a cell with this share in a box, on the box's frame, may have its label
STRAY = 0.6  # a patch under a stroke is astray if it has less than this cosine with all those beside it
PURE = 0.85  # a supervoxel takes a drawn label only if it has this cosine with a patch that does


@dataclass(frozen=True)
class Constraints:
    """What tags and hints say of some cells: the patches of a span's keyframes, or its supervoxels."""

    allowed: np.ndarray  # (cells, labels) bool, with at least one label for each
    marks: np.ndarray  # (cells,): the label that was drawn on it, or -1
    boxes: list[tuple[int, np.ndarray]]  # each box's label, and the cells in it

    def __add__(self, other: "Constraints") -> "Constraints":
        """The cells of both, and each box with its cells among both."""
        pairs = zip(self.boxes, other.boxes, strict=True)
        boxes = [(label, np.concatenate([own, len(self.marks) + more])) for (label, own), (_, more) in pairs]
        return Constraints(
            np.concatenate([self.allowed, other.allowed]), np.concatenate([self.marks, other.marks]), boxes
        )


def constraints_of(
    span: Span, hints: Mapping[int, Sequence[Hint]], opened: np.ndarray
) -> tuple[Constraints, Constraints]:
    """Of the supervoxels, and of the patches. opened says which labels the video may show."""
    regions = _Cells(len(span.pooling.sizes), opened)
    patches = _Cells(span.patches.scales.size if (frames := hinted_frames(span, hints)) else 0, opened)
    for at in frames:
        areas = [(hint, hint.area(span.ids.shape[1:])) for hint in hints[span.timeline.indices[at]]]
        regions.add(span.ids[at], np.ones(span.ids.shape[1:]), areas)
        patches.add(*patch_ids(span, at), areas)
    if patches.votes.any():
        features = span.patches.unit_features()
        patches.votes[_astray(patches, features, span.patches.shape)] = 0
        # A supervoxel may leak far from a stroke over its many frames, and then it cosines like something else.
        marks, drawn = patches.marks(), regions.marks()
        for label in np.unique(drawn[drawn >= 0]):
            own, under = np.flatnonzero(drawn == label), np.flatnonzero(marks == label)
            cosines = (
                F.normalize(pool(features, span.pooling, own), dim=1) @ features[under[:: len(under) // 256 + 1]].T
            )
            regions.votes[own[~(cosines >= PURE).any(dim=1).numpy()]] = 0
    return regions.constraints(), patches.constraints()


def patch_ids(span: Span, at: int) -> tuple[np.ndarray, np.ndarray]:
    """(h, w) each: the patch of the nearest keyframe that shows each point of a frame, and the flow confidence."""
    key, (_, rows, columns) = int(np.abs(span.timeline.keyframes - at).argmin()), span.patches.shape
    points, confidence = span.motion.follow(at, key, span.ids.shape[1:], resize_nearest)
    return key * rows * columns + patches_at(points, (rows, columns)), confidence / 255


def _astray(patches: "_Cells", features: Tensor, grid: tuple[int, ...]) -> np.ndarray:
    """The patches where a stroke ends on something else: unlike its patches beside them, and with less of it than one.

    A stroke up to the edge of a tree enters a patch that is mostly boat, and must not teach that boats are trees.
    """
    marks, votes = patches.marks(), patches.votes.max(axis=1)
    drawn = np.flatnonzero(marks >= 0)
    key, row, column = np.unravel_index(drawn, grid)
    alike, outvoted = np.zeros((2, len(drawn)), bool)
    for down, across in product((-1, 0, 1), repeat=2):
        other = np.ravel_multi_index((key, row + down, column + across), grid, mode="clip")
        beside = (other != drawn) & (marks[other] == marks[drawn])
        alike |= beside & ((features[drawn] * features[other]).sum(dim=1) >= STRAY).numpy()
        outvoted |= beside & (votes[other] > votes[drawn])
    return drawn[outvoted & ~alike]


def hinted_frames(span: Span, hints: Mapping[int, Sequence[Hint]]) -> list[int]:
    """The positions of the hinted frames, thinned evenly for each label, so that a rare one is not passed over."""
    places = defaultdict(list)
    for at, index in enumerate(span.timeline.indices.tolist()):
        for kind in {(hint.label, hint.box) for hint in hints.get(index, ())}:
            places[kind].append(at)
    return sorted({at for each in places.values() for at in each[:: (len(each) - 1) // FRAMES + 1]})


class _Cells:
    """A cell takes the label that is drawn over most of it. On a frame where a label has boxes, it is nowhere else."""

    def __init__(self, count: int, opened: np.ndarray) -> None:
        self.opened, self.votes = opened, np.zeros((count, len(opened)), np.float32)
        self.outside, self.within = np.zeros(self.votes.shape, bool), np.zeros(self.votes.shape, bool)
        self.boxes: list[tuple[int, np.ndarray]] = []

    def add(self, ids: np.ndarray, confidence: np.ndarray, areas: Sequence[tuple[Hint, np.ndarray]]) -> None:
        whole = np.bincount(ids.ravel(), minlength=len(self.votes))
        for hint, area in areas:
            if hint.box:
                share = np.bincount(ids[area], minlength=len(whole)) / whole.clip(1)
                inside = share >= min(INSIDE, share.max())
                self.boxes.append((hint.label, np.flatnonzero(inside)))
                self.outside[whole > 0, hint.label] = True
                self.within[inside, hint.label] = True
            else:  # a broad area only grazes its neighbours, whereas a stroke covers little of any cell
                share = np.bincount(ids[area], confidence[area], len(whole)) / whole.clip(np.median(whole[whole > 0]))
                self.votes[:, hint.label] += share * (share >= share[ids[area]].mean() / 2)

    def marks(self) -> np.ndarray:
        return np.where(self.votes.any(axis=1), self.votes.argmax(axis=1), -1)

    def constraints(self) -> Constraints:
        marks, allowed = self.marks(), self.opened & (self.within | ~self.outside)
        allowed[marks >= 0] = np.arange(len(self.opened)) == marks[marks >= 0, None]
        allowed[~allowed.any(axis=1)] = self.opened
        return Constraints(allowed, marks, self.boxes)
