"""All that the user says about a run's videos, as a value. Each action makes a new one, so undo only looks back."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from coparse.annotations.hints import Hint
from coparse.annotations.legend import Legend
from coparse.collection import Collection
from coparse.media.video import Video


@dataclass(frozen=True, eq=False)
class Edits:
    """tags has every video, with None where they are not known. hints has only the videos that have some."""

    legend: Legend
    tags: Mapping[str, frozenset[int] | None]
    hints: Mapping[str, tuple[Hint, ...]]

    def with_hints(self, video: Video, hints: Iterable[Hint]) -> "Edits":
        """Replace a video's hints. They take the form and the order in which their files are read back."""
        kept = dict.fromkeys(_as_read(hint, video) for hint in hints)
        ordered = tuple(sorted(kept, key=lambda hint: (hint.frame, hint.box or is_point(hint))))
        return replace(self, hints={name: each for name, each in {**self.hints, video.name: ordered}.items() if each})

    def shown(self, video: str) -> frozenset[int] | None:
        """A video's tags, with the labels of its hints. An untagged video stays open."""
        tags = self.tags[video]
        return None if tags is None else tags | {hint.label for hint in self.hints.get(video, ()) if hint.label}

    def names(self, tags: frozenset[int] | None) -> list[str] | None:
        return None if tags is None else [self.legend.names[label] for label in sorted(tags)]

    def applied(self, collection: Collection) -> Collection:
        """The collection as `infer` gathers it from these edits. One that offers every label goes on doing so."""
        tags = {video: shown for video in self.tags if (shown := self.shown(video)) is not None}
        offered = None if collection.offered is None or not tags else self._tagged
        return replace(collection, legend=self.legend, tags=tags, hints=self.hints, offered=offered)

    @cached_property
    def digest(self) -> str:
        """Equal for edits that give the same run."""
        tags = [(video, self.names(self.shown(video))) for video in sorted(self.tags)]
        hints = [(video, hint_key(hint)) for video in sorted(self.hints) for hint in self.hints[video]]
        return _digest(self.legend.names, self.legend.descriptions, tags, sorted(self._tagged), hints)

    @cached_property
    def _tagged(self) -> frozenset[int]:
        return frozenset[int]().union(*filter(None, self.tags.values()))


def hint_key(hint: Hint) -> str:
    """A name for a hint that depends on its content alone."""
    return _digest(hint.frame, hint.label, hint.box, hint.group, hint.bounds, np.packbits(cropped(hint)).tobytes())


def cropped(hint: Hint) -> np.ndarray:
    """A hint's area within its bounds."""
    top, left, bottom, right = hint.bounds
    return replace(hint, canvas=(size := (bottom - top, right - left)), bounds=(0, 0, *size)).area(size)


def is_point(hint: Hint) -> bool:
    top, left, bottom, right = hint.bounds
    return not hint.box and bottom - top == right - left == 1


def make_room(hints: Iterable[Hint], new: Hint) -> list[Hint]:
    """The earlier hints, less what a new one contradicts: of two labels on one pixel or one box, the later holds."""
    kept, area = [], new.area(new.canvas)
    for hint in hints:
        if hint.frame != new.frame or hint.label == new.label or hint.box != new.box:
            kept.append(hint)
        elif hint.box:
            kept += [hint] * (hint.bounds != new.bounds)
        elif (rest := hint.area(new.canvas) & ~area).any():
            kept.append(Hint.from_array(hint.frame, hint.label, rest, source=hint.source, group=hint.group))
    return kept


def _as_read(hint: Hint, video: Video) -> Hint:
    """At the frame's size, and with a box filled. "None of the labels" has no box round it."""
    source = f'A hint on frame {video.frame_name(hint.frame)} of "{video.name}"'
    if hint.canvas == video.size and not hint.box:
        return replace(hint, source=source)
    area = hint.area(video.size)
    if hint.box:
        top, left, bottom, right = Hint.from_array(0, 0, area).bounds
        area[top:bottom, left:right] = True
    return Hint.from_array(hint.frame, hint.label, area, hint.box and hint.label > 0, source, hint.group)


def _digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:16]
