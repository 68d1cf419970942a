"""The labels of a run: their ids, names, colours and descriptions."""

import unicodedata
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from coparse.annotations.colours import BLACK, Colour, choose_colours
from coparse.errors import CoparseError

UNLABELLED = "unlabelled"
MAX_LABELS = 254
INVISIBLE = dict.fromkeys(map(ord, "\0\xad\u200b\u200e\u200f\ufeff"))


def tidy(text: str) -> str:
    """The text with composed accents, single spaces between its words, and no invisible strays."""
    return " ".join(unicodedata.normalize("NFC", text).translate(INVISIBLE).split())


def fold(text: str) -> str:
    """What two spellings of one name have in common."""
    return tidy(text).casefold()


def means_nothing(text: str) -> bool:
    """Whether drawing tools use this name for "none of the labels"."""
    return fold(text).strip("_") in (UNLABELLED, "unlabeled", "background")


@dataclass(frozen=True)
class Label:
    """One label. Without a colour it is given one, and without a description its name describes it."""

    name: str
    colour: Colour | None = None
    description: str = ""
    aliases: tuple[str, ...] = ()


@dataclass(frozen=True)
class Legend:
    """Labels by id. Id 0 is unlabelled, and a legend file may leave gaps: ids lists the ids that are labels.

    names, colours and descriptions have an entry for every id from 0, gaps included.
    """

    labels: Mapping[int, Label] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if len(self.labels) > MAX_LABELS:
            raise CoparseError(f"There are {len(self.labels)} labels, but a mask holds {MAX_LABELS}. Merge rare ones.")

    def __hash__(self) -> int:
        return hash(self.names)

    @classmethod
    def from_names(cls, names: Iterable[str]) -> "Legend":
        """Number the names from 1 in sorted order."""
        return cls().extended(names)

    def extended(self, names: Iterable[str]) -> "Legend":
        """Give the names that are new the next ids, in sorted order. Of "Sky" and "sky", the second is kept."""
        new = {fold(name): name for name in sorted(map(tidy, names)) if self.id_of(name) is None}
        top = len(self.names)
        free = [*range(top, MAX_LABELS + 1), *(gap for gap in range(1, top) if gap not in self.labels)]
        free += range(MAX_LABELS + 1, MAX_LABELS + 1 + len(new))  # too many: the constructor says so
        kept = {at: self._coloured(at) for at in self.ids}
        return Legend(kept | {at: Label(new[key]) for at, key in zip(free, sorted(new), strict=False)})

    def coloured_apart(self, together: Iterable[Collection[int]]) -> "Legend":
        """Give the labels that have no colour one that stands out from those that they share a video with."""
        bare = [at for at in self.ids if at not in self._own]
        colours = self._own | choose_colours(self._own, bare, set(map(frozenset, together)))
        return Legend({at: replace(label, colour=colours[at]) for at, label in self.labels.items()})

    def id_of(self, text: str) -> int | None:
        """The id with this name or alias, whatever its letter case and spacing."""
        return self._index.get(fold(text))

    @cached_property
    def ids(self) -> tuple[int, ...]:
        return tuple(sorted(self.labels))

    @cached_property
    def names(self) -> tuple[str, ...]:
        ids = range(1, max(self.labels, default=0) + 1)
        return (UNLABELLED, *(self.labels[at].name if at in self.labels else f"unused {at}" for at in ids))

    @cached_property
    def descriptions(self) -> tuple[str, ...]:
        """The text that stands for each label in the text model."""
        return tuple(self.labels.get(at, Label(name)).description or name for at, name in enumerate(self.names))

    @cached_property
    def colours(self) -> np.ndarray:
        """(len(names), 3) uint8 RGB, all different, black first."""
        bare = sorted(set(range(len(self.names))) - set(self._own), key=lambda at: (at not in self.labels, at))
        colours = self._own | choose_colours(self._own, bare)
        return np.array([colours[at] for at in range(len(self.names))], np.uint8)

    def record(self) -> dict[str, Any]:
        """The content of labels.json. In each list, the position is the mask value."""
        ids = range(len(self.names))
        return {
            "labels": list(self.names),
            "colours": self.colours.tolist(),
            "descriptions": list(self.descriptions),
            "aliases": [list(self.labels[at].aliases) if at in self.labels else [] for at in ids],
            "unused": [at for at in ids[1:] if at not in self.labels],
        }

    @classmethod
    def from_record(cls, record: Mapping[str, Any]) -> "Legend":
        names = record["labels"]
        colours, descriptions, aliases = (
            record.get(key) or [()] * len(names) for key in ("colours", "descriptions", "aliases")
        )
        return cls(
            {
                at: Label(name, tuple(colours[at]) or None, descriptions[at] or "", tuple(aliases[at]))
                for at, name in enumerate(names)
                if at and at not in record.get("unused", ())
            }
        )

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Legend) and self.record() == other.record()

    @cached_property
    def _index(self) -> dict[str, int]:
        spellings = {fold(text): at for at, label in self.labels.items() for text in (*label.aliases, label.name)}
        return spellings | {UNLABELLED: 0}

    @property
    def _own(self) -> dict[int, Colour]:
        return {0: BLACK} | {at: label.colour for at, label in self.labels.items() if label.colour}

    def _coloured(self, at: int) -> Label:
        return replace(self.labels[at], colour=tuple(self.colours[at].tolist()))
