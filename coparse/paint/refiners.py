"""A refiner turns one span's scores into the masks of its frames."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import ClassVar, Self

import numpy as np
import torch
from torch import Tensor

from coparse.describe.description import Span
from coparse.describe.light import brighten
from coparse.media.images import relabel, resize_nearest, resize_quickly
from coparse.paint.edges import NARROW, WIDE, rescale, smooth_by_texture, to_mask
from coparse.paint.objects import Layer
from coparse.paint.propagate import propagate, smooth_in_time
from coparse.system.workers import parallel

HALO_GRID = 768  # patches: a finer grid leaves a halo no narrower than this one does
FAINT = 0.02  # a label that is nowhere in a span more probable than this costs no work there


@dataclass(frozen=True)
class Unaries:
    """What labelling decided for one span. A column is a place in labels."""

    labels: tuple[int, ...]
    logits: Tensor  # (patches or supervoxels, columns), with -inf for what is ruled out
    allowed: np.ndarray  # (supervoxels, columns) bool
    layers: tuple[Layer, ...] | None = None  # the objects to lay over each frame. None where none are sought
    # By keyframe, from hints: finer (columns, h, w) probabilities, and the (h, w) share of them that is used.
    corrections: Mapping[int, tuple[Tensor, Tensor]] = field(default_factory=dict)
    only: int | None = None  # the one position that will be painted


class Refiner(ABC):
    """Built once for a span, and then called on any of its frames, in any order and from several threads."""

    on_patches: ClassVar[bool]  # whether it takes logits for the keyframes' patches, or for the supervoxels

    def __init__(self, span: Span, unaries: Unaries) -> None:
        self.labels, self.layers = unaries.labels, unaries.layers

    def follow(self, earlier: Self) -> None:  # noqa: B027
        """Join on to the span before, if in the same shot. Use nothing that earlier's own `follow` changes."""

    @abstractmethod
    def __call__(self, at: int, pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For the frame at a position: each pixel's column, and reduced (h, w, columns) scores. Both are uint8."""


class RegionRefiner(Refiner):
    """One label for each supervoxel, as in the paper."""

    on_patches = False

    def __init__(self, span: Span, unaries: Unaries) -> None:
        super().__init__(span, unaries)
        logits = unaries.logits.clamp(min=-1e30).masked_fill(~torch.from_numpy(unaries.allowed), -torch.inf)
        self.ids, self.best, self.scores = span.ids, logits.argmax(dim=1).byte().numpy(), _bytes(logits.softmax(dim=1))

    def __call__(self, at: int, pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return resize_nearest(self.best[self.ids[at]], pixels.shape[:2]), self.scores[self.ids[at, ::2, ::2]]


class CrfRefiner(Refiner):
    """Sharpen the keyframes' patch scores, propagate them along the flow, and fit them to each frame's own edges."""

    on_patches = True

    def __init__(self, span: Span, unaries: Unaries) -> None:
        super().__init__(span, unaries)
        logits, allowed = unaries.logits, None if unaries.allowed.all() else unaries.allowed
        self.motion, self.keys = span.motion, {at: number for number, at in enumerate(span.timeline.keyframes.tolist())}
        self.fixed = None if allowed is None else (span.ids, allowed)
        texture = torch.from_numpy(span.patches.texture)
        raw = logits.T.contiguous().softmax(dim=0).view(-1, *texture.shape[:3])  # (columns, keyframes, h, w)
        self.used = _of_use(raw, allowed)  # the maps below have a plane for these columns alone
        for corrected, _ in unaries.corrections.values():
            self.used |= _of_use(corrected, None)
        raw = raw[torch.from_numpy(self.used)].transpose(0, 1)
        self.size, reduced = span.pictures.decode(0).shape[:2], self.motion.confidence.shape[2:]
        self.patch = self.size[1] / raw.shape[3]
        small = min(2 * reduced[0], self.size[0]), min(2 * reduced[1], self.size[1])
        patch = (small[0] * small[1] / min(raw.shape[2] * raw.shape[3], HALO_GRID)) ** 0.5

        def smooth(number: int) -> np.ndarray:
            return correct(rescale(_bytes(smooth_by_texture(raw[number], texture[number])), small), number)

        def correct(maps: np.ndarray, number: int) -> np.ndarray:
            if number not in unaries.corrections:
                return maps
            corrected, share = unaries.corrections[number]
            planes = rescale(_bytes(torch.cat([share[None], corrected[self.used] * share])), maps.shape[1:])
            return (maps * (1 - planes[0] / np.float32(255)) + planes[1:]).clip(max=255).astype(np.uint8)

        def sharpen(number: int) -> tuple[np.ndarray, np.ndarray]:
            """Sharpening makes every pixel sure, so the scores that are kept are half the method's own."""
            prior = smooth_in_time(smoothed, self.motion, number)
            own = correct(rescale(_bytes(raw[number]), reduced), number)
            sharp = WIDE(
                self._constrain(prior, span.timeline.keyframes[number]),
                resize_quickly(span.pictures.decode(number), small),
                patch,
            )
            return sharp, (rescale(sharp, reduced) >> 1) + (own >> 1)

        wide, near = (keyframes_for(span.timeline.keyframes, unaries.only, margin) for margin in (1, 0))
        smoothed = dict(zip(wide, parallel(smooth, wide), strict=True))
        self.sharp, self.soft = (
            dict(zip(near, maps, strict=True)) for maps in zip(*parallel(sharpen, near), strict=True)
        )

    def follow(self, earlier: Self) -> None:
        """Take the shared first frame from the span before in the same shot, so that no label jumps where they meet."""
        end = max(earlier.sharp)
        used = self.used | _spread(earlier.sharp[end], earlier.used).any(axis=(1, 2))
        for maps, last in ((self.sharp, earlier.sharp[end]), (self.soft, earlier.soft[end])):
            if (used != self.used).any():
                maps.update({number: _spread(each, self.used)[used] for number, each in maps.items()})
            maps[0] = _spread(last, earlier.used)[used]
        self.used = used

    def __call__(self, at: int, pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        def here(maps: Mapping[int, np.ndarray]) -> np.ndarray:
            return self._constrain(maps[self.keys[at]] if at in self.keys else propagate(maps, self.motion, at), at)

        pixels = brighten(pixels)
        picture = resize_quickly(pixels, self.size)
        mask = to_mask(NARROW(rescale(here(self.sharp), self.size), picture, self.patch), picture, pixels)
        return relabel(mask, np.flatnonzero(self.used)), np.moveaxis(_spread(here(self.soft), self.used), 0, 2)

    def _constrain(self, probabilities: np.ndarray, at: int) -> np.ndarray:
        """Keep each region to its allowed labels, but leave a little doubt, so that the edges can still be found."""
        if self.fixed is None:
            return probabilities
        ids, allowed = resize_nearest(self.fixed[0][at], probabilities.shape[1:]), self.fixed[1][:, self.used]
        bound = np.take(~allowed.all(axis=1), ids)
        probabilities, kept = probabilities.copy(), allowed[ids[bound]].T * (probabilities[:, bound] + 1.0)
        probabilities[:, bound] = 230 * kept / kept.sum(axis=0) + 0.1 * probabilities[:, bound]
        return probabilities


def keyframes_for(keyframes: np.ndarray, only: int | None, margin: int) -> range:
    """The numbers of all keyframes, or of those that one position is painted from and a margin more on each side."""
    if only is None:
        return range(len(keyframes))
    before, after = int(keyframes.searchsorted(only, "right")) - 1, int(keyframes.searchsorted(only))
    return range(max(before - margin, 0), min(after + 1 + margin, len(keyframes)))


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
