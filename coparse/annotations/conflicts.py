"""Hints that cannot all be obeyed."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from coparse.annotations.hints import Hint
from coparse.annotations.legend import Legend
from coparse.errors import CoparseError


def stack(outlines: Sequence[Hint]) -> list[Hint]:
    """Lay one drawing's filled outlines over each other, bottom first, as LabelMe shows them.

    A later one cuts an earlier one. If it would hide most of that, as a sky drawn over its bird does, the order is
    probably a mistake, and the overlap is left for check to refuse.
    """
    stacked = list(outlines)
    for (position, lower), (_, upper) in combinations(enumerate(outlines), 2):
        if lower.label != upper.label and _near(lower, upper):
            below, above = lower.area(lower.canvas), upper.area(lower.canvas)
            shared, rest = np.count_nonzero(below & above), stacked[position].area(lower.canvas) & ~above
            if 0 < 2 * shared <= below.sum() and rest.any():
                stacked[position] = Hint.from_array(
                    lower.frame, lower.label, rest, source=lower.source, group=lower.group
                )
    return stacked


def check(hints: Sequence[Hint], legend: Legend) -> None:
    """Refuse two labels on one pixel or on one box, and a box that other labels fill. The hints are on one frame."""
    size = max(hint.canvas for hint in hints)
    pixels, boxes = [hint for hint in hints if not hint.box], [hint for hint in hints if hint.box]
    taken, by_label = np.zeros(size, bool), {hint.label: np.zeros(size, bool) for hint in hints}

    def rival(hint: Hint, area: np.ndarray) -> Hint:
        return next(other for other in pixels if other.label != hint.label and (other.area(size) & area).any())

    def clash(one: Hint, other: Hint, what: str) -> CoparseError:
        return CoparseError(
            f'{one.source}: "{legend.names[one.label]}" contradicts "{legend.names[other.label]}" ({other.source}): '
            f"{what}. Move or delete one."
        )

    for hint in pixels:
        area = hint.area(size)
        if count := int(np.count_nonzero(area & taken & ~by_label[hint.label])):
            raise clash(hint, rival(hint, area), f"they share {count} pixel{'s' * (count > 1)}")
        taken |= area
        by_label[hint.label] |= area
    for box in boxes if pixels else ():
        area = box.area(size)
        if not (area & (~taken | by_label[box.label])).any():
            raise clash(box, rival(box, area), "other labels fill its box")
    for one, other in combinations(boxes, 2):
        if one.label != other.label and (one.canvas, one.bounds) == (other.canvas, other.bounds):
            raise clash(other, one, "they have the same box")


def _near(one: Hint, other: Hint) -> bool:
    return all(max(one.bounds[i], other.bounds[i]) < min(one.bounds[i + 2], other.bounds[i + 2]) for i in (0, 1))
