"""What painting gives for each frame."""

from dataclasses import dataclass

import numpy as np

from coparse.media.video import Frame


@dataclass(frozen=True)
class Painted:
    """One frame with its labels.

    mask is (height, width) uint8 label ids at the frame's size, 0 for unlabelled. scores is (h, w, len(labels)) uint8
    at a reduced size: the probability, out of 255, of each id in labels. labels is the same for all of a video's
    frames, ascends, and starts with 0. A label outside it has probability 0.

    instances is (height, width) uint16 object ids at the frame's size, 0 for no object, or None on every frame of a
    run that finds no objects. An id keeps to one object through its video. An object's label is the mask's under it.
    """

    frame: Frame
    mask: np.ndarray
    scores: np.ndarray
    labels: tuple[int, ...]
    instances: np.ndarray | None = None
