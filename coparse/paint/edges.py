"""Move the edges between labels onto the picture's own, from patches down to the source's pixels.

Over pixels, probabilities are (labels, h, w) uint8, out of 255, and pictures are contiguous RGB.
"""

from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from coparse.media.flow import grey
from coparse.media.images import Size, resize_nearest
from coparse.paint.crf import mean_field
from coparse.paint.kernels import bilateral_upsample, colour_planes, most_probable

# Between patches: the softmax's temperature on the cosine of two textures, the cosine that a patch has with itself,
# the logits for full agreement among its neighbours, and what is added to its own probabilities.
TEMPERATURE, ITSELF, PAIRWISE, FLOOR = 0.07, 0.9, 6.5, 0.03
SMALL = 0.08  # a label with less of the frame than this has its votes weighted up


@dataclass(frozen=True)
class DenseCrf:
    """A dense CRF (Krähenbühl and Koltun) over pixels, with its neighbours sampled. See mean_field."""

    radius: float  # in patches
    taps: int
    bandwidth: float
    roughness: float  # the weight of local contrast, which parts a hide from a rock of its colour
    pairwise: float
    floor: float
    steps: int

    def __call__(self, prior: np.ndarray, picture: np.ndarray, patch: float) -> np.ndarray:
        """patch is a patch's side in this picture's pixels."""
        guide, offsets = colour_planes(picture), _half_disc(self.taps // 2, self.radius * patch)
        if self.roughness:
            light = grey(picture)
            contrast = cv2.medianBlur(cv2.absdiff(light, cv2.GaussianBlur(light, (0, 0), 1)), 5)
            guide[3] = cv2.LUT(contrast, (self.roughness * np.log1p(np.arange(256))).round().astype(np.uint8))
        return mean_field(prior, guide, offsets, self.bandwidth, self.pairwise, self.floor, self.steps)


# On keyframes, to clear the halo round things, and then on every frame, to mend the flow's slips.
WIDE = DenseCrf(radius=4.0, taps=48, bandwidth=4.5, roughness=6, pairwise=6.0, floor=0.05, steps=4)
NARROW = DenseCrf(radius=0.7, taps=16, bandwidth=5.0, roughness=0, pairwise=4.0, floor=0.05, steps=2)


def smooth_by_texture(probabilities: Tensor, texture: Tensor) -> Tensor:
    """Pull each of a keyframe's (labels, h, w) patches to the labels of the nearby patches of like texture.

    The halo round an object has the texture of its surroundings, and goes back to them. A small thing has few
    like neighbours, and keeps its label.
    """
    shape, texture = probabilities.shape, F.normalize(texture.flatten(0, 1).float(), dim=1)
    affinity = torch.addmm(_spatial_logits(*shape[1:]), texture, texture.T, alpha=1 / TEMPERATURE)
    affinity = affinity.fill_diagonal_(ITSELF / TEMPERATURE).softmax(dim=1)
    current = probabilities.flatten(1)
    prior = (current + FLOOR * (current > 0)).log()
    area = (current > 0.9).float().mean(dim=1, keepdim=True)
    boost = torch.where(area > 0, (SMALL / area).sqrt(), 1).clamp(1, 3)
    for _ in range(5):
        votes = F.normalize(current @ affinity.T * boost, p=1, dim=0)
        current = prior.add(votes, alpha=PAIRWISE).softmax(dim=0)
    return current.lerp(votes, 0.5).view(shape)


def to_mask(probabilities: np.ndarray, picture: np.ndarray, source: np.ndarray) -> np.ndarray:
    """Each source pixel's column. picture is the source at the size of the probabilities."""
    best = most_probable(probabilities)[0]
    if best.shape == source.shape[:2]:
        return best
    mask = resize_nearest(best, source.shape[:2])
    band = cv2.morphologyEx(best, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    bilateral_upsample(mask, np.flatnonzero(band > 0), probabilities, picture, source, 40.0)
    return mask


def rescale(probabilities: np.ndarray, size: Size) -> np.ndarray:
    """Resize bilinearly."""
    resized = np.empty((len(probabilities), *size), np.uint8)
    for plane, into in zip(probabilities, resized, strict=True):
        cv2.resize(plane, size[::-1], into)
    return resized


@lru_cache(maxsize=8)
def _spatial_logits(height: int, width: int) -> Tensor:
    """Logits that fall with the distance of two patches."""
    places = torch.cartesian_prod(torch.arange(height), torch.arange(width)).float()
    spread = 10 * (height * width / 768) ** 0.5
    return -(torch.cdist(places, places) ** 2) / (2 * spread**2)


@lru_cache(maxsize=8)
def _half_disc(count: int, radius: float) -> np.ndarray:
    """(count, 2) offsets on a spiral, which with their opposites fill a disc, so that no edge drifts."""
    turn = np.arange(count) + 0.5
    distance, angle = 1 + (radius - 1) * (turn / count) ** 0.8, turn * np.pi * (3 - 5**0.5) / 2
    return (distance[:, None] * np.stack([np.sin(angle), np.cos(angle)], axis=1)).round().astype(np.int64)
