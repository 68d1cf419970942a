"""A span's prototypes: k-means centres of its patches, each with a SigLIP embedding.

SigLIP costs about as much for one crop as DINOv2 does for a keyframe, and its tokens are noisy. So it sees only the few
crops that between them show every prototype, and each prototype averages the tokens whose patches resemble it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from coparse.describe.kmeans import spherical_kmeans
from coparse.describe.networks import Networks, to_images
from coparse.networks.siglip import GRID, SIDE

PROTOTYPES = 128
SAMPLE = 6000  # patches that are clustered
CROPS_PER_KEYFRAME = 4
# Windows, as their top, left and side in shares of the frame. Each overlaps the next by half.
HALVES = [(y / 4, x / 4, 1 / 2) for y, x in product(range(3), repeat=2)]
QUARTERS = [(y / 8, x / 8, 1 / 4) for y, x in product(range(7), repeat=2)]
SHARP = 64 * 64  # a quarter with fewer pixels than this is too blurred to name
GUIDE = 0.2  # temperatures on the cosine of two patches: for SigLIP's attention,
POOL = 0.1  # for a prototype's mean over tokens,
SPREAD = 0.03  # and for a patch's mean over prototypes

Window = tuple[float, float, float]
Crop = tuple[int, float, float, float]  # a keyframe and a window


@dataclass(frozen=True)
class Prototypes:
    centres: np.ndarray  # (prototypes, dim), in the backbone's space
    embeddings: np.ndarray  # (prototypes, dim), in SigLIP's

    def assign(self, features: Tensor) -> Tensor:
        """(n, prototypes): a soft assignment of (n, dim) patches to their nearest prototypes."""
        return (features @ (torch.from_numpy(self.centres).float().T / SPREAD)).softmax(dim=1)

    def text_scores(self, assignments: Tensor, words: Tensor) -> Tensor:
        """(n, words): the cosine with each word's embedding, for rows with these assignments."""
        return assignments @ (torch.from_numpy(self.embeddings).float() @ words.T)


def describe_prototypes(pictures: Sequence[np.ndarray], features: Tensor, crops: int, networks: Networks) -> Prototypes:
    """features is (keyframes, h, w, dim), of unit length."""
    features = features.to(networks.device)
    centres = cluster(features.flatten(0, 2))
    windows = HALVES + QUARTERS if pictures[0][..., 0].size >= 16 * SHARP else HALVES
    chosen = choose_crops(features, centres, windows, min(crops, CROPS_PER_KEYFRAME * len(pictures)))
    grids = features.permute(0, 3, 1, 2)
    guides = torch.cat([_resample(grids[key], *window) for key, *window in chosen])
    guides = F.normalize(guides.flatten(2).mT, dim=2)  # (crops, tokens, dim)
    images = to_images([_cut(pictures[key], *window) for key, *window in chosen], (SIDE, SIDE))
    tower = networks.get("picture_tower")
    tokens = networks.run(tower, images, (guides @ guides.mT - 1) / GUIDE).flatten(0, 1)
    weights = (centres @ guides.flatten(0, 1).T / POOL).softmax(dim=1)
    return Prototypes(centres.half().cpu().numpy(), tower.embed(weights @ tokens).half().cpu().numpy())


def cluster(features: Tensor) -> Tensor:
    """Spherical k-means from farthest-point seeds, so that small things get prototypes too."""
    order = torch.randperm(len(features), generator=torch.Generator().manual_seed(0))
    features = features[order[:SAMPLE].to(features.device)]
    seeds, nearest = [], features @ features.mean(dim=0)
    for _ in range(min(PROTOTYPES, len(features))):
        seeds.append(features[nearest.argmin(keepdim=True)])
        nearest = nearest.maximum(features @ seeds[-1][0])
    return spherical_kmeans(features, torch.cat(seeds), steps=5, damping=1e-3)


def choose_crops(features: Tensor, centres: Tensor, windows: Sequence[Window], count: int) -> list[Crop]:
    """Greedily choose the windows that give the most tokens to the prototypes least seen so far.

    A prototype with few patches like it counts for more, so a small thing earns a closer window.
    """
    nearest = (features @ centres.T).argmax(dim=-1).cpu()
    inside = torch.zeros(len(windows), *nearest.shape[1:])
    for area, window in zip(inside, windows, strict=True):
        _cut(area, *window)[:] = 1
    members = F.one_hot(nearest.flatten(1), len(centres)).float()
    shown = (F.normalize(inside.flatten(1), p=1) @ members).flatten(0, 1)  # (keyframes * windows, prototypes)
    rarity = (((centres @ centres.T - 1) / 0.15).exp().cpu() @ members.sum(dim=(0, 1))).rsqrt()
    seen, chosen = torch.zeros(len(centres)), list[int]()
    for _ in range(count):
        worth = (seen + shown).sqrt() @ rarity
        worth[chosen] = -1
        chosen.append(int(worth.argmax()))
        seen += shown[chosen[-1]]
    return [(at // len(windows), *windows[at % len(windows)]) for at in chosen]


def _cut(grid: Any, top: float, left: float, side: float) -> Any:
    height, width = grid.shape[:2]
    y, x = int(top * height), int(left * width)
    return grid[y : y + max(round(side * height), 1), x : x + max(round(side * width), 1)]


def _resample(grid: Tensor, top: float, left: float, side: float) -> Tensor:
    """The (1, dim, GRID, GRID) features under a window's tokens."""
    view = torch.tensor([[[side, 0, 2 * left + side - 1], [0, side, 2 * top + side - 1]]], device=grid.device)
    places = F.affine_grid(view, [1, 1, GRID, GRID], align_corners=False)
    return F.grid_sample(grid[None], places, padding_mode="border", align_corners=False)
