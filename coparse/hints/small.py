"""Find a small thing in a span by its likeness to its strokes.

A method's scores are too blunt for a thing of a few patches. They miss it, or give it a halo as large as itself.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from coparse.hints.exemplars import ALIKE, Exemplar

KIN = 0.5  # the cosine with a stroke of what may be another of its kind
SURE = 0.85  # the method is sure of a label where that leads by this share of its lead under the strokes
STEEP = 4.0  # the depth that each unit of lead past that is worth
RARE, LARGE = 0.025, 0.08  # the most that a small thing covers of a span, and of one keyframe
LEAD = 0.3  # the likeness that a clear lead is worth
USUAL = 0.985  # likeness is scaled to be 0 at this quantile of all that is not the thing, and 1 under its strokes
SEEN, FOLLOWED = 0.75, 0.45  # the peak at which it is found, and at which it is kept on the next keyframe
BACKED = 0.5  # the method's lead with which the lower peak is enough anywhere
RADIUS = 4  # of the patches that belong to a peak
EDGE, STRICT = 0.58, 0.68  # it ends at this share of its peak, or at this likeness if the method does not know it


@dataclass(frozen=True)
class Sighting:
    """All are (keyframes, h, w)."""

    depth: Tensor  # how far each patch is inside the thing: 0 at its edge, and about 0.4 in its middle
    sure: Tensor  # the same by the method's word alone, which keeps its other parts and others of its kind
    near: Tensor  # whether it is round about


def sight(
    features: Tensor, leads: Tensor, own: Sequence[tuple[Exemplar, float]], rivals: Sequence[Exemplar]
) -> Sighting | None:
    """Give None if the thing is not small, both where it is drawn and in this span.

    features is (patches, dim). leads is (keyframes, h, w): by how much the method prefers the thing's label to all
    others, where 1 is clearly. own holds the label's strokes, each with its lead there, and rivals the other labels'.
    """
    if any(exemplar.cover > RARE for exemplar, _ in own):
        return None
    grid = leads.shape
    cosines = (features @ torch.stack([exemplar.look for exemplar, _ in own]).T).amax(dim=1).view(grid)
    sureness = leads / max(min(lead for _, lead in own), 1) - SURE
    probable = (cosines > ALIKE) | ((cosines > KIN) & (sureness > 0))
    if (shares := probable.float().mean(dim=(1, 2))).mean() > RARE or shares.max() > LARGE:
        return None

    centre = features.mean(dim=0)  # what all of a span's patches share tells nothing apart
    centred = F.normalize(features - centre)
    field = mine = theirs = torch.full(grid, -torch.inf)
    for exemplar, lead in own:
        likeness, weight = _likeness(centred, centre, exemplar).view(grid), LEAD * _trust(lead)
        votes = likeness + weight * leads
        floor = float(votes[~probable].quantile(USUAL))
        field, mine = field.maximum((votes - floor) / max(1 + weight * lead - floor, 0.1)), mine.maximum(likeness)
    for exemplar in rivals:
        theirs = theirs.maximum(_likeness(centred, centre, exemplar).view(grid))

    peaks = F.max_pool2d(field, 2 * RADIUS + 1, stride=1, padding=RADIUS)
    near = _followed(peaks, (field > FOLLOWED) & (cosines > KIN) & (leads > BACKED))
    trust = _trust(max(lead for _, lead in own))
    depth = field / peaks.clamp(FOLLOWED, 1) ** trust - (trust * EDGE + (1 - trust) * STRICT)
    depth = torch.where(near, depth.clamp(max=2) - (theirs - mine).clamp(min=0), -2)
    sure = torch.where(near | (cosines > KIN), (STEEP * sureness).clamp(-0.7, 0.4), -0.7)
    return Sighting(depth, sure, near | (sure > 0))


def _likeness(centred: Tensor, centre: Tensor, exemplar: Exemplar) -> Tensor:
    """(patches,): the mean cosine with a stroke's patches, as a share of their own."""
    look = exemplar.weights @ F.normalize(exemplar.rows.features - centre)
    return centred @ look / look.square().sum().clamp(min=1e-6)


def _trust(lead: float) -> float:
    """From 0 to 1: how well the method knows a thing, given its lead under a stroke."""
    return min(max(lead, 0), 1) ** 2


def _followed(peaks: Tensor, backed: Tensor) -> Tensor:
    """The high peaks, and the lower ones that continue them from keyframe to keyframe, as when it is partly hidden."""
    from scipy.ndimage import binary_propagation

    return torch.from_numpy(binary_propagation((peaks > SEEN) | backed, np.ones((3, 5, 5), bool), peaks > FOLLOWED))
