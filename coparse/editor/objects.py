"""Say what is to become of an object in the only terms that `infer` reads: hints, and the groups that join them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import cv2
import numpy as np

from coparse.annotations.hints import Hint
from coparse.editor.edits import make_room
from coparse.editor.live import Masks
from coparse.errors import CoparseError


class Seen(NamedTuple):
    """An object's id, and a frame that shows it."""

    object: int
    frame: int


@dataclass(frozen=True)
class Objects:
    """One video's objects as they are now. Each verb returns all of the video's hints."""

    video: str
    hints: Sequence[Hint]
    masks: Callable[[int], Masks]

    def label(self, seen: Seen) -> int:
        return int(np.bincount(self.masks(seen.frame).mask[self._area(seen)]).argmax())

    def shows(self, seen: Seen) -> bool:
        instances = self.masks(seen.frame).instances
        return instances is not None and seen.object > 0 and bool((instances == seen.object).any())

    def joined(self, seen: Seen, new: Hint) -> list[Hint]:
        """Make a new hint one of the object's: it adds to it or, with label 0, takes from it."""
        own, others = self._part(seen)
        group = self._group(own)
        if not any(hint.label for hint in make_room(own, new)):
            own.append(self._anchor(seen, new))
        return [*make_room([*others, *_as(own, group, new.label)], new), replace(new, group=group)]

    def renamed(self, seen: Seen, label: int) -> list[Hint]:
        own, others = self._part(seen)
        return [*others, *_as(own or [self._anchor(seen)], self._group(own), label)]

    def deleted(self, seen: Seen) -> list[Hint]:
        new = replace(self._anchor(seen), label=0, group=self._group([]))
        return [*make_room(self._part(seen)[1], new), new]

    def merged(self, seen: Seen, other: Seen) -> list[Hint]:
        """The other takes the first one's label."""
        if seen.object == other.object:
            raise CoparseError(f"Object {seen.object} cannot be merged with itself. Choose another.")
        parts = [self._part(each)[0] or [self._anchor(each)] for each in (seen, other)]
        own = [*parts[0], *parts[1]]
        return [*(hint for hint in self.hints if hint not in own), *_as(own, self._group(own), self.label(seen))]

    def split(self, seen: Seen, before: int | None) -> list[Hint]:
        """From this frame on it is another object. before is the last earlier frame that shows it."""
        if before is None:
            raise CoparseError(f"Object {seen.object} first appears on this frame. Split it on a later one.")
        own, others = self._part(seen)
        early, late = ([hint for hint in own if (hint.frame >= seen.frame) == side] for side in (False, True))
        if not any(hint.label for hint in early):
            early.append(self._anchor(Seen(seen.object, before)))
        if not any(hint.label and hint.frame == seen.frame for hint in late):
            late.append(self._anchor(seen))
        return [*others, *_as(early, self._group([]), 0), *_as(late, self._group([]) + 1, 0)]

    def _area(self, seen: Seen) -> np.ndarray:
        instances = self.masks(seen.frame).instances
        if instances is None:
            raise CoparseError("This run has no objects. Draw with a label, or run again with objects.find=true.")
        if not self.shows(seen):
            raise CoparseError(f'Frame {seen.frame} of "{self.video}" does not show an object {seen.object}.')
        return instances == seen.object

    def _part(self, seen: Seen) -> tuple[list[Hint], list[Hint]]:
        """The hints that lie on the object, with the rest of their groups, and all the others."""
        self._area(seen)
        on = [hint for hint in self.hints if hint.label and self._object_under(hint) == seen.object]
        groups = {hint.group for hint in on} - {None}
        own = [hint for hint in self.hints if hint in on or hint.group in groups]
        return own, [hint for hint in self.hints if hint not in own]

    def _object_under(self, hint: Hint) -> int:
        mask, instances = self.masks(hint.frame)
        ids = () if instances is None else instances[hint.area(mask.shape) & (mask == hint.label) & (instances > 0)]
        return int(np.bincount(ids).argmax()) if len(ids) else 0

    def _group(self, own: Sequence[Hint]) -> int:
        """One that these hints have, or else a new one."""
        fresh = max((hint.group or 0 for hint in self.hints), default=0) + 1
        return next((hint.group for hint in own if hint.group is not None), fresh)

    def _anchor(self, seen: Seen, avoided: Hint | None = None) -> Hint:
        """A click on the point that lies deepest in the object."""
        area = self._area(seen)
        inside = area & ~avoided.area(area.shape) if avoided and not avoided.box else area
        if not inside.any():
            raise CoparseError(f"That covers all of object {seen.object}. Rename or delete the object instead.")
        depth = cv2.distanceTransform(np.pad(inside, 1).view(np.uint8), cv2.DIST_L2, 3)[1:-1, 1:-1]
        point = np.zeros_like(area)
        point.flat[depth.argmax()] = True
        return Hint.from_array(seen.frame, self.label(seen), point)


def _as(hints: Sequence[Hint], group: int, label: int) -> list[Hint]:
    """The hints in one group, with this label unless it is 0. Those that take away go on doing so."""
    return [replace(hint, group=group, label=hint.label and (label or hint.label)) for hint in hints]
