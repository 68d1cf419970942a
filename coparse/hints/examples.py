"""The learner's examples: the cells under one frame's hints, followed along the flow to the nearest keyframe."""

import zlib
from collections.abc import Callable, Sequence

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from coparse.annotations.hints import Hint
from coparse.describe.description import Span
from coparse.describe.pooling import patches_at
from coparse.hints.kinds import FINE, Examples, colours_of, enlarged, features_of
from coparse.media.images import resize_nearest

SILENT, BESIDE, DENIED = -1, -2, -3  # of a pixel: nothing is said, it is as the tags say, or only what it is not
RING = 15  # pixels across the band round an outline, at the supervoxels' size: about two patches
PLENTY = 3  # examples for each root of a label's cells, so that a small thing counts for more than its size
CORE = 1 / 3  # the share of a box with no outline that has its label


def examples_of(
    span: Span,
    at: int,
    hints: Sequence[Hint],
    outlines: Sequence[tuple[int, np.ndarray]],
    denied: np.ndarray,
    priors: Callable[[int], Tensor],
) -> Examples:
    """outlines are labels and areas, and denied is (labels, h, w) bool, all at the supervoxels' size.

    priors gives a keyframe's (labels, FINE * h, FINE * w) probabilities from the tags.
    """
    key, size = int(np.abs(span.timeline.keyframes - at).argmin()), span.ids.shape[1:]
    prior, patches = priors(key), features_of(span, key)
    grid = FINE * patches.shape[0], FINE * patches.shape[1]
    points, confidence = span.motion.follow(at, key, size, resize_nearest)
    cells, features = patches_at(points, grid), enlarged(patches.permute(2, 0, 1)).flatten(1).T

    said = np.where(denied.any(axis=0), DENIED, SILENT)
    for _, area in outlines:
        said[(said == SILENT) & (cv2.dilate(area.view(np.uint8), np.ones((RING, RING), np.uint8)) > 0)] = BESIDE
    for hint in sorted((hint for hint in hints if hint.box), key=lambda hint: -hint.area(size).sum()):
        area = hint.area(size)
        if not any(label == hint.label and (own & area).any() for label, own in outlines):
            inside, outside = np.unique(cells[area]), np.unique(cells[denied[hint.label]])[:: FINE**2]
            typical = prior[hint.label].flatten()[inside] - F.pad(features[inside] @ features[outside].T, (0, 1)).amax(
                1
            )
            said[area & np.isin(cells, inside[typical.topk(int(CORE * len(inside)) + 1).indices.numpy()])] = hint.label
    for label, area in (*outlines, *((hint.label, hint.area(size)) for hint in hints if not hint.box)):
        said[area] = label

    # A cell counts for what most of its pixels say. Where the flow is in doubt, it may show something else.
    kinds, random, chosen, turns = np.unique(said[said != SILENT]), np.random.default_rng(at), list[int](), []
    votes = np.array([np.bincount(cells[said == kind], confidence[said == kind], len(features)) for kind in kinds])
    for kind, own in zip(kinds, votes, strict=True):
        pixels = random.permutation(
            np.flatnonzero((said == kind) & (own >= votes.max(axis=0) * (kind < 0 or 0.999))[cells])
        )
        pixels = pixels[confidence.flat[pixels] >= confidence.flat[pixels].max(initial=0) / 2]
        pixels = pixels[np.sort(np.unique(cells.flat[pixels], return_index=True)[1])]
        turns += (np.arange(len(pixels)) / max(len(pixels), 1) ** 0.5)[: int(PLENTY * len(pixels) ** 0.5)].tolist()
        chosen += pixels[: len(turns) - len(chosen)].tolist()
    where, labels = cells.ravel()[chosen], torch.from_numpy(said.ravel()[chosen])
    before = prior.flatten(1).T[where]
    rest = F.normalize(
        (before + 1e-6 * prior.flatten(1).any(dim=1)) * torch.from_numpy(~denied).flatten(1).T[chosen], p=1
    )
    return Examples(
        features[where],
        colours_of(span, key, grid).flatten(0, 1)[where],
        (1 - patches.mean(dim=(0, 1)).square().sum()).repeat(len(where)),
        torch.where(labels[:, None] < 0, rest, F.one_hot(labels.clamp(min=0), len(prior))),
        before,
        torch.tensor(turns),
        torch.full((len(where),), video_hash(span.description.folder.name)),
    )


def video_hash(fingerprint: str) -> int:
    return zlib.crc32(fingerprint.encode())
