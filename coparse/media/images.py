"""Still pictures, upright and in RGB."""

import re
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import IO

import numpy as np
from PIL import ExifTags, Image, ImageOps, ImageSequence

from coparse.errors import CoparseError, VideoError
from coparse.media.faults import reading
from coparse.media.levels import Levels, find_levels, spread

Size = tuple[int, int]  # height, width
Picture = Callable[[Size | None], np.ndarray]  # gives a frame's pixels at a size, so that skipped frames cost little

MAX_PIXELS = 8192 * 8192
OVERSIZE = "is over the limit of 67 megapixels a frame. Scale it down."
OVERVIEW_OR_MASK = 0b101  # bits of a TIFF page's NewSubfileType

_opening = threading.Lock()  # warning filters are shared by all threads


def check_size(size: Size, source: object) -> None:
    if size[0] * size[1] > MAX_PIXELS:
        raise VideoError(f"{source}: {size[1]}x{size[0]} {OVERSIZE}")


@contextmanager
def open_image(file: Path | IO[bytes], source: object, error: type[CoparseError]) -> Iterator[Image.Image]:
    """Open an image at its full-size page. Any failure to read it in the block is an error that names the source."""
    try:
        # Given a path, Pillow maps a plain TIFF into memory, and garbles it if it is turned.
        with file.open("rb") if isinstance(file, Path) else nullcontext(file) as stream:
            with _opening, warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
                image = Image.open(stream)  # Pillow warns only above our own limit
            if image.format == "TIFF":
                image.seek(_full_pages(image)[0])
            check_size((image.height, image.width), source)
            yield image
    except Image.DecompressionBombError as cause:
        raise error(f"{source}: {OVERSIZE}") from cause
    except (OSError, SyntaxError) as cause:
        unknown = isinstance(cause, Image.UnidentifiedImageError)
        reason = "it is damaged, or of a format such as HEIC" if unknown else getattr(cause, "strerror", None) or cause
        raise error(f"{source}: cannot be read ({reason}). Replace it with a whole JPEG or PNG.") from cause


def image_size(path: Path) -> Size:
    """The upright size."""
    with reading(path), open_image(path, path, VideoError) as image:
        return _upright_size(image)


def image_levels(paths: Sequence[Path]) -> Levels | None:
    """One black and one white for all of a video's images, or None if they have 8 bits."""

    def deep() -> Iterator[np.ndarray]:
        for path in (paths[at] for at in spread(len(paths))):
            with suppress(VideoError), reading(path), open_image(path, path, VideoError) as image:  # it fails when read
                if (values := _deep_values(image, path)) is None:
                    return
                yield values

    return find_levels(deep())


def read_image(path: Path, size: Size | None = None, levels: Levels | None = None) -> tuple[np.ndarray, Size]:
    """Return (height, width, 3) uint8 RGB as a viewer shows it, at size if that is given, and its own upright size.

    An image of more than 8 bits is stretched between levels, by default its own.
    """
    with reading(path), open_image(path, path, VideoError) as image:
        several = len(_full_pages(image)) > 1 if image.format == "TIFF" else getattr(image, "is_animated", False)
        if several and image.format != "MPO":  # a phone's JPEG hides a depth or gain map
            raise VideoError(f"{path}: holds several pictures. Save them as a folder of frames, or as a video file.")
        if (values := _deep_values(image, path)) is not None and (levels := levels or find_levels([values])):
            image = Image.fromarray(levels.stretch(values))
        own_size = _upright_size(image)
        if size:
            image.draft("RGB", (2 * max(size),) * 2)  # a JPEG decodes far faster at 1/2, 1/4 or 1/8 of its size
        ImageOps.exif_transpose(image, in_place=True)
        pixels = np.array(image.convert("RGBA" if image.has_transparency_data else "RGB"))[..., :3]
        return resize(pixels, size), own_size


def resize(pixels: np.ndarray, size: Size | None) -> np.ndarray:
    """Resize by area when shrinking, and bilinearly when growing. The result is contiguous."""
    if size is None or tuple(size) == pixels.shape[:2]:
        return np.ascontiguousarray(pixels)
    import cv2

    smaller = min(size[1], pixels.shape[1]), min(size[0], pixels.shape[0])  # INTER_AREA is exact only if no side grows
    pixels = cv2.resize(pixels, smaller, interpolation=cv2.INTER_AREA)
    return pixels if pixels.shape[:2] == tuple(size) else cv2.resize(pixels, size[::-1], interpolation=cv2.INTER_LINEAR)


def resize_quickly(pixels: np.ndarray, size: Size) -> np.ndarray:
    """Halve, and then resize bilinearly: nearly as smooth as by area, and several times as fast."""
    import cv2

    while pixels.shape[0] > 2 * size[0] and pixels.shape[1] > 2 * size[1]:
        pixels = cv2.resize(pixels, (pixels.shape[1] // 2, pixels.shape[0] // 2))
    return cv2.resize(pixels, size[::-1])


def resize_nearest(plane: np.ndarray, shape: Sequence[int]) -> np.ndarray:
    """Give each pixel of a (height, width) picture the value that lies under its centre."""
    if plane.shape == tuple(shape):
        return plane
    import cv2

    return cv2.resize(plane, (shape[1], shape[0]), interpolation=cv2.INTER_NEAREST_EXACT)


def relabel(mask: np.ndarray, values: Sequence[int] | np.ndarray) -> np.ndarray:
    """Replace each position in a mask, up to 255, by the uint8 value that stands there."""
    import cv2

    table = np.zeros(256, np.uint8)
    table[: len(values)] = values
    return cv2.LUT(mask.astype(np.uint8, copy=False), table)


def _upright_size(image: Image.Image) -> Size:
    turned = image.format != "TIFF" and image.getexif().get(ExifTags.Base.Orientation, 1) in (5, 6, 7, 8)
    return (image.width, image.height) if turned else (image.height, image.width)  # Pillow turns a TIFF's size itself


def _full_pages(image: Image.Image) -> list[int]:
    """A TIFF's pages but for those that it marks as reduced copies or transparency masks."""
    current, kinds = image.tell(), []
    with suppress(OSError, SyntaxError):  # Pillow cannot open a mask's page, and those follow their pictures
        for page in ImageSequence.Iterator(image):
            kinds.append(page.getexif().get(ExifTags.Base.NewSubfileType, 0))
    image.seek(current)
    return [at for at, kind in enumerate(kinds) if not kind & OVERVIEW_OR_MASK] or [0]


def _deep_values(image: Image.Image, path: Path) -> np.ndarray | None:
    """The upright values of an image of more than 8 bits a channel, which Pillow's convert() would clip or cut."""
    if image.mode.startswith(("I", "F")):
        return np.asarray(ImageOps.exif_transpose(image))
    layouts = (str(tile.args) for tile in getattr(image, "tile", ()))
    if image.tell() or not any(re.search(r"RGB[AX]?;16[BLN]", layout) for layout in layouts):
        return None
    import cv2

    return cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_ANYDEPTH | cv2.IMREAD_COLOR_RGB)
