"""What the backbone and the classifier see in a span's keyframes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from coparse.describe.networks import Networks, to_images
from coparse.describe.sizes import PATCH
from coparse.media.images import Size

TEXTURE = 64  # dimensions


@dataclass(frozen=True)
class Patches:
    """The backbone's output on a span's keyframes, quantised to 8 bits."""

    codes: np.ndarray  # (keyframes, h, w, dim) int8
    scales: np.ndarray  # (keyframes, h, w, 1)
    texture: np.ndarray  # (keyframes, h, w, TEXTURE) int8, of any length

    @property
    def shape(self) -> tuple[int, int, int]:
        """(keyframes, h, w)."""
        return self.codes.shape[:3]

    def features(self) -> Tensor:
        """(keyframes, h, w, dim)."""
        return torch.from_numpy(self.codes) * torch.from_numpy(self.scales)

    def unit_features(self) -> Tensor:
        """The same, as (patches, dim) rows of unit length."""
        features = torch.from_numpy(self.codes).flatten(0, 2).float()
        return F.normalize(features, dim=1, out=features)


def describe_patches(pictures: Sequence[np.ndarray], grid: Size, networks: Networks) -> Patches:
    """Give each patch its last features, which know what it is part of, and its texture, from an early layer.

    Last features spread an object a patch or two over its surroundings. Texture does not, so painting leans on it.
    """
    backbone = networks.get("backbone")
    images = _images(pictures, grid, backbone.stride)
    maps = _on_grid(networks.run(getattr(backbone, "with_texture", backbone), images), grid)
    features, early = maps[..., : backbone.channels], maps[..., -(maps.shape[-1] - backbone.channels) :]
    early = F.normalize(early - early.mean(dim=(0, 1, 2)), dim=-1)
    rows = early.flatten(0, 2)
    axes = torch.linalg.eigh((rows.T @ rows).cpu()).eigenvectors[:, -TEXTURE:].to(rows)
    return Patches(*_quantise(features), _quantise(early @ axes)[0])


def describe_classes(pictures: Sequence[np.ndarray], grid: Size, networks: Networks) -> np.ndarray:
    """The (keyframes, h, w, classes) probabilities of a classifier that has a trunk of its own."""
    classifier = networks.get("classifier")
    logits = networks.run(classifier, _images(pictures, grid, classifier.trunk.stride))
    return _on_grid(logits.softmax(dim=1), grid).half().cpu().numpy()


def classify_patches(patches: Patches, networks: Networks) -> np.ndarray:
    """The same, for a head on the run's own backbone."""
    features = patches.features().permute(0, 3, 1, 2).to(networks.device, networks.dtype)
    logits = networks.get("classifier").head(features).float()
    return logits.softmax(dim=1).permute(0, 2, 3, 1).half().cpu().numpy()


def _images(pictures: Sequence[np.ndarray], grid: Size, stride: int) -> Tensor:
    height, width = (max(round(side * PATCH / stride), 1) * stride for side in grid)
    return to_images(pictures, (height, width))


def _on_grid(maps: Tensor, grid: Size) -> Tensor:
    if maps.shape[2:] != grid:
        maps = F.interpolate(maps, grid, mode="bilinear", antialias=True)
    return maps.permute(0, 2, 3, 1)


def _quantise(features: Tensor) -> tuple[np.ndarray, np.ndarray]:
    """A byte for each value, and a scale for each patch: half the cache of fp16."""
    scales = features.abs().amax(dim=-1, keepdim=True).clamp(min=1e-12) / 127
    return (features / scales).round().to(torch.int8).contiguous().cpu().numpy(), scales.cpu().numpy()
