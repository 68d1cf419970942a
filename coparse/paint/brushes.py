"""The two ways to paint a span. Each is called with a frame, and gives its columns and its reduced scores."""

from collections.abc import Callable

import cv2
import numpy as np
import torch
from torch import Tensor

from coparse.describe.description import Span
from coparse.describe.light import brighten
from coparse.media.images import resize_nearest, resize_quickly
from coparse.paint import edges
from coparse.paint.carry import carry, steady
from coparse.paint.edges import by_texture, rescale, to_mask
from coparse.workers import parallel

HALO_GRID = 768  # patches: a finer grid leaves a halo no narrower than this one does
FAINT = 0.02  # a label that is nowhere in a span more probable than this costs no work there


class RegionBrush:
    """One label for each supervoxel, as in the paper. logits and allowed are (regions, columns)."""

    def __init__(self, span: Span, logits: Tensor, allowed: np.ndarray) -> None:
        logits = logits.clamp(min=-1e30).masked_fill(~torch.from_numpy(allowed), -torch.inf)
        self.ids, self.best, self.scores = span.ids, logits.argmax(dim=1).byte().numpy(), _bytes(logits.softmax(dim=1))

    def __call__(self, at: int, pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return resize_nearest(self.best[self.ids[at]], pixels.shape[:2]), self.scores[self.ids[at, ::2, ::2]]


class EdgeBrush:
    """Sharpen the keyframes' patch scores, carry them along the flow, and fit them to each frame's own edges.

    logits is (patches, columns). allowed is (regions, columns), or None where nothing is fixed on regions. If the span
    continues another's shot, `earlier` is that one's brush, so that no label jumps where they meet.
    """

    columns: np.ndarray  # those that the span has any use for
    sharp: list[np.ndarray]  # their probabilities on each keyframe

    def __init__(self, span: Span, logits: Tensor, allowed: np.ndarray | None, earlier: "EdgeBrush | None") -> None:
        self.motion, texture = span.motion, torch.from_numpy(span.patches["texture"])
        raw = logits.softmax(dim=1).view(*texture.shape[:3], -1)
        wanted = raw.amax(dim=(0, 1, 2)).numpy() >= min(FAINT, 1 / raw.shape[3])
        if allowed is not None:
            wanted |= allowed[~allowed[:, wanted].any(axis=1)].any(axis=0)
        if earlier:
            wanted[earlier.columns[earlier.sharp[-1].any(axis=(0, 1))]] = True
        self.width, self.columns = len(wanted), np.flatnonzero(wanted).astype(np.uint8)
        self.fixed = None if allowed is None else (span.ids, allowed[:, wanted])
        raw, keys = raw[..., torch.from_numpy(wanted)], self.motion["keys"].tolist()
        self.keys, self.size = {at: number for number, at in enumerate(keys)}, span.picture(0).shape[:2]
        self.grid, reduced = raw.shape[2], self.motion["trust"].shape[2:]
        small = min(2 * reduced[0], self.size[0]), min(2 * reduced[1], self.size[1])
        patch = (small[0] * small[1] / min(raw.shape[1] * raw.shape[2], HALO_GRID)) ** 0.5

        def smooth(number: int) -> np.ndarray:
            return rescale(_bytes(by_texture(raw[number], texture[number])), small)

        smoothed = list(parallel(smooth, range(len(keys))))

        def sharpen(number: int) -> np.ndarray:
            prior = self._fix(steady(smoothed, self.motion, number), keys[number])
            return edges.WIDE(prior, resize_quickly(span.picture(number), small), patch)

        self.sharp = list(parallel(sharpen, range(len(keys))))
        if earlier:
            self.sharp[0] = _spread(earlier.sharp[-1], earlier.columns, self.width)[..., wanted].copy()
        # Sharpening makes every pixel sure, so the scores that are kept are half the method's own.
        pairs = zip(self.sharp, _bytes(raw), strict=True)
        self.soft = [(rescale(sharp, reduced) >> 1) + (rescale(own, reduced) >> 1) for sharp, own in pairs]

    def __call__(self, at: int, pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        def here(maps: list[np.ndarray]) -> np.ndarray:
            return self._fix(maps[self.keys[at]] if at in self.keys else carry(maps, self.motion, at), at)

        pixels = brighten(pixels)
        picture = resize_quickly(pixels, self.size)
        mask = to_mask(
            edges.NARROW(rescale(here(self.sharp), self.size), picture, self.size[1] / self.grid), picture, pixels
        )
        return cv2.LUT(mask, np.resize(self.columns, 256)), _spread(here(self.soft), self.columns, self.width)

    def _fix(self, probabilities: np.ndarray, at: int) -> np.ndarray:
        """Keep each region to its allowed labels, but leave a little doubt, so that the edges can still be found."""
        if self.fixed is None:
            return probabilities
        ids, allowed = resize_nearest(self.fixed[0][at], probabilities.shape[:2]), self.fixed[1]
        bound = ~np.asarray(allowed.all(axis=1))[ids]
        probabilities, kept = probabilities.copy(), allowed[ids[bound]] * (probabilities[bound] + 1.0)
        probabilities[bound] = 230 * kept / kept.sum(axis=1, keepdims=True) + 0.1 * probabilities[bound]
        return probabilities


Brush = Callable[[int, np.ndarray], tuple[np.ndarray, np.ndarray]]


def _bytes(probabilities: Tensor) -> np.ndarray:
    return (255 * probabilities).round().byte().contiguous().numpy()


def _spread(planes: np.ndarray, columns: np.ndarray, width: int) -> np.ndarray:
    whole = np.zeros((*planes.shape[:2], width), np.uint8)
    whole[..., columns] = planes
    return whole
