"""Learn from the strokes which faces are the object's, and so what each edge costs as a part of its outline.

The weights were fitted by gradient descent on F, over every second picture of the scribbles benchmark, with its own
strokes, random ones and the robot's.
"""

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from scipy import sparse
from torch import Tensor

from coparse.assist.cutout.cells import Cells
from coparse.assist.cutout.features import PictureFeatures
from coparse.assist.cutout.strokes import BACKGROUND, OBJECT, reduce

STEPS = 5  # of mean-field inference
TEMPERATURE = 2  # higher leaves the chances less sure, and so more for the ratio to decide


def patch_scores(view: PictureFeatures, strokes: np.ndarray) -> np.ndarray:
    """Score the grid of patches from about -1, the background, to 1, the object."""
    places = torch.cartesian_prod(*(torch.arange(float(side)) for side in view.grid))
    apart = torch.cdist(places, places)
    meaning, texture = (1 - rows @ rows.T for rows in (view.features, view.texture))  # cosine distances
    rim = ((places == 0) | (places == places[-1])).any(dim=1).float()
    inside, outside = (torch.from_numpy(reduce(strokes == kind, view.grid)).flatten() for kind in (OBJECT, BACKGROUND))
    if not outside.any():  # the frame stands in, as an example only
        outside = rim * (inside == 0)
    marked = inside + outside > 0  # kernel ridge regression from these
    kernel = (-meaning[:, marked]).exp()
    targets = ((inside - outside) / (inside + outside))[marked]
    fitted = kernel @ torch.linalg.solve(kernel[marked] + 0.045 * torch.eye(len(targets)), targets)

    # Last features carry a stroke over the whole object, and a patch or two past it. Texture takes those back.
    by_meaning = _affinities(8.6 * meaning + 2.1 * texture + 0.09 * apart)
    by_texture = _affinities(2 * meaning + 18 * texture + 0.33 * apart)
    scores = _mean_field(2.6 * fitted + 0.94 - 1.4 * rim, 1.3 * by_meaning + 1.5 * by_texture).tanh()
    return scores.view(view.grid).numpy()


def face_chances(
    view: PictureFeatures, scores: np.ndarray, faces: np.ndarray, cells: Cells, marks: np.ndarray
) -> np.ndarray:
    """Each face's chance of being the object's. marks is 1 for a face under an object stroke, -1 under the other."""
    height, width = faces.shape
    places = (np.indices(faces.shape) * np.divide(view.grid, faces.shape)[:, None, None]).transpose(1, 2, 0)
    planes = np.dstack([cv2.resize(scores, (width, height)), cv2.cvtColor(view.work, cv2.COLOR_RGB2LAB), places])
    areas = np.bincount(faces.ravel())
    mean = sparse.csr_array((1 / areas[faces.ravel()], (faces.ravel(), np.arange(faces.size))))
    score, lab, centres = torch.from_numpy(mean @ planes.reshape(-1, 6)).float().split([1, 3, 2], dim=1)

    def unlike(lightness: float, hue: float) -> Tensor:
        weighted = lab * torch.tensor([lightness, hue, hue])
        return torch.cdist(weighted, weighted)

    # A face follows the nearby faces of its colour, and the faces that it touches with no step in colour.
    size = torch.from_numpy(areas).float().log()
    nearby = _affinities(unlike(0.1, 0.51) + 0.3 * torch.cdist(centres, centres) - 0.5 * size)
    borders = torch.zeros(cells.count + 1, cells.count + 1)
    borders[*cells.sides.T] = torch.from_numpy(cells.lengths).float()
    shares = F.normalize((borders + borders.T)[:-1, :-1], p=1, dim=1)
    touching = shares / (1 + unlike(0.017, 0.16) ** 2)
    prior = 10 * score[:, 0] - 1.8 + 50 * torch.from_numpy(marks)
    return _mean_field(prior, 9.2 * nearby + 22 * touching).div(TEMPERATURE).sigmoid().numpy()


def edge_costs(cells: Cells, chances: np.ndarray) -> np.ndarray:
    """The slides' N: an edge costs its length, less the share by which its two faces' chances differ."""
    first, second = np.append(chances, 0)[cells.sides.T]
    return cells.lengths * (1 - abs(first - second))


def _affinities(distances: Tensor) -> Tensor:
    """Each row's weights for the others, which sum to 1. The cap keeps out subnormal numbers, which are slow."""
    distances = distances.fill_diagonal_(1e4)
    return (distances.amin(dim=1, keepdim=True) - distances).clamp(min=-30).softmax(dim=1)


def _mean_field(prior: Tensor, pull: Tensor) -> Tensor:
    field = prior
    for _ in range(STEPS):
        field = prior + pull @ field.tanh()
    return field
