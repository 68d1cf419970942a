from types import SimpleNamespace

import numpy as np
import torch
import torch.nn.functional as F

from coparse.describe.hypercolumns import hypercolumns
from tests.tiny import TinyBackbone


def test_it_equals_the_plain_regional_means():
    vgg, random = TinyBackbone(channels=7, stride=4).requires_grad_(False), np.random.default_rng(0)
    vgg.groups = (2, 2, 3)
    networks = SimpleNamespace(get=lambda name: vgg, run=lambda network, images: network(images / 255))
    pictures = random.integers(0, 256, (11, 8, 12, 3), np.uint8)
    ids = random.integers(0, 3, (11, 8, 12), np.uint16)
    ids[9:, :2, :3] = 3  # lives for two frames
    maps = F.interpolate(vgg(torch.from_numpy(pictures).permute(0, 3, 1, 2) / 255), scale_factor=4)
    expected = []
    for region in range(4):
        means = [each[:, at].mean(1) for each, at in zip(maps, torch.tensor(ids == region), strict=True) if at.any()]
        layers = [F.normalize(layer) for layer in torch.stack(means).split(vgg.groups, dim=1)]
        expected.append(torch.cat(layers, dim=1).mean(dim=0))
    found = hypercolumns(list(pictures), ids, networks)
    np.testing.assert_allclose(found, F.normalize(torch.stack(expected)), atol=1e-3)
