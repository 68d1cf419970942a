"""The masks of a run: 8-bit palette PNGs of label ids, and 16-bit grey PNGs of object ids."""

import zlib
from pathlib import Path

import numpy as np
from PIL import Image

from coparse.annotations.colours import WHITE
from coparse.annotations.legend import Legend
from coparse.errors import CoparseError
from coparse.media.images import open_image

VOID = 255


def write_mask(path: Path, mask: np.ndarray, legend: Legend) -> None:
    """Write (height, width) label ids, into a folder that exists. The palette is full, or Pillow would change ids."""
    palette = np.zeros((256, 3), np.uint8)
    palette[: len(legend.colours)], palette[VOID] = legend.colours, WHITE
    image = Image.fromarray(mask.astype(np.uint8, copy=False))
    image.putpalette(palette.tobytes())
    image.save(path, "PNG", compress_level=1, compress_type=zlib.Z_RLE)


def read_mask(path: Path) -> np.ndarray:
    """Read what write_mask wrote, as (height, width) uint8."""
    with open_image(path, path, CoparseError) as image:
        if image.mode not in ("P", "L"):
            raise CoparseError(f"{path}: is not a palette PNG, so another program has changed it. Run again.")
        return np.array(image)


def write_instances(path: Path, instances: np.ndarray) -> None:
    """Write (height, width) object ids, into a folder that exists."""
    image = Image.fromarray(instances.astype(np.uint16, copy=False))
    image.save(path, "PNG", compress_level=1, compress_type=zlib.Z_RLE)


def read_instances(path: Path) -> np.ndarray:
    """Read what write_instances wrote, as (height, width) uint16."""
    with open_image(path, path, CoparseError) as image:
        if image.mode != "I;16":
            raise CoparseError(f"{path}: is not a 16-bit grey PNG, so another program has changed it. Run again.")
        return np.array(image)


def ids_in(mask: np.ndarray) -> list[int]:
    """The values that occur in a uint8 mask, ascending."""
    return np.flatnonzero(Image.fromarray(mask).histogram()).tolist()
