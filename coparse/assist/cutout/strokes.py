"""Strokes as people save them: ids, or colours on a plain ground, on a transparent layer or on the picture itself."""

from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageOps

from coparse.errors import CoparseError
from coparse.media.images import Size, open_image, resize, resize_nearest
from coparse.system.text import existing

Picture = str | Path | np.ndarray

OBJECT, BACKGROUND, UNKNOWN = 1, 2, 3
COLOURS = "Draw the object in green or white and the background in red or blue, or save the ids 1 and 2."
HUES = np.full(180, UNKNOWN, np.uint8)  # by OpenCV's hue, which is half the angle
HUES[35:86], HUES[:10], HUES[167:], HUES[95:131] = OBJECT, BACKGROUND, BACKGROUND, BACKGROUND
VOC = [0, 0, 0, 128, 0, 0, 0, 128, 0]  # how labelling tools show the ids 0, 1 and 2
FAINT = 48  # a colour this near the ground's is the ground, and one this near grey is grey


def read_strokes(strokes: Picture, picture: np.ndarray) -> np.ndarray:
    """(height, width) uint8 at the picture's size: 0, OBJECT or BACKGROUND."""
    if isinstance(strokes, str | Path):
        source = str(path := existing(strokes, "strokes="))
        with open_image(path, path, CoparseError) as opened:
            image = ImageOps.exif_transpose(opened)
    else:
        source, image = "strokes", _from_array(np.asarray(strokes))
    height, width = picture.shape[:2]
    if abs(image.width * height - image.height * width) > max(height, width):  # more than a pixel's rounding
        raise CoparseError(
            f"{source}: is {image.width}x{image.height}, but the picture is {width}x{height}. Draw on a copy of it."
        )
    kinds = _kinds(image, resize(picture, (image.height, image.width)))
    unknown = (kinds == UNKNOWN).view(np.uint8)
    if unknown.sum() > np.count_nonzero(kinds) / 2 or cv2.erode(unknown, np.ones((3, 3), np.uint8)).any():
        raise CoparseError(f"{source}: has colours or ids that are neither object nor background. {COLOURS}")
    return rescale(kinds, (height, width))


def reduce(area: np.ndarray, size: Size) -> np.ndarray:
    """How many of an area's pixels have their centres in each cell of a grid."""
    places = np.divmod(np.flatnonzero(area), area.shape[1])  # several times as fast as area.nonzero()
    rows, columns = ((at + 0.5) * new // old for at, new, old in zip(places, size, area.shape, strict=True))
    return np.bincount((rows * size[1] + columns).astype(int), minlength=size[0] * size[1]).reshape(size).astype("f4")


def rescale(strokes: np.ndarray, size: Size) -> np.ndarray:
    """Resize and lose no stroke, however thin. Where the two kinds meet in a pixel, the background has it."""
    scaled = np.zeros(size, np.uint8)
    for kind in (OBJECT, BACKGROUND):
        area = strokes == kind
        if area.shape != size:
            area = (reduce(area, size) > 0) | (resize_nearest(area.view(np.uint8), size) > 0)
        scaled[area] = kind
    return scaled


def _from_array(array: np.ndarray) -> Image.Image:
    shaped = array.size and (array.ndim == 2 or array.shape[2:] in ((3,), (4,)))
    if not (shaped and array.dtype.kind in "biuf" and np.array_equal(array, array.clip(0, 255).round())):
        raise CoparseError("strokes: give a path, (height, width) ids 0, 1 and 2, or an RGB or RGBA array of 0 to 255.")
    return Image.fromarray(array.astype(np.uint8))


def _kinds(image: Image.Image, picture: np.ndarray) -> np.ndarray:
    if image.mode.startswith("I") and np.asarray(image).max() > 255:
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    layer = np.asarray(image.convert("RGBA"))
    colours, alpha = cv2.cvtColor(layer, cv2.COLOR_RGBA2RGB), cv2.extractChannel(layer, 3)
    ids = np.asarray(image) if image.mode == "P" else _brightest(colours) * (alpha > 0)
    if image.mode != "P" and ids.max() < FAINT and ids.any():
        return np.minimum(ids, UNKNOWN)
    kinds = _by_colour(colours, alpha, picture)
    if image.mode == "P" and ids.max() <= BACKGROUND:
        # An editor may number a palette in any order, so colours decide if they name one kind for each index.
        named = sorted(np.unique(kinds[ids == index]).max() for index in np.unique(ids))
        if named not in ([0, 1], [0, 2], [0, 1, 2]) or (image.getpalette() or [])[:9] == VOC:
            return ids
    return kinds


def _by_colour(colours: np.ndarray, alpha: np.ndarray, picture: np.ndarray) -> np.ndarray:
    hues, _, brightest = np.asarray(cv2.split(cv2.cvtColor(colours, cv2.COLOR_RGB2HSV)))
    darkest = np.minimum.reduce(cv2.split(colours))
    chroma, white = brightest - darkest, darkest >= 192
    drawn = solid = alpha >= alpha.max() / 2
    if drawn.all():  # no transparency, so find the ground
        ground = np.median(colours[::4, ::4], axis=(0, 1)).astype(np.uint8)
        plain, change = (_brightest(cv2.absdiff(colours, each)) for each in (np.full_like(colours, ground), picture))
        if np.minimum(change, FAINT).mean() < min(np.minimum(plain, FAINT).mean(), FAINT / 2):
            # On the picture itself, a stroke's soft rim may take any hue, so only strong colours count.
            return np.where(chroma >= 3 * FAINT, HUES[hues], white) * (change >= FAINT)
        drawn = plain >= FAINT
        if np.ptp(ground) >= FAINT or drawn.mean() > 0.5:
            return np.full(alpha.shape, UNKNOWN, np.uint8)
        solid = drawn & (plain == cv2.dilate(plain, np.ones((5, 5), np.uint8)))  # not a stroke's soft rim
        white &= ground.min() < 192
    coloured = drawn & (chroma >= 2 * FAINT)
    grey = solid * np.uint8(UNKNOWN if coloured.any() else BACKGROUND)
    return np.where(coloured, HUES[hues], np.where(drawn & white, OBJECT, grey))


def _brightest(colours: np.ndarray) -> np.ndarray:
    return np.maximum.reduce(cv2.split(colours))
