"""What a run notes about each frame and each video."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np


@dataclass(frozen=True)
class Cover:
    """How much each of a video's labels covers. Both lists follow VideoRecord.labels, so unlabelled comes first.

    mass is a label's probability, out of 255, added up over the pixels that took it.
    """

    pixels: list[int]
    mass: list[int]

    @property
    def shares(self) -> list[float]:
        total = sum(self.pixels)
        return [pixels / total for pixels in self.pixels]

    @property
    def confidences(self) -> list[float | None]:
        """Each label's mean probability over the pixels that took it, or None where none did."""
        return [mass / pixels / 255 if pixels else None for mass, pixels in zip(self.mass, self.pixels, strict=True)]

    @property
    def confidence(self) -> float:
        """The mean over the labelled pixels, so that a wide, sure background does not hide a doubtful object."""
        start = 1 if any(self.pixels[1:]) else 0
        return sum(self.mass[start:]) / sum(self.pixels[start:]) / 255


@dataclass(frozen=True)
class ObjectRecord:
    """One object on one frame. box is x0, y0, x1, y1, with the ends just past it, and mass is as in Cover."""

    id: int
    label: int
    box: list[int]
    pixels: int
    mass: int

    @property
    def confidence(self) -> float:
        return self.mass / self.pixels / 255


class Count(NamedTuple):
    """How many objects of one label a video shows in all, and on its fullest frame."""

    objects: int
    most_at_once: int


@dataclass(frozen=True)
class FrameRecord(Cover):
    """One frame. Its packed scores are the bytes from start to stop of its video's scores file."""

    name: str
    index: int
    time: float
    start: int
    stop: int
    objects: tuple[ObjectRecord, ...] = ()


@dataclass(frozen=True)
class VideoRecord(Cover):
    """One video, over all its frames.

    tags is None for an untagged video. peaks holds each label's largest share of any frame. source is what
    Video.from_record takes. overlay names its film in report/, and doubts the pictures there of its least confident
    frames, by frame name. instances says whether it has files in instances/. counts is by label id, for the
    labels that have objects. signature is a digest of all that its files depend on.
    """

    name: str
    source: dict[str, Any]
    tags: list[int] | None
    labels: list[int]
    frames: int
    peaks: list[float]
    overlay: str | None
    doubts: dict[str, str]
    instances: bool = False
    counts: dict[int, Count] = field(default_factory=dict)
    signature: str | None = None

    @property
    def found(self) -> list[int]:
        """The labels that took any pixels, the largest first."""
        ranked = sorted(zip(self.labels, self.pixels, strict=True), key=lambda pair: -pair[1])
        return [label for label, pixels in ranked if label and pixels]


@dataclass(frozen=True)
class Example:
    """A picture of one of a tag's representatives, as (height, width, 3) uint8 RGB."""

    label: int
    video: str
    frame: str
    picture: np.ndarray
