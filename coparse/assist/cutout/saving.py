"""Write a mask and a picture of it, over nothing but an earlier cutout's."""

import zlib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from coparse.assist.cutout.strokes import BACKGROUND, OBJECT, rescale
from coparse.errors import CoparseError
from coparse.media.images import resize_nearest
from coparse.media.pictures import shrink
from coparse.system.atomic import atomic
from coparse.system.storage import storage_errors

MARK = "coparse cutout"
SIDE = 1600  # of the preview, at most


def destinations(out: str | Path, inputs: Sequence[Path]) -> tuple[Path, Path]:
    """The mask's path and the preview's, if both may be written. hints= reads no JPEG, so it passes the preview by."""
    mask = Path(out).expanduser()
    if mask.suffix.lower() != ".png":
        raise CoparseError(f"out={out}: the mask is a PNG file. Give a name such as mask.png.")
    paths = mask, mask.with_suffix(".preview.jpg")
    for path in filter(Path.exists, paths):
        if any(path.samefile(each) for each in inputs if each.exists()):
            raise CoparseError(f"{path}: is an input, and would be overwritten. Give another out=.")
        if not _is_ours(path):
            raise CoparseError(f"{path}: exists, and is not as coparse cutout left it. Move it, or give another out=.")
    return paths


def write(paths: tuple[Path, Path], mask: np.ndarray, preview: np.ndarray) -> None:
    image, notes = Image.fromarray(mask.astype(np.uint8) * 255), PngInfo()
    notes.add_text("Comment", _mark(image))
    with storage_errors(out=paths[0]), atomic(paths[0]) as first, atomic(paths[1]) as second:
        image.save(first, "PNG", pnginfo=notes)
        Image.fromarray(preview).save(second, "JPEG", quality=90, comment=MARK)


def draw_preview(picture: np.ndarray, mask: np.ndarray, strokes: np.ndarray) -> np.ndarray:
    """The picture with its background dimmed, the outline in yellow, and the strokes as they were read."""
    picture = shrink(picture, SIDE)
    kept, strokes = resize_nearest(mask.view(np.uint8), picture.shape[:2]), rescale(strokes, picture.shape[:2])
    preview = np.where(kept[..., None], picture, picture // 3 + np.array([20, 20, 60], np.uint8))
    preview[cv2.morphologyEx(kept, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) > 0] = 255, 220, 0
    preview[strokes == OBJECT], preview[strokes == BACKGROUND] = (0, 255, 0), (255, 0, 0)
    return preview


def _mark(mask: Image.Image) -> str:
    """An editor keeps a file's comment, so the checksum is what shows that a mask was retouched."""
    return f"{MARK} {zlib.crc32(mask.tobytes()):08x}"


def _is_ours(path: Path) -> bool:
    with suppress(OSError, SyntaxError, Image.DecompressionBombError), Image.open(path) as image:
        return image.info.get("comment") == MARK.encode() or image.info.get("Comment") == _mark(image)
    return False
