"""True labels to score against."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from coparse.media.masks import VOID

__all__ = ["VOID", "Truth"]


@dataclass(frozen=True)
class Truth:
    """names are the classes. names[0] is "unlabelled": where a mask has 0, none of the labels is right."""

    names: tuple[str, ...]
    files: Mapping[str, object]
    objects: Mapping[str, int] = field(default_factory=dict)

    @property
    def videos(self) -> tuple[str, ...]:
        return tuple(self.files)

    def mask(self, video: str, frame_name: str, frame_index: int) -> np.ndarray | None:
        """uint8 indices into names, or VOID, at the truth's own size. None for a frame without truth."""
        raise NotImplementedError
