"""Eye trackers' exports: Pupil Core, SMI BeGaze, or a plain table of frames and positions.

An hour from Pupil Core is some 300 MB, so the rows are streamed, and only their numbers are kept.
"""

import csv
import math
import re
from array import array
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TextIO

import numpy as np

from coparse.annotations.cells import DELIMITERS
from coparse.annotations.legend import fold
from coparse.annotations.table import HEADER_WITHIN
from coparse.errors import CoparseError
from coparse.media.video import Video
from coparse.system.text import existing, reading

# Headings, with all but their letters and digits dropped, in the order of preference.
FRAME = ("worldindex", "frameidx", "frameindex", "frame", "index")
X = ("normposx", "bporxpx", "lporxpx", "rporxpx", "x", "gazex")
Y = ("normposy", "bporypx", "lporypx", "rporypx", "y", "gazey")
EVENT = ("beventinfo", "leventinfo", "reventinfo")
MISSING = {"", "-", ".", "na", "n/a", "#n/a", "null", "none"}
LEAST_CONFIDENCE = 0.6  # Pupil Player's own default
OVERRUN = 1.0  # seconds for which a tracker may run on after its camera


@dataclass(frozen=True)
class _Layout:
    """The header's line and headings, and the (width, height) that BeGaze states above them."""

    line: int
    delimiter: str
    headings: list[str]
    canvas: tuple[int, int] | None

    def find(self, *names: str) -> int | None:
        return next((self.headings.index(name) for name in names if name in self.headings), None)


def read_gaze(path: str | Path, video: Video) -> np.ndarray:
    """Give (frames, 2): the mean x and y on each frame of the source, in fractions of the picture from its top left.

    Blinks, doubtful samples, those off the picture and those that BeGaze puts outside a fixation do not count. A frame
    that is left with none has NaN.
    """
    path = existing(path, "gaze=")
    try:
        with reading(path), path.open(encoding="utf-8-sig", newline="") as file:
            layout = _layout(path, file)
            file.seek(0)
            samples = np.array(array("d", _samples(path, file, layout, video.header[1]))).reshape(-1, 3)
    except csv.Error as error:
        raise CoparseError(f"{path}: cannot be read ({error}). Give the table that the tracker exports.") from error
    frames, points, count = samples[:, 0].astype(int), samples[:, 1:], len(video.times)
    if frames.max(initial=0) >= count + OVERRUN * video.header[1]:
        raise CoparseError(
            f'{path}: runs to frame {frames.max()}, but "{video.name}" ends at frame {count - 1}. '
            "Give the whole video that was recorded with it, or cut the table to match."
        )
    from_begaze = layout.find("bporxpx", "lporxpx", "rporxpx") is not None
    if layout.find("normposx") is None and (from_begaze or _mostly_pixels(points)):
        points /= layout.canvas or video.size[::-1]
    good = (frames < count) & ((points >= 0) & (points <= 1)).all(axis=1) & points.any(axis=1)  # 0, 0 is a lost eye
    if not good.any():
        raise CoparseError(f"{path}: has no usable gaze within the picture. Check its units, or leave out gaze=.")
    if layout.find("worldindex", "gazetimestamp", "basedata") is not None:  # Pupil Core counts from the bottom
        points[:, 1] = 1 - points[:, 1]
    sums = np.stack([np.bincount(frames[good], axis, count) for axis in points[good].T], axis=1)
    with np.errstate(invalid="ignore"):
        return sums / np.bincount(frames[good], minlength=count)[:, None]


def _mostly_pixels(points: np.ndarray) -> bool:
    return 2 * (points > 2).sum() > (points > 0).sum()


def _key(heading: str) -> str:
    return re.sub(r"[\W_]", "", fold(heading))


def _layout(path: Path, file: TextIO) -> _Layout:
    canvas = None
    for line, text in enumerate(islice(file, HEADER_WITHIN), start=1):
        if area := re.search(r"Calibration Area:\D*([1-9]\d*)\D+([1-9]\d*)", text, re.IGNORECASE):
            canvas = int(area[1]), int(area[2])
        for delimiter in DELIMITERS:
            layout = _Layout(line, delimiter, list(map(_key, next(csv.reader([text], delimiter=delimiter)))), canvas)
            if None not in (layout.find(*FRAME), layout.find(*X), layout.find(*Y)):
                return layout
    raise CoparseError(
        f'{path}: no row has the headings "frame", "x" and "y". Give such a table, Pupil Core\'s gaze_positions.csv, '
        "or BeGaze's raw data with its frame counter."
    )


def _samples(path: Path, file: TextIO, layout: _Layout, rate: float) -> Iterator[float]:
    """Yield the frame, x and y of each sample in turn. One that does not count is at NaN."""
    columns = [layout.find(*names) for names in (FRAME, X, Y, ("confidence",), EVENT, ("type",))]
    marks: set[str] = set()
    rows = csv.reader(islice(file, layout.line, None), delimiter=layout.delimiter, skipinitialspace=True, strict=True)

    def number(text: str) -> float:
        marks.update(mark for mark in ",." if mark in text and text != mark)
        try:
            value = math.nan if text.lower() in MISSING else float(text.replace(",", ".").replace("−", "-"))
        except ValueError:
            raise fault(f'"{text}" is not a number. Write it plainly, such as 1200.5, or leave it empty') from None
        if len(marks) > 1:
            raise fault(f'at "{text}", numbers have held both "," and ".". Save them with no thousands separators')
        return value

    def fault(cause: str) -> CoparseError:
        return CoparseError(f"{path}, line {layout.line + rows.line_num}: {cause}.")

    for cells in rows:
        frame, x, y, confidence, event, kind = (
            cells[at].strip() if at is not None and at < len(cells) else "" for at in columns
        )
        if not (x or y) or kind == "MSG" or (x[:1].isalpha() and _key(x) in X):
            continue  # a blank row, a message, or the header again
        if any(map(str.strip, cells[len(layout.headings) :])):
            raise fault("has more cells than the header. If commas are its decimal marks, save it with semicolons")
        if code := re.fullmatch(r"(\d+):(\d\d):(\d\d):(\d+)", frame):
            index = float(round((3600 * int(code[1]) + 60 * int(code[2]) + int(code[3])) * rate) + int(code[4]))
        elif math.isnan(index := number(frame)) or index < 0:
            continue  # from before the camera started
        if not index.is_integer() or index > 1e12:
            raise fault(f'the frame "{frame}" is not a whole number. Count the video\'s frames from 0')
        point, doubtful = (number(x), number(y)), number(confidence) < LEAST_CONFIDENCE
        yield index
        yield from (math.nan, math.nan) if doubtful or (event and event.lower() != "fixation") else point
