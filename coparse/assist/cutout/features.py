"""All that is known of a picture before any stroke: a network pass, and the superpixels."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from coparse.describe.networks import Networks
from coparse.describe.patches import describe_patches
from coparse.describe.sizes import Sizes
from coparse.media.images import Size, resize
from coparse.networks.backbones import DINOV2
from coparse.supervoxels.stream import Supervoxels, segment
from coparse.system.devices import choose_device, choose_dtype

PATCHES = 768
FACES = 600


@dataclass(frozen=True)
class PictureFeatures:
    source: np.ndarray
    work: np.ndarray  # the picture at the size of the superpixels
    superpixels: np.ndarray
    grid: Size
    features: Tensor  # (patches, dim), each of length 1
    texture: Tensor  # likewise


def describe_picture(source: np.ndarray, device: str, precision: str) -> PictureFeatures:
    sizes = Sizes.of(source.shape[:2], PATCHES)
    patches, work = describe_patches([source], sizes.grid, load_networks(device, precision)), resize(source, sizes.work)
    superpixels = next(segment([(work, None)], Supervoxels(regions=FACES)))
    maps = patches.features(), torch.from_numpy(patches.texture).float()
    return PictureFeatures(
        source, work, superpixels, sizes.grid, *(F.normalize(each.flatten(0, 2), dim=1) for each in maps)
    )


@lru_cache(maxsize=1)
def load_networks(device: str, precision: str) -> Networks:
    """Kept for the next picture."""
    chosen = choose_device(device)
    return Networks(DINOV2, None, chosen, choose_dtype(precision, chosen))
