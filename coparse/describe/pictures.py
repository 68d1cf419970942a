"""A span's keyframes at the working size, kept as JPEG so that later stages need not decode the video."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

QUALITY = [cv2.IMWRITE_JPEG_QUALITY, 92, cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444]


@dataclass(frozen=True)
class Pictures:
    data: np.ndarray  # the files' bytes, end to end
    starts: np.ndarray  # (keyframes + 1,)

    @classmethod
    def encode(cls, pictures: Sequence[np.ndarray]) -> "Pictures":
        files = [cv2.imencode(".jpg", cv2.cvtColor(picture, cv2.COLOR_RGB2BGR), QUALITY)[1] for picture in pictures]
        return cls(np.concatenate(files), np.cumsum([0, *map(len, files)]))

    def decode(self, keyframe: int) -> np.ndarray:
        start, end = self.starts[keyframe : keyframe + 2]
        return np.asarray(cv2.imdecode(self.data[start:end], cv2.IMREAD_COLOR_RGB))
