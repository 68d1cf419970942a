"""`coparse.cutout`. All that is cheap to check is checked before torch is imported."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from coparse.assist.cutout.saving import destinations, draw_preview, write
from coparse.assist.cutout.strokes import COLOURS, OBJECT, Picture, read_strokes
from coparse.assist.cutout.topology import Topology
from coparse.checks import check_choice, check_range
from coparse.errors import CoparseError
from coparse.media.images import check_size, read_image
from coparse.system.progress import progress
from coparse.system.text import existing

if TYPE_CHECKING:
    from coparse.assist.cutout.views import Views

MIN_SIDE = 8


@dataclass(frozen=True, eq=False)
class Cutout:
    mask: np.ndarray = field(repr=False)  # (height, width) bool
    strokes: np.ndarray = field(repr=False)  # all so far: 0 none, 1 object, 2 background
    optimal: bool  # False if time ran out before this outline was proven the best
    topology: Topology
    seconds: float
    views: "Views" = field(repr=False)
    inputs: tuple[Path, ...] = field(repr=False)

    def add(self, strokes: Picture) -> "Cutout":
        """Cut again with these strokes laid over the earlier ones. The network does not run again."""
        new = read_strokes(strokes, self.views.whole.source)
        every = _with_object(np.where(new > 0, new, self.strokes), strokes)
        mask, optimal = self.views.cut(every, self.topology, self.seconds)
        return replace(self, mask=mask, strokes=every, optimal=optimal, inputs=self.inputs + _paths(strokes))

    def preview(self) -> np.ndarray:
        """An RGB picture of the outline and the strokes."""
        return draw_preview(self.views.whole.source, self.mask, self.strokes)

    def save(self, out: str | Path) -> tuple[Path, Path]:
        """Write the mask, white on black, and the preview beside it. Return their paths."""
        paths = destinations(out, self.inputs)
        write(paths, self.mask, self.preview())
        return paths


def cutout(
    image: Picture,
    strokes: Picture,
    out: str | Path | None = None,
    *,
    pieces: int | None = None,
    euler: int | None = None,
    seconds: float = 5,
    device: str = "auto",
    precision: str = "auto",
) -> Cutout:
    """Cut the object that the strokes mark out of a picture, and save it if out is given.

    image is a path or a uint8 RGB array. strokes is a path or an array: ids (1 object, 2 background) or colours (green
    object, red background). conf/cutout.yaml explains the rest. A fault in any of them is a CoparseError.
    """
    topology, inputs = Topology.of(pieces, euler), _paths(image, strokes)
    check_range("seconds", seconds, 0)
    check_choice("precision", precision, "auto", "fp32", "bf16")
    picture = _read_picture(image)
    marks = _with_object(read_strokes(strokes, picture), strokes)
    if out is not None:
        destinations(out, inputs)
    with progress("Cutting out", 2) as advance:
        from coparse.assist.cutout.views import Views

        views = Views.of(picture, marks, str(device), precision)
        advance(1)
        mask, optimal = views.cut(marks, topology, seconds)
        advance(1)
    result = Cutout(mask, marks, optimal, topology, seconds, views, inputs)
    if out is not None:
        result.save(out)
    return result


def _read_picture(image: Picture) -> np.ndarray:
    if isinstance(image, str | Path):
        name, picture = image, read_image(existing(image, "image="))[0]
    else:
        name, picture = "image", np.array(image, order="C")
        if picture.dtype != np.uint8 or picture.shape[2:] != (3,):
            raise CoparseError(f"image: is {picture.dtype} {picture.shape}. Give a path, or (height, width, 3) uint8.")
        check_size(picture.shape[:2], name)
    if min(picture.shape[:2]) < MIN_SIDE:
        raise CoparseError(f"{name}: is under {MIN_SIDE} pixels on one side. Give a larger picture.")
    return picture


def _with_object(marks: np.ndarray, strokes: Picture) -> np.ndarray:
    if not (marks == OBJECT).any():
        name = strokes if isinstance(strokes, str | Path) else "strokes"
        raise CoparseError(f"{name}: no stroke marks the object. {COLOURS}")
    return marks


def _paths(*pictures: Picture) -> tuple[Path, ...]:
    return tuple(Path(each).expanduser().absolute() for each in pictures if isinstance(each, str | Path))
