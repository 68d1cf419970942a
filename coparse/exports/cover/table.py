"""The table of points: a row for each, with its true label once it has been checked."""

import csv
import io
import os
import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from itertools import product
from pathlib import Path, PurePath

from coparse.annotations.legend import fold, means_nothing
from coparse.annotations.naming import frame_number
from coparse.annotations.table import NoHeaderError, Row, read_table
from coparse.annotations.tag_lists import EMPTY, UNKNOWN
from coparse.errors import CoparseError, did_you_mean
from coparse.exports.cover.survey import Point, Survey
from coparse.exports.sources import video_names
from coparse.results.tables import inert, uninert
from coparse.system.files import is_image
from coparse.system.text import read_text

HEADER = ("video", "frame", "x", "y", "label")
VIDEO, LABEL = ("video", "image", "file", "name"), ("label", "label code")
PLACES = (("x", "y"), ("column", "row"))


class PointTable:
    """Reads the table at path, if it is there. Rows are only ever added, and a point's last label counts.

    listed has every point, and answers those with a label: its id, or None where the user could not tell.
    """

    def __init__(self, survey: Survey, path: Path) -> None:
        self.survey, self.run, self.path = survey, survey.run, path
        self.listed: set[Point] = set()
        self.answers: dict[Point, int | None] = {}
        self._names = video_names(self.run)
        self._positions = cache(self._index_frames)
        self._place, rows = _read(path) if path.exists() and path.stat().st_size else (PLACES[0], [])
        self._layout = rows[0] if rows else None
        for row in rows:
            self.listed.add(point := self._point(row))
            if text := uninert(row.get(*LABEL)):
                self.answers[point] = self.label_id(text, row.where)
        places = [self._number(row, column) for row in rows for column in self._place]
        if places and max(places) <= 1 and any(place % 1 for place in places):
            raise CoparseError(f"{path}: its places are fractions of the frame. Give them in pixels.")

    def label_id(self, text: str, where: object) -> int | None:
        if (label := self.run.legend.id_of(text)) is not None or text == UNKNOWN:
            return label
        if text == EMPTY or means_nothing(text):
            return 0
        raise CoparseError(
            f'{where}: the run has no label "{text}".{did_you_mean(text, self.run.labels)} '
            f'Write "unlabelled" for none of its labels, or "{UNKNOWN}" if you cannot tell.'
        )

    def check_appendable(self) -> None:
        if self.path.suffix.lower() in (".xlsx", ".xlsm"):
            raise CoparseError(f"{self.path}: points cannot be added to a workbook. Give a CSV file.")
        if (
            self._layout
            and not self._layout.positions("frame")
            and any(r.frames > 1 for r in self.run.records.values())
        ):
            raise CoparseError(f'{self.path}: has no column "frame", which new points need. Add it.')
        if not self.listed and self.path.exists() and read_text(self.path).strip() not in ("", ",".join(HEADER)):
            raise CoparseError(f"{self.path}: has a header of its own but no points. Give a new file.")

    def append(self, points: Iterable[tuple[Point, str]]) -> None:
        """Add points with their labels' text, in the table's own columns. They are on the disk when this returns."""
        self.check_appendable()
        points, layout, text = list(points), self._layout, io.StringIO()
        writer = csv.writer(text, delimiter=layout.delimiter if layout else ",")
        before = read_text(self.path) if self.path.exists() else ""
        if before and not before.endswith("\n"):
            writer.writerow([])
        if not before:
            writer.writerow(HEADER)
        for point, label in points:
            frame = self.run.masks[point.video].frames[point.frame].name
            cells = [inert(cell) for cell in (self._file_name(point.video), frame, point.x, point.y, label)]
            if layout:
                columns = zip((VIDEO, ["frame"], self._place[:1], self._place[1:], LABEL), cells, strict=True)
                placed = {at: cell for names, cell in columns for at in layout.positions(*names)}
                cells = [placed.get(at, "") for at in range(len(layout.header))]
            writer.writerow(cells)
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with self.path.open("a", encoding="utf-8", errors="replace", newline="") as file:
            file.write(text.getvalue())
            file.flush()
            os.fsync(file.fileno())
        self.listed.update(point for point, _ in points)
        self.answers |= {point: self.label_id(label, self.path) for point, label in points if label}

    def _file_name(self, video: str) -> str:
        """With its extension, or a spreadsheet would turn 001 into 1."""
        named = video + self._source(video).suffix
        return named if self._names.find(named, self.path) == video else video

    def _source(self, video: str) -> Path:
        return Path(self.run.records[video].source["source"] or "")

    def _point(self, row: Row) -> Point:
        text = uninert(next(filter(None, map(row.get, VIDEO)), ""))
        if row.overflows():
            raise CoparseError(f"{row.where}: has more cells than the header. Put quotes round any with a comma.")
        if not text and len(self.run.records) > 1:
            raise CoparseError(f'{row.where}: names no video. Give it on every row, under "video".')
        video = self._names.find(text, row.where) if text else self.run.videos[0]
        if video is None or video in self.run.failed:
            advice = self._names.nearest(text) if video is None else ""
            raise CoparseError(f'{row.where}: the run has no masks for "{text}".{advice or " Remove the row."}')
        (x, y), (height, width) = (int(self._number(row, column)) for column in self._place), self.survey.size(video)
        if x > width or y > height:
            raise CoparseError(f'{row.where}: ({x}, {y}) is outside "{video}", which is {width}x{height}. Correct it.')
        return Point(video, self._frame(video, row), min(x, width - 1), min(y, height - 1))  # some tools count from 1

    def _number(self, row: Row, column: str) -> float:
        text = row.get(column)
        if not re.fullmatch(r"[0-9]{1,9}([.,][0-9]*)?", text) or re.fullmatch(r"[1-9][.,][0-9]{3}", text):
            raise CoparseError(f'{row.where}: {column} is "{text}". Give pixels from the top left, as 1250 or 12.5.')
        return float(text.replace(",", "."))

    def _frame(self, video: str, row: Row) -> int:
        text, positions = uninert(row.get("frame")), self._positions(video)
        if self.run.records[video].frames == 1 and (not text or is_image(self._source(video))):
            return 0
        number = re.fullmatch(r"([0-9]{1,18})([.,]0+)?", text)
        for key in (fold(text), fold(PurePath(text).stem) if not number else None, number and int(number[1])):
            if len(found := positions.get(key, [])) == 1:
                return found[0]
        raise CoparseError(
            f'{row.where}: "{video}" has no mask for frame "{text}". Under "frame", name one of those in '
            f'masks/, such as "{self.run.masks[video].names[0]}".'
        )

    def _index_frames(self, video: str) -> dict[object, list[int]]:
        """By name, and by the number in the name, which is what a spreadsheet leaves of 000012."""
        positions: dict[object, list[int]] = defaultdict(list)
        for position, name in enumerate(self.run.masks[video].names):
            for key in {fold(name), frame_number(name)} - {None}:
                positions[key].append(position)
        return positions


def _read(path: Path) -> tuple[tuple[str, str], list[Row]]:
    """The table's headings for x and y, and its rows."""
    for place, label in product(PLACES, LABEL):
        with suppress(NoHeaderError):
            return place, read_table(path, (*place, label), "")
    raise CoparseError(f"{path}: is not a table of points. It needs the headings {', '.join(HEADER)}.")
