"""Move the outline from the faces' borders onto the picture's own edges, keeping the strokes and the topology."""

import cv2
import numpy as np

from coparse.assist.cutout.features import PictureFeatures
from coparse.assist.cutout.strokes import OBJECT
from coparse.assist.cutout.topology import Topology
from coparse.media.images import resize_nearest
from coparse.paint.edges import NARROW, to_mask

BLUR = 0.2  # in patches: how far the outline is in doubt
PATCH_SHARE = 0.25  # of a pixel's prior. The rest is its face's


def refine(
    view: PictureFeatures, coarse: np.ndarray, scores: np.ndarray, strokes: np.ndarray, topology: Topology
) -> np.ndarray:
    """Turn the chosen faces' pixels into a mask of the source's size, which strokes has too."""
    patch = (coarse.size / np.prod(view.grid)) ** 0.5
    blurred = cv2.GaussianBlur(coarse.astype(np.float32), (0, 0), BLUR * patch)
    chance = blurred + PATCH_SHARE * (cv2.resize(scores, coarse.shape[::-1]) / 2 + 0.5 - blurred)
    prior = (255 * np.stack([1 - chance, chance])).round().astype(np.uint8)
    fine = cv2.medianBlur(to_mask(NARROW(prior, view.work, patch), view.work, view.source), 3)
    masks = (resize_nearest(coarse.astype(np.uint8), strokes.shape), fine)
    seeds, free = strokes == OBJECT, strokes == 0
    start, goal = (mask.astype(bool) & free | seeds for mask in masks)
    left, top, width, height = cv2.boundingRect((start | goal).view(np.uint8))
    box = np.s_[top : top + height, left : left + width]
    start[box] = approach(start[box], goal[box], seeds[box], topology)
    return start


def approach(start: np.ndarray, goal: np.ndarray, seeds: np.ndarray, topology: Topology) -> np.ndarray:
    """Change start into goal, but for the patches of change that would spoil its topology. Halving finds those."""
    differs, seeded = start != goal, np.flatnonzero(seeds)
    count, patches = cv2.connectedComponents(differs.view(np.uint8), connectivity=4)
    changed, changes = np.flatnonzero(differs), patches[differs]
    mask, pending = start, [(1, count)]
    while pending:
        first, last = pending.pop()
        trial = mask.copy()
        trial.ravel()[changed[(first <= changes) & (changes < last)]] ^= True
        if _held(trial, seeded, topology) is not None:
            mask = trial
        elif last - first > 1:
            middle = (first + last) // 2
            pending += [(first, middle), (middle, last)]
    if (held := _held(mask, seeded, topology)) is None:
        raise topology.refusal("strokes of the two kinds are too finely interleaved. Draw them further apart")
    return held


def _held(mask: np.ndarray, seeds: np.ndarray, topology: Topology) -> np.ndarray | None:
    """The pieces that hold a seed, if they have the topology. seeds are flat indices."""
    pieces = cv2.connectedComponents(mask.view(np.uint8), connectivity=4)[1]
    seeded = np.unique(pieces.take(seeds))
    if len(seeded) > topology.pieces:
        return None
    held = np.isin(pieces, seeded, kind="sort")  # for a few values, plain comparisons
    return held if topology.euler is None or _euler(held) == topology.euler else None


def _euler(mask: np.ndarray) -> int:
    """Outer contours less inner ones. scikit-image's euler_number takes far longer on a large picture."""
    parents = cv2.findContours(mask.view(np.uint8), cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)[1][0, :, 3]
    return int(np.where(parents < 0, 1, -1).sum())
