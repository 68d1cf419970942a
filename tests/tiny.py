"""A stand-in for a pretrained backbone."""

import torch
import torch.nn.functional as F
from torch import nn

TINY = {"_target_": "tests.tiny.TinyBackbone"}


class TinyBackbone(nn.Module):
    """Fixed random features of each patch's mean colour: like colours have a cosine near 1, unlike ones near 0."""

    def __init__(self, channels=32, stride=8, name=None):  # name lets `backbone._target_=` alone replace a timm model
        super().__init__()
        self.channels, self.stride = channels, stride
        generator = torch.Generator().manual_seed(0)
        self.frequencies = nn.Parameter(3 * torch.randn(channels, 3, 1, 1, generator=generator))
        self.phases = nn.Parameter(2 * torch.pi * torch.rand(channels, generator=generator))

    def forward(self, images):
        colours = F.avg_pool2d(images, self.stride).to(self.phases.dtype)
        return F.conv2d(colours, self.frequencies, self.phases).cos()
