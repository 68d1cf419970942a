"""One object through one span."""

from dataclasses import dataclass, field

from coparse.objects.masks import Mask


@dataclass(eq=False)
class Track:
    born: int  # the position of the frame on which it was proposed
    masks: dict[int, Mask]  # by position, wherever it is in view
    votes: list[tuple[int, float]] = field(default_factory=list)  # each detection of it: a class and a score
