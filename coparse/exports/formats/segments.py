"""A frame as the formats for detectors see it: objects, crowds and scenery."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from coparse.annotations.masks import VOID
from coparse.exports.formats.item import Item, Rules
from coparse.results.objects import Window, regions


class Segment(NamedTuple):
    """area is its pixels within the window. track is an object's id, or 0. A crowd may hold any number of objects."""

    label: int
    track: int
    crowd: bool
    window: Window
    area: np.ndarray


def segments(item: Item, rules: Rules) -> Iterator[Segment]:
    """Each trusted object whole, and then the rest of each label as one region.

    That rest is a crowd if its label is a thing, or if the run cannot tell because it sought no objects.
    """
    rest = np.where(item.mask == VOID, 0, item.mask)
    if item.instances is not None:
        records = {each.id: each for each in item.frame.objects}
        for number, window, area in regions(item.instances):
            label, trusted = records[number].label, rules.trusts(records[number])
            rest[window][area] = 0 if trusted else label
            if trusted:
                yield Segment(label, number, False, window, area)
    for label, window, area in regions(rest):
        yield Segment(label, 0, item.instances is None or label in rules.things, window, area)
