"""Bring pictures of more than 8 bits, such as thermal and scientific ones, into view."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

SAMPLES = 16  # frames by which a video's levels are set
OUTLIERS = 0.1  # per cent at either end, so that a few dead or hot pixels set no level
WELL_USED = 0.25  # of the nominal range: 14-bit data in a 16-bit file spans no more


class Levels(NamedTuple):
    """The values that become black and white."""

    black: float
    white: float

    def stretch(self, values: np.ndarray) -> np.ndarray:
        """As uint8. What is not a number is black."""
        share = (values.astype(np.float64) - self.black) / (self.white - self.black)
        return np.minimum(np.nan_to_num(share).clip(0, 1) * 256, 255).astype(np.uint8)


SIXTEEN_BITS = Levels(0, 1 << 16)


def spread(count: int) -> list[int]:
    """The frames by which the levels of a video with count frames are set."""
    return sorted(set(np.linspace(0, count - 1, SAMPLES).round().astype(int).tolist()))


def find_levels(pictures: Iterable[np.ndarray]) -> Levels | None:
    """The range in use. Where that fills much of the nominal range (16 bits, or 0 to 1), the nominal range is kept."""
    robust, extreme, nominal = [], [], None
    for picture in pictures:
        nominal = Levels(0, 1) if picture.dtype.kind == "f" else SIXTEEN_BITS
        if (values := picture[np.isfinite(picture)]).size:
            least, low, high, most = np.percentile(values, (0, OUTLIERS, 100 - OUTLIERS, 100))
            robust += [low, high]
            extreme += [least, most]
    used = robust if len(set(robust)) > 1 else extreme
    if nominal is None or len(set(used)) < 2:
        return nominal
    black, white = float(min(used)), float(max(used))
    fills = black >= 0 and white <= nominal.white and white - black > WELL_USED * nominal.white
    return nominal if fills else Levels(black, white)
