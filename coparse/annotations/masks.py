"""The masks of a run: 8-bit palette PNGs whose values are label ids."""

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


def ids_in(mask: np.ndarray) -> list[int]:
    """The values that occur in a uint8 mask, ascending."""
    return np.flatnonzero(Image.fromarray(mask).histogram()).tolist()
