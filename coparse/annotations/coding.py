"""Masks that other programs wrote: from their values and colours to label ids."""

import io
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from coparse.annotations.colours import BLACK, WHITE, Colour
from coparse.annotations.legend import Legend
from coparse.annotations.masks import VOID
from coparse.errors import CoparseError
from coparse.media.images import open_image, relabel


@dataclass(frozen=True)
class Stored:
    """A file, or a member of a zip file."""

    path: Path
    member: str = ""

    def __str__(self) -> str:
        return f"{self.path}, {self.member}" if self.member else str(self.path)

    def read(self) -> bytes:
        try:
            return open_zip(self.path).read(self.member) if self.member else self.path.read_bytes()
        except (OSError, zipfile.BadZipFile, zlib.error, RuntimeError) as error:
            raise CoparseError(f"{self}: cannot be read ({error}). Replace it with a whole copy.") from error

    def image(self) -> Image.Image:
        """Upright, in the mode P, L, I or RGB. What is transparent is black."""
        with open_image(io.BytesIO(self.read()), self, CoparseError) as opened:
            image = ImageOps.exif_transpose(opened)
        if image.mode.startswith("I") or image.mode == "1":
            return image.convert("L" if image.mode == "1" else "I")
        if image.mode not in ("P", "L", "RGB"):
            layer = image.convert("RGBA")
            image = Image.new("RGB", layer.size)
            image.paste(layer, mask=layer.getchannel("A").point(lambda alpha: 255 * (alpha > 0)))
        return image

    def colours(self) -> set[Colour] | None:
        """The colours that the picture shows, or None if it has more than a mask can."""
        counted = self.image().convert("RGB").getcolors(256)
        return None if counted is None else {colour for _, colour in counted}  # type: ignore[misc]


def open_zip(path: Path) -> zipfile.ZipFile:
    status = path.stat()
    return _open_zip(path, status.st_size, status.st_mtime_ns)


@lru_cache(maxsize=4)
def _open_zip(path: Path, *_version: int) -> zipfile.ZipFile:
    """Opening reads the whole index, which is too slow to do for each frame."""
    return zipfile.ZipFile(path)


@dataclass(frozen=True)
class Coding:
    """The id that each grey level or palette index stands for, and each colour. remedy ends the error for any other."""

    values: Mapping[int, int]
    colours: Mapping[Colour, int]
    remedy: str = "Give labels= a legend that has it, or correct the mask."

    @classmethod
    def of(cls, source: Legend, target: Legend, zero: int = 0) -> "Coding":
        """For masks in source's ids or colours, read as target's ids. 0 is read as zero, and white is void."""
        values = {0: zero, VOID: VOID} | {at: target.id_of(source.names[at]) or 0 for at in source.ids}
        greys = {(value, value, value): to for value, to in values.items()}
        return cls(values, greys | {tuple(source.colours[at].tolist()): values[at] for at in source.ids})

    @classmethod
    def binary(cls, label: int) -> "Coding":
        """For black and white masks of one label."""
        remedy = "The other masks are black and white: save this one so too, with no smoothing."
        return cls({0: 0, 255: label}, {BLACK: 0, WHITE: label}, remedy)

    def read(self, file: Stored) -> np.ndarray:
        """Return (height, width) uint8 ids."""
        image = file.image()
        pixels, values = np.asarray(image), self.values
        if image.mode == "RGB":
            return self._by_colour(image, file)
        used = np.unique(pixels).tolist() if image.mode == "I" else np.flatnonzero(image.histogram()).tolist()
        if image.mode == "P":
            # An editor or an optimiser may renumber a palette. If it holds only our colours, they tell the truth.
            palette = list(map(tuple, np.reshape(image.getpalette() or [], (-1, 3)).tolist()))
            shown = {index: palette[index] for index in used if index < len(palette)}
            if len(set(shown.values())) == len(used) and len(set(palette)) > 1 and set(palette) <= set(self.colours):
                values = {index: self.colours[colour] for index, colour in shown.items()}
            elif len(palette) == 1 and palette[0] in self.colours:
                values = {0: self.colours[palette[0]]}
        table = np.zeros(256, np.uint8)
        for value in used:
            if value not in values:
                raise CoparseError(f"{file}: has the id {value}, which is not in the legend. {self.remedy}")
            table[value] = values[value]
        return relabel(pixels, table)

    def _by_colour(self, image: Image.Image, file: Stored) -> np.ndarray:
        flat = np.asarray(image.convert("RGBX")).view("<u4").ravel() & 0xFFFFFF
        starts = np.flatnonzero(np.append(True, flat[1:] != flat[:-1]))  # a mask has few runs of one colour
        codes, which = np.unique(flat[starts], return_inverse=True)
        ids = []
        for code in codes.tolist():
            if (colour := (code & 255, code >> 8 & 255, code >> 16)) not in self.colours:
                raise CoparseError(f"{file}: has the colour {colour}, which is not in the legend. {self.remedy}")
            ids.append(self.colours[colour])
        runs = np.diff(starts, append=len(flat))
        return np.repeat(np.array(ids, np.uint8)[which], runs).reshape(image.height, image.width)
