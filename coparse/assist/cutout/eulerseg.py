"""From a picture's features and its strokes to a mask."""

import numpy as np

from coparse.assist.cutout.cells import Cells
from coparse.assist.cutout.cost import edge_costs, face_chances, patch_scores
from coparse.assist.cutout.faces import faces_under, split_faces
from coparse.assist.cutout.features import PictureFeatures
from coparse.assist.cutout.outline import refine
from coparse.assist.cutout.problem import Problem
from coparse.assist.cutout.ratio import minimise_ratio
from coparse.assist.cutout.strokes import BACKGROUND, OBJECT, rescale
from coparse.assist.cutout.topology import Topology, Unsatisfiable


def eulerseg(view: PictureFeatures, strokes: np.ndarray, topology: Topology, seconds: float) -> tuple[np.ndarray, bool]:
    """The mask, and whether its faces were proven the best within the time."""
    scores, small = patch_scores(view, strokes), rescale(strokes, view.superpixels.shape)
    if not (small == OBJECT).any():
        raise topology.refusal("the object strokes are specks among background strokes. Draw them larger")

    def choose(tight: bool) -> tuple[np.ndarray, bool]:
        faces = split_faces(view.superpixels, small, tight)
        cells = Cells.of(faces)
        inside, outside = faces_under(faces, small == OBJECT), faces_under(faces, small == BACKGROUND)
        chances = face_chances(view, scores, faces, cells, inside.astype(np.float32) - outside)
        problem = Problem(cells, edge_costs(cells, chances), inside, outside, topology)
        chosen, optimal = minimise_ratio(problem, chances > 0.5, seconds)
        return chosen[faces], optimal

    try:
        coarse, optimal = choose(tight=False)
    except Unsatisfiable:  # whole superpixels may close a gap that the strokes leave
        coarse, optimal = choose(tight=True)
    return refine(view, coarse, scores, strokes, topology), optimal
