"""Colours that tell labels apart, also for colour-blind readers."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cache
from itertools import product

import numpy as np

Colour = tuple[int, int, int]

BLACK, WHITE = (0, 0, 0), (255, 255, 255)  # unlabelled and void: no label has them
FIRST: tuple[Colour, ...] = (
    (232, 64, 56), (36, 120, 240), (255, 216, 32), (64, 224, 232), (136, 32, 120), (248, 120, 192),
    (255, 150, 24), (16, 160, 130), (176, 232, 72), (148, 92, 48), (184, 172, 252), (90, 40, 200),
)  # fmt: skip
PLAIN = 0.12  # a distance in Oklab at which two colours cannot be mistaken

# On linear RGB: normal sight, then protanopia, deuteranopia and tritanopia (Machado, Oliveira and Fernandes, 2009).
SIGHTS = np.array([
    np.eye(3),
    [[0.152286, 1.052583, -0.204868], [0.114503, 0.786281, 0.099216], [-0.003882, -0.048116, 1.051998]],
    [[0.367322, 0.860646, -0.227968], [0.280085, 0.672501, 0.047413], [-0.011820, 0.042940, 0.968881]],
    [[1.255528, -0.076749, -0.178779], [-0.078411, 0.930809, 0.147602], [0.004733, 0.691367, 0.303900]],
])  # fmt: skip
# Oklab (Ottosson, 2020): from linear RGB to cone responses, and from their cube roots to Lab.
CONES = np.array([[0.41222, 0.53633, 0.05145], [0.21190, 0.68070, 0.10740], [0.08830, 0.28172, 0.62998]])
LAB = np.array([[0.21045, 0.79362, -0.00407], [1.97800, -2.42859, 0.45059], [0.02590, 0.78277, -0.80868]])


def choose_colours(
    taken: Mapping[int, Colour], labels: Sequence[int], together: Iterable[Collection[int]] = ()
) -> dict[int, Colour]:
    """Give each label in turn the first vivid colour that is plainly apart from the others, or else the farthest.

    together lists the sets of labels that are seen at once. Two labels that never are may be three times as near.
    """
    size = max((*taken, *labels), default=0) + 1
    meet = np.zeros((size, size), bool)
    for shown in map(list, together):
        meet[np.ix_(shown, shown)] = True
    known = meet.diagonal()
    weights = np.where(meet | ~np.outer(known, known), 1, 3)
    candidates, seen = _candidates()
    apart = np.full((size, len(candidates)), np.inf)  # from each label that has a colour
    for label, colour in taken.items():
        apart[label] = _distance(seen, _seen(colour))
    chosen = {}
    for label in labels:
        room = (weights[label, :, None] * apart).min(axis=0)
        best = next((at for at in range(len(FIRST)) if room[at] >= PLAIN), int(room.argmax()))
        chosen[label], apart[label] = candidates[best], _distance(seen, seen[best])
    return chosen


def distance(one: Colour, other: Colour) -> float:
    """How far apart two colours look in Oklab, to whoever tells them apart least."""
    return float(_distance(_seen(one), _seen(other)))


@cache
def _candidates() -> tuple[list[Colour], np.ndarray]:
    grid = product(range(15, 256, 24), repeat=3)
    colours = [*FIRST, *((r, g, b) for r, g, b in grid if max(r, g, b) > 100 and np.ptp((r, g, b)) > 60)]
    return colours, _seen(colours)  # neither dark nor grey


def _seen(colours: Colour | Sequence[Colour]) -> np.ndarray:
    """(..., sights, 3) Oklab."""
    values = np.array(colours) / 255
    linear = np.where(values > 0.04045, ((values + 0.055) / 1.055) ** 2.4, values / 12.92)
    return np.cbrt(np.einsum("sij,...j->...si", SIGHTS, linear).clip(0, 1) @ CONES.T) @ LAB.T


def _distance(seen: np.ndarray, other: np.ndarray) -> np.ndarray:
    return np.sqrt(((seen - other) ** 2).sum(axis=-1).min(axis=-1))
