"""What goes in: videos, and all that the user says about them."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from coparse.annotations.hints import Hint
from coparse.annotations.ignore import Ignore
from coparse.annotations.legend import Legend
from coparse.annotations.truth import Truth
from coparse.media.video import Video


@dataclass(frozen=True)
class Collection:
    """Videos with their tags, hints and truth. The mappings are keyed by video name.

    A video missing from tags is untagged: any label may be in it. An empty set says that it shows no label.
    complete says that the tags name all that is seen. offered holds the labels that something other than a hint
    names, or is None if all do.
    """

    videos: tuple[Video, ...]
    legend: Legend
    tags: Mapping[str, frozenset[int]]
    complete: bool = False
    hints: Mapping[str, tuple[Hint, ...]] = field(default_factory=dict)
    truth: Truth | None = None
    ignore: Ignore = field(default_factory=Ignore)
    offered: frozenset[int] | None = None

    @property
    def coined(self) -> set[int]:
        """The labels that only hints name."""
        hinted = {hint.label for hints in self.hints.values() for hint in hints}
        return set() if self.offered is None else hinted - {0, *self.offered}
