"""What each format is given."""

from dataclasses import dataclass

import numpy as np

from coparse.annotations.legend import Legend
from coparse.results.records import FrameRecord, ObjectRecord


@dataclass(frozen=True)
class Item:
    """One exported frame. subset is "train" or "val", or empty where there is no split. stem is unique in the export.

    number counts its video's exported frames from 1. mask holds label ids, and VOID where the run was less sure than
    the confidence floor. instances holds the ids of frame.objects, whole, or is None if the run sought no objects.
    """

    subset: str
    stem: str
    video: str
    number: int
    frame: FrameRecord
    mask: np.ndarray
    instances: np.ndarray | None


@dataclass(frozen=True)
class Rules:
    """What holds for a whole export. things is Run.things, and background says that unlabelled pixels are a class."""

    legend: Legend
    things: frozenset[int]
    background: bool
    min_confidence: float

    def trusts(self, one: ObjectRecord) -> bool:
        return one.confidence >= self.min_confidence
