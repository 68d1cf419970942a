"""Describe each supervoxel by the paper's 448 VGG values, taken on every one of its frames."""

from collections.abc import Sequence

import numpy as np
import torch
import torch.nn.functional as F

from coparse.describe.networks import Networks, to_images

BATCH = 8  # frames


def hypercolumns(pictures: Sequence[np.ndarray], ids: np.ndarray, networks: Networks) -> np.ndarray:
    """In each frame, take each layer's regional mean at unit length. Join the layers, and average over the frames.

    The result has unit length too, so that a similarity has the range of the σ and ψ that Eq. 4 weighs it against.
    """
    vgg = networks.get("vgg")
    height, width = (max(round(side / vgg.stride), 1) for side in ids.shape[1:])
    rows, columns = (torch.arange(full) * few // full for full, few in zip(ids.shape[1:], (height, width), strict=True))
    cells = (rows[:, None] * width + columns).flatten()  # each pixel's place in the network's output
    total = torch.zeros(int(ids.max()) + 1, vgg.channels)
    for start in range(0, len(ids), BATCH):
        images = to_images(pictures[start : start + BATCH], (height * vgg.stride, width * vgg.stride))
        for values, regions in zip(networks.run(vgg, images).cpu(), ids[start : start + BATCH], strict=True):
            present, local = torch.tensor(regions.astype(np.int64)).flatten().unique(return_inverse=True)
            cover = (local * height * width + cells).bincount(minlength=len(present) * height * width)
            sums = cover.view(len(present), -1).float() @ values.flatten(1).T
            total[present] += torch.cat([F.normalize(layer, dim=1) for layer in sums.split(vgg.groups, dim=1)], dim=1)
    return F.normalize(total, dim=1).half().numpy()
