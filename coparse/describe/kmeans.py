"""Clustering by cosine similarity."""

import torch.nn.functional as F
from torch import Tensor


def spherical_kmeans(points: Tensor, centres: Tensor, steps: int, damping: float) -> Tensor:
    """Lloyd's steps on unit vectors. damping is the weight of a cluster's old centre, which an empty one keeps."""
    for _ in range(steps):
        members = F.one_hot((points @ centres.T).argmax(dim=1), len(centres)).to(points)
        centres = F.normalize(members.T @ points + damping * centres, dim=1)
    return centres
