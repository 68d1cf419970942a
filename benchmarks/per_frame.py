"""The per-frame baseline: open-vocabulary segmentation by the same two networks, of each frame alone.

DINOv2 describes the frame, and SigLIP the whole frame and its four quarters. Each patch averages SigLIP's tokens by
the likeness of their DINOv2 features, and takes the nearest of its video's tags.
"""

import time
from collections.abc import Sequence

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from coparse.describe.networks import prepare, to_images
from coparse.describe.sizes import PATCH, with_area
from coparse.networks.backbones import DINOV2, build_backbone
from coparse.networks.siglip import GRID, SIDE, PictureTower

BATCH = 4


class PerFrame:
    def __init__(self, dtype: torch.dtype = torch.float32) -> None:
        self.dtype = dtype
        self.backbone, self.tower = (
            prepare(each, torch.device("cpu"), dtype) for each in (build_backbone(DINOV2), PictureTower())
        )

    @torch.inference_mode()
    def __call__(self, frames: Sequence[np.ndarray], words: Tensor) -> np.ndarray:
        """Each pixel's row of the (tags, dim) text embeddings."""
        return np.concatenate([self._batch(frames[at : at + BATCH], words) for at in range(0, len(frames), BATCH)])

    def seconds_a_frame(self, frames: Sequence[np.ndarray]) -> float:
        """Once it is warm. Imports, loading, decoding and writing are left out, in the baseline's favour."""
        words = F.normalize(torch.randn(5, 768), dim=1)
        self(frames[:1], words)
        start = time.perf_counter()
        self(frames, words)
        return (time.perf_counter() - start) / len(frames)

    def _batch(self, frames: Sequence[np.ndarray], words: Tensor) -> np.ndarray:
        (height, width), count = frames[0].shape[:2], len(frames)
        rows, columns = with_area((height, width), 768)
        patches = self.backbone(to_images(frames, (rows * PATCH, columns * PATCH)).to(self.dtype) / 255).float()
        quarters = _quarters(to_images(frames, (2 * SIDE, 2 * SIDE)), SIDE)
        crops = torch.cat([to_images(frames, (SIDE, SIDE))[:, None], quarters], dim=1)
        tokens = self.tower(crops.flatten(0, 1).to(self.dtype) / 255).float().view(count, 5 * GRID**2, -1)
        whole, fine = (F.interpolate(patches, (side, side), mode="bilinear") for side in (GRID, 2 * GRID))
        keys = torch.cat([whole[:, None], _quarters(fine, GRID)], dim=1).flatten(3).mT.flatten(1, 2)
        likeness = F.normalize(patches.flatten(2).mT, dim=2) @ F.normalize(keys, dim=2).mT
        scores = self.tower.embed((likeness / 0.07).softmax(dim=2) @ tokens) @ words.T
        scores = (scores - scores.mean(dim=1, keepdim=True) / 2).mT.view(count, -1, rows, columns)
        return F.interpolate(scores, (height, width), mode="bilinear").argmax(dim=1).byte().numpy()


def _quarters(grids: Tensor, side: int) -> Tensor:
    return torch.stack([grids[..., y : y + side, x : x + side] for y in (0, side) for x in (0, side)], dim=1)
