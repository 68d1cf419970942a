"""This kind: a Gaussian process (Rasmussen and Williams, 2006) on the errors that hints show in the result from tags.

It works on cells, of which a patch has FINE by FINE, each with the backbone's features and its own colour. Far from
every example it predicts no error, so a hint counts as far as it resembles a cell, and no further.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from coparse.describe.description import Span
from coparse.media.images import resize

FINE = 4
MOST = 1024  # examples
REACH = 0.6  # the distance of two features at which the kernel is down to a quarter, where a frame's usual one is 1
TINT = 28.0  # the difference of two colours, in CIELAB with lightness halved, at which colour's share is halved
COLOUR = 0.9  # that share of the kernel
NOISE = 0.2  # the variance of an example's error
NEWS = 0.1  # an example tells something if it moves a probability by this much
PREFIX = "example_"


@dataclass(frozen=True)
class Examples:
    """Hinted cells."""

    features: Tensor  # (n, dim)
    colours: Tensor  # (n, 3)
    spreads: Tensor  # (n,): the mean distance between the features of its frame
    targets: Tensor  # (n, labels): what the hints say
    priors: Tensor  # (n, labels): what the tags say
    turns: Tensor  # (n,): those with the least are kept
    videos: Tensor  # (n,): a hash of the video that it is from

    def __getitem__(self, rows: Any) -> "Examples":
        return Examples(*(tensor[rows] for tensor in vars(self).values()))

    @staticmethod
    def join(parts: Sequence["Examples"]) -> "Examples":
        whole = Examples(*map(torch.cat, zip(*(vars(part).values() for part in parts), strict=True)))
        return whole[whole.turns.argsort(stable=True)[:MOST]]

    @classmethod
    def stored_in(cls, tensors: Mapping[str, Tensor]) -> "list[Examples]":
        return [cls(*(tensors[PREFIX + each.name] for each in fields(cls)))] if PREFIX + "turns" in tensors else []

    def of(self, opened: Tensor) -> "Examples":
        """Those of some labels, given as (labels,) bool."""
        return self[self.targets @ opened.float() > 0.5]

    @property
    def reach(self) -> float:
        return REACH * float(self.spreads.mean().nan_to_num().clamp(min=0.05))

    def resemble(self, spans: Iterable[Span]) -> bool:
        """Whether any patch is about within the reach of an example that tells something."""
        news = self.features[(self.targets - self.priors).abs().amax(dim=1) > NEWS]
        return bool(len(news)) and any(
            (span.patches.unit_features() @ news.T).amax() > 1 - 4 / 3 * self.reach for span in spans
        )

    def tensors(self) -> dict[str, Tensor]:
        return {PREFIX + name: tensor for name, tensor in vars(self).items()}


class Learner:
    """For a video that may show these labels. An example of any other label says nothing there."""

    def __init__(self, examples: Examples, labels: Sequence[int], opened: Tensor) -> None:
        ids = torch.tensor(labels)[opened]
        self.examples = examples = examples.of(torch.isin(torch.arange(examples.targets.shape[1]), ids))
        self.opened, self.scale = opened, examples.reach
        targets = F.normalize(examples.targets[:, labels] * opened, p=1)
        priors = F.normalize(examples.priors[:, labels] * opened + 1e-6 * targets, p=1)
        gram = self._tinted(self._likeness(examples.features), examples.colours) + NOISE * torch.eye(len(targets))
        # A label's precision is the share of its prior that is mended by its errors. The rest gives way.
        self.trust = ((targets * priors).sum(dim=0) + 1) / (priors.sum(dim=0) + 1)
        trusted = self.trust * priors
        errors = targets * trusted.sum(dim=1, keepdim=True) - trusted
        self.weights = torch.linalg.solve(gram, torch.cat([errors, targets], dim=1))

    def __call__(self, span: Span, key: int, prior: Tensor, fine: int = FINE) -> Tensor:
        """From the (columns, fine * h, fine * w) probabilities that tags give a keyframe to those with hints."""
        grid, size = span.patches.shape[1:], (prior.shape[1], prior.shape[2])
        likeness = self._likeness(features_of(span, key).flatten(0, 1)).unflatten(0, grid)
        likeness = enlarged(likeness.permute(2, 0, 1), fine).permute(1, 2, 0).flatten(0, 1)
        values = self._tinted(likeness, colours_of(span, key, size).flatten(0, 1)) @ self.weights
        errors, targets = values.T.unflatten(1, size).chunk(2)
        doubted = (1 - self.trust[:, None, None]) * prior
        corrected = prior - doubted * targets.sum(dim=0).clamp(0, 1) + doubted.sum(dim=0) * targets + errors
        return F.normalize(corrected.clamp(min=1e-4) * self.opened[:, None, None], p=1, dim=0)

    def _likeness(self, features: Tensor) -> Tensor:
        """A rational quadratic kernel: one example reaches little way, and many that agree reach far."""
        return (features @ self.examples.features.T).sub_(1 + self.scale).div_(self.scale).pow_(-2)

    def _tinted(self, likeness: Tensor, colours: Tensor) -> Tensor:
        one, other = colours / TINT, self.examples.colours / TINT
        squares = torch.addmm(1 + other.square().sum(dim=1), one, other.T, alpha=-2).add_(one.square().sum(1, True))
        return squares.reciprocal_().mul_(COLOUR).add_(1 - COLOUR).mul_(likeness)


def features_of(span: Span, key: int) -> Tensor:
    return F.normalize(torch.from_numpy(span.patches.codes[key]).float(), dim=2)


def colours_of(span: Span, key: int, size: tuple[int, int]) -> Tensor:
    picture = resize(span.pictures.decode(key), size)
    return torch.from_numpy(cv2.cvtColor(picture / np.float32(255), cv2.COLOR_RGB2Lab)) * torch.tensor([0.5, 1, 1])


def enlarged(planes: Tensor, times: int = FINE) -> Tensor:
    """(n, h, w) planes, bilinearly."""
    return (
        F.interpolate(planes[None], scale_factor=times, mode="bilinear")[0]
        if len(planes)
        else planes.new_empty(0, *(times * side for side in planes.shape[1:]))
    )
