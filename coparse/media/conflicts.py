"""Hints that cannot all be obeyed."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from coparse.errors import CoparseError
from coparse.media.hints import Hint
from coparse.media.legend import Legend

SEAM = 0.1  # outlines drawn side by side overlap by less than this share of the smaller


def stack(outlines: Sequence[Hint]) -> list[Hint]:
    """Lay one drawing's filled outlines over each other, bottom first, as LabelMe shows them.

    A later one cuts an earlier one where they share a seam, or where it is a smaller thing in front, such as a bird
    on the sky. Any other overlap is left for check to refuse.
    """
    stacked = list(outlines)
    for (position, lower), (_, upper) in combinations(enumerate(outlines), 2):
        if lower.label != upper.label and _near(lower, upper):
            below, above = lower.area(lower.canvas), upper.area(lower.canvas)
            shared, rest = np.count_nonzero(below & above), stacked[position].area(lower.canvas) & ~above
            in_front = 2 * above.sum() <= below.sum()
            if shared and rest.any() and (in_front or shared < SEAM * min(below.sum(), above.sum())):
                stacked[position] = Hint.from_array(lower.frame, lower.label, rest, source=lower.source)
    return stacked


def check(hints: Sequence[Hint], legend: Legend) -> None:
    """Refuse two labels on one pixel or on one box, and a box that other labels fill. The hints are on one frame."""
    size = max(hint.canvas for hint in hints)
    pixels, boxes = [hint for hint in hints if not hint.box], [hint for hint in hints if hint.box]
    owner = np.full(size, -1, np.int32)
    labels = np.array([hint.label for hint in pixels] + [-1])  # by owner

    def clash(one: Hint, other: Hint, what: str) -> CoparseError:
        return CoparseError(
            f'{one.source}: "{legend.names[one.label]}" contradicts "{legend.names[other.label]}" ({other.source}): '
            f"{what}. Move or delete one."
        )

    for position, hint in enumerate(pixels):
        area = hint.area(size)
        under = owner[area]
        if len(others := under[(under >= 0) & (labels[under] != hint.label)]):
            raise clash(hint, pixels[others[0]], f"both cover {len(others)} pixel{'s' * (len(others) > 1)}")
        owner[area] = position
    for box in boxes if pixels else ():
        under = owner[box.area(size)]
        if ((under >= 0) & (labels[under] != box.label)).all():
            raise clash(box, pixels[under[0]], "other labels fill its box")
    for one, other in combinations(boxes, 2):
        if one.label != other.label and (one.canvas, one.bounds) == (other.canvas, other.bounds):
            raise clash(other, one, "they have the same box")


def _near(one: Hint, other: Hint) -> bool:
    return all(max(one.bounds[i], other.bounds[i]) < min(one.bounds[i + 2], other.bounds[i + 2]) for i in (0, 1))
