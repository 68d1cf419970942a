"""What every method is given, and what it gives back.

A method learns once from a bounded sample of the collection, and then decides each video on its own. A new method is
one subclass of Labeller, and one file in conf/method/ whose values are its fields.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import ClassVar

import numpy as np
import torch
from torch import Tensor

from coparse.describe.rows import ObjectRows, Rows
from coparse.labellers.lexicon import Lexicon
from coparse.settings import Match, Select


@dataclass(frozen=True)
class Task:
    """What is the same for all videos."""

    names: tuple[str, ...]  # each label's description, by id. Id 0 is "none of the tags"
    ids: tuple[int, ...]  # the ids that are labels: a legend may leave gaps
    classes: tuple[str, ...]  # the classifier's, if there is one
    complete: bool  # every pixel gets a tag
    select: Select
    match: Match
    seed: int = 0
    device: torch.device = field(default=torch.device("cpu"))  # for heavy algebra. Rows come and go on the CPU
    meanings: Lexicon | None = None  # from the text model

    @cached_property
    def lexicon(self) -> Lexicon:
        return self.meanings or Lexicon.spelt(self.names)

    def opened(self, tags: frozenset[int] | None) -> np.ndarray:
        """(labels,) bool: the ids that a video with these tags may show."""
        ids = [*(self.ids if tags is None else tags)]
        return np.isin(np.arange(len(self.names)), ids if self.complete and ids else [0, *ids])


@dataclass(frozen=True)
class Box:
    """A box that the user drew: at least one of the regions inside it has the label."""

    label: int
    inside: Tensor  # (n,) bool


@dataclass(frozen=True)
class Bag:
    """One video as a method sees it: a seeded sample of its regions, and the patches under its hints, of size 0."""

    rows: Rows
    places: Tensor  # (n, 2): each region's span, and its supervoxel id there
    sizes: Tensor  # (n,): each one's share of the sample's voxels
    tags: frozenset[int] | None  # None if it is untagged, and empty if it shows no label
    allowed: Tensor  # (n, labels) bool: the ids that tags and hints leave open to each region. Never none of them
    marks: Tensor  # (n,): the label that a stroke, point or mask gives each region, or -1
    boxes: tuple[Box, ...] = ()
    objects: ObjectRows | None = None  # for a method that uses objects

    def labels(self, task: Task) -> tuple[int, ...]:
        """0, and then the ids that the video may show."""
        return (0, *(task.ids if self.tags is None else sorted(self.tags)))


@dataclass(frozen=True)
class Learned:
    """The tensors are all that a run's model/ keeps. examples, best first, are shown in the report."""

    tensors: Mapping[str, Tensor]
    examples: Sequence[tuple[int, int, int]] = ()  # label, bag, row


@dataclass(frozen=True)
class Named:
    """The label that an object takes."""

    label: int
    confidence: float
    number: int  # its id in the run: its own, or that of an object that it is part of, or 0 if it is scenery


@dataclass(frozen=True)
class Verdict:
    """How to paint one video.

    labels starts with 0 and ascends. score turns any of the video's patches or regions into (n, len(labels)) logits,
    with -inf for what is ruled out. fixed gives a label to some of the bag's regions whatever their scores, and -1 to
    the others. objects holds those that take a label, by id, and context the weights of labellers.context's terms.
    Painting applies the hints by itself.
    """

    labels: tuple[int, ...]
    score: Callable[[Rows], Tensor]
    fixed: Tensor | None = None
    objects: Mapping[int, Named] = field(default_factory=dict)
    context: Mapping[str, float] = field(default_factory=dict)

    def within(self, labels: tuple[int, ...]) -> "Verdict":
        """For one section of a video that may show more labels. No tag is forced on it, as the rest may show that."""
        columns = [labels.index(label) for label in self.labels]
        return replace(
            self, labels=labels, score=lambda rows: widen(self.score(rows), columns, len(labels)), fixed=None
        )


def widen(logits: Tensor, columns: Sequence[int], width: int, floor: float = -torch.inf) -> Tensor:
    """Put (n, len(columns)) logits into those columns of (n, width). The others get floor, and none is left lower."""
    whole = torch.full((len(logits), width), floor)
    whole[:, columns] = logits.clamp(min=floor)
    return whole


class Labeller(ABC):
    uses_objects: ClassVar[bool] = False  # if so, objects are found, its bags hold them, and the run has instances
    reads_hints: ClassVar[bool] = True  # if so, its bags hold marks and boxes. Hints correct its result either way

    @abstractmethod
    def learn(self, bags: Sequence[Bag], task: Task) -> Learned: ...

    @abstractmethod
    def decide(self, learned: Mapping[str, Tensor], bag: Bag, task: Task) -> Verdict:
        """The video need not be one of those that were learned from. Several threads may call this at once."""

    def concerning(self, learned: Mapping[str, Tensor], tags: frozenset[int] | None) -> Mapping[str, Tensor]:
        """All that `decide` reads for a video with these tags. While it stays the same, a rerun keeps that video."""
        return learned
