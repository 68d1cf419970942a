"""The part of every frame that is never labelled: a timestamp, a logo, a bonnet."""

import hashlib
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from PIL import ImageOps

from coparse.annotations.hints import Hint
from coparse.errors import CoparseError
from coparse.media.images import Size, open_image
from coparse.system.text import existing


@dataclass(frozen=True)
class Ignore:
    """Call it with a (height, width) for a bool array that is true where pixels are ignored."""

    boxes: tuple[tuple[float, ...], ...] = ()
    painted: Hint | None = None

    def __call__(self, size: Size) -> np.ndarray:
        height, width = size
        area = self.painted.area(size) if self.painted else np.zeros(size, bool)
        for x0, y0, x1, y1 in self.boxes:
            area[_span(y0, y1, height), _span(x0, x1, width)] = True
        return area

    @property
    def fingerprint(self) -> str:
        painted = self.painted and (self.painted.canvas, self.painted.bounds, self.painted.bits)
        return hashlib.sha256(repr((self.boxes, painted)).encode()).hexdigest()[:32]


def read_ignore(value: Any) -> Ignore:
    """Read a mask image, or one or more boxes [x0, y0, x1, y1] in fractions of the frame. None ignores nothing."""
    if isinstance(value, str | Path):
        return Ignore(painted=_painted(existing(value, "ignore=")))
    fault = CoparseError(
        f"ignore={value} is not a mask image or a list of boxes. A box is [x0,y0,x1,y1] in fractions of the frame, "
        "from the top left: [[0,0.9,1,1]] is the bottom tenth."
    )
    try:
        boxes = np.array(() if value is None else value, float)
    except (TypeError, ValueError) as error:
        raise fault from error
    if boxes.size and (boxes.ndim not in (1, 2) or boxes.shape[-1] != 4):
        raise fault
    boxes = boxes.reshape(-1, 4)
    if not (((boxes >= 0) & (boxes <= 1)).all() and (boxes[:, :2] < boxes[:, 2:]).all()):
        raise fault
    return Ignore(tuple(map(tuple, boxes.tolist())))


def _painted(path: Path) -> Hint:
    """Whatever is not black is ignored, or on a transparent layer, whatever is painted."""
    with open_image(path, path, CoparseError) as image:
        layer = np.asarray(ImageOps.exif_transpose(image).convert("RGBA"))
    brightness = layer[..., 3] if layer[..., 3].min() == 0 else layer[..., :3].max(axis=2)
    area = brightness > (64 if path.suffix.lower() in (".jpg", ".jpeg") else 0)  # JPEG blurs the black
    if area.all() or not area.any():
        raise CoparseError(
            f"{path}: ignores {'all' if area.any() else 'nothing'}. Paint what to ignore white on black."
        )
    return Hint.from_array(0, 0, area)


def _span(low: float, high: float, length: int) -> slice:
    return slice(math.floor(low * length + 1e-9), math.ceil(high * length - 1e-9))
