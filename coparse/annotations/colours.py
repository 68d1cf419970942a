"""Colours that tell labels apart."""

from collections.abc import Sequence
from itertools import product

import numpy as np

Colour = tuple[int, int, int]

BLACK, WHITE = (0, 0, 0), (255, 255, 255)  # unlabelled and void: no label has them
FIRST: tuple[Colour, ...] = (
    (232, 52, 64), (36, 120, 240), (250, 204, 24), (48, 184, 80), (172, 72, 220), (255, 136, 24),
    (32, 212, 220), (248, 120, 192), (176, 232, 72), (148, 92, 48), (16, 128, 124), (184, 172, 252),
)  # fmt: skip


def more_colours(taken: Sequence[Colour], count: int) -> list[Colour]:
    """Return count new colours: a dozen vivid ones, then each as far as can be from all before it."""
    chosen = [colour for colour in FIRST if all(_distance(np.array(colour), other) > 60**2 for other in taken)][:count]
    if len(chosen) < count:
        grid = np.array(list(product(range(15, 256, 24), repeat=3)))
        grid = grid[(grid.max(axis=1) > 100) & (np.ptp(grid, axis=1) > 40)]  # neither dark nor grey
        nearest = np.min([_distance(grid, colour) for colour in (BLACK, WHITE, *taken, *chosen)], axis=0)
        while len(chosen) < count:
            red, green, blue = grid[nearest.argmax()].tolist()
            chosen.append((red, green, blue))
            nearest = np.minimum(nearest, _distance(grid, chosen[-1]))
    return chosen


def _distance(colours: np.ndarray, colour: Colour) -> np.ndarray:
    return (colours - colour) ** 2 @ (2, 4, 3)  # squared, weighted roughly as the eye does
