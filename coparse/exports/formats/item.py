"""What each format is given."""

from dataclasses import dataclass

import numpy as np

from coparse.results.records import FrameRecord


@dataclass(frozen=True)
class Item:
    """One exported frame. subset is "train" or "val", or empty where there is no split. stem is unique in the export.

    mask holds label ids, and VOID where the run was less sure than the confidence floor.
    """

    subset: str
    stem: str
    video: str
    frame: FrameRecord
    mask: np.ndarray
