"""The two ways to paint a span. Each is called with a frame, and gives its columns and its reduced scores."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from coparse.describe.description import Span
from coparse.describe.light import brighten
from coparse.hints.retouch import Retouch
from coparse.media.images import relabel, resize_nearest, resize_quickly
from coparse.paint.carry import carry, steady
from coparse.paint.edges import NARROW, WIDE, by_texture, rescale, to_mask
from coparse.system.workers import parallel

Brush = Callable[[int, np.ndarray], tuple[np.ndarray, np.ndarray]]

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

    logits is (patches, columns). allowed is (regions, columns), or None where nothing is fixed on regions.
    """

    def __init__(self, span: Span, logits: Tensor, allowed: np.ndarray | None, retouch: Retouch | None = None) -> None:
        self.motion, self.keys = span.motion, {at: number for number, at in enumerate(span.keys.tolist())}
        self.fixed = None if allowed is None else (span.ids, allowed)
        texture = torch.from_numpy(span.patches["texture"])
        raw = logits.T.contiguous().softmax(dim=0).view(-1, *texture.shape[:3])  # (columns, keyframes, h, w)
        self.used = _of_use(raw, allowed)  # the maps below have a plane for these columns alone
        raw = raw[torch.from_numpy(self.used)].transpose(0, 1)
        self.size, reduced = span.picture(0).shape[:2], self.motion["trust"].shape[2:]
        self.patch = self.size[1] / raw.shape[3]
        small = min(2 * reduced[0], self.size[0]), min(2 * reduced[1], self.size[1])
        patch = (small[0] * small[1] / min(raw.shape[2] * raw.shape[3], HALO_GRID)) ** 0.5

        def smooth(number: int) -> np.ndarray:
            return rescale(_bytes(by_texture(raw[number], texture[number])), small)

        def sharpen(number: int) -> tuple[np.ndarray, np.ndarray]:
            """Sharpening makes every pixel sure, so the scores that are kept are half the method's own."""
            prior, own = steady(smoothed, self.motion, number), rescale(_bytes(raw[number]), reduced)
            if retouch:
                prior, own = retouch(prior, number, self.used), retouch(own, number, self.used)
            sharp = WIDE(self._fix(prior, span.keys[number]), resize_quickly(span.picture(number), small), patch)
            return sharp, (rescale(sharp, reduced) >> 1) + (own >> 1)

        smoothed = list(parallel(smooth, range(len(raw))))
        self.sharp, self.soft = map(list, zip(*parallel(sharpen, range(len(raw))), strict=True))

    def follow(self, earlier: "EdgeBrush") -> None:
        """Take the shared first frame from the span before in the same shot, so that no label jumps where they meet."""
        used = self.used | _spread(earlier.sharp[-1], earlier.used).any(axis=(1, 2))
        for maps, last in ((self.sharp, earlier.sharp[-1]), (self.soft, earlier.soft[-1])):
            if (used != self.used).any():
                maps[:] = [_spread(each, self.used)[used] for each in maps]
            maps[0] = _spread(last, earlier.used)[used]
        self.used = used

    def __call__(self, at: int, pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        def here(maps: list[np.ndarray]) -> np.ndarray:
            return self._fix(maps[self.keys[at]] if at in self.keys else carry(maps, self.motion, at), at)

        pixels = brighten(pixels)
        picture = resize_quickly(pixels, self.size)
        mask = to_mask(NARROW(rescale(here(self.sharp), self.size), picture, self.patch), picture, pixels)
        return relabel(mask, np.flatnonzero(self.used)), np.moveaxis(_spread(here(self.soft), self.used), 0, 2)

    def _fix(self, probabilities: np.ndarray, at: int) -> np.ndarray:
        """Keep each region to its allowed labels, but leave a little doubt, so that the edges can still be found."""
        if self.fixed is None:
            return probabilities
        ids, allowed = resize_nearest(self.fixed[0][at], probabilities.shape[1:]), self.fixed[1][:, self.used]
        bound = np.take(~allowed.all(axis=1), ids)
        probabilities, kept = probabilities.copy(), allowed[ids[bound]].T * (probabilities[:, bound] + 1.0)
        probabilities[:, bound] = 230 * kept / kept.sum(axis=0) + 0.1 * probabilities[:, bound]
        return probabilities


def _of_use(probabilities: Tensor, allowed: np.ndarray | None) -> np.ndarray:
    """Which columns are more than faint somewhere, or are all that some region may take."""
    used = probabilities.flatten(1).amax(dim=1).numpy() >= min(FAINT, 1 / len(probabilities))
    return used if allowed is None else used | allowed[~allowed[:, used].any(axis=1)].any(axis=0)


def _bytes(probabilities: Tensor) -> np.ndarray:
    return (255 * probabilities).round().byte().contiguous().numpy()


def _spread(planes: np.ndarray, used: np.ndarray) -> np.ndarray:
    """The planes of the used columns, among empty ones for the others."""
    whole = np.zeros((len(used), *planes.shape[1:]), np.uint8)
    whole[used] = planes
    return whole
