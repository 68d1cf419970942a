"""Tables as spreadsheets save them and as people type them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from coparse.annotations.cells import sheets, splittings
from coparse.annotations.legend import fold, tidy
from coparse.errors import CoparseError

HEADER_WITHIN = 100  # rows


@dataclass(frozen=True)
class Row:
    """where is the file and the line. cells is keyed by column_key, and has the cells of each column of that name.

    spilt is the last column's key, if the row has cells past that.
    """

    where: str
    cells: dict[str, list[str]]
    spilt: str | None

    def overflows(self, *columns: str) -> bool:
        """Whether cells spill past the last heading, unless that is one of these."""
        return self.spilt not in (None, *map(column_key, columns))

    def get(self, *columns: str) -> str:
        """The one value under these headings, or "" if there is none."""
        values = {tidy(cell) for cell in self.all(*columns)}
        if len(values) > 1:
            found = " and ".join(f'"{value}"' for value in sorted(values))
            raise CoparseError(f'{self.where}: has {found} under "{columns[0]}". Keep one, and quote any with a comma.')
        return values.pop() if values else ""

    def all(self, *columns: str) -> list[str]:
        return [cell for column in columns for cell in self.cells.get(column_key(column), ())]


def column_key(heading: str) -> str:
    """One key for "Tags", "tag" and "Tag 2"."""
    return re.sub(r"(?<=[^\W\d_])(s|\(s\))?[ _.]?\d*:?$", "", fold(heading))


def read_table(path: Path, required: Sequence[str], remedy: str) -> list[Row]:
    """Read the rows below the first row that has the required headings, from an .xlsx sheet or from delimited text.

    Cells that spill past the last heading belong to its column.
    """
    workbook = path.suffix.lower() in (".xlsx", ".xlsm")
    if path.suffix.lower() in (".xls", ".ods", ".numbers"):
        raise CoparseError(f"{path}: {path.suffix} files are not read. Save it as .xlsx or as CSV in UTF-8.")
    wanted, found = {column_key(column) for column in required}, {}
    readings = sheets(path) if workbook else splittings(path)
    for place, rows in readings.items():
        for number, cells in islice(rows(), HEADER_WITHIN):
            if wanted <= set(map(column_key, cells)):
                found[place] = number, cells
                break
    if not found:
        raise CoparseError(f"{path}: no row has the heading{'s' * (len(required) > 1)} {_quoted(required)}. {remedy}")
    if workbook and len(found) > 1:
        raise CoparseError(f"{path}: the sheets {_quoted(list(found))} each hold such a table. Keep one.")
    place = max(found, key=lambda place: len(found[place][1]))  # the delimiter that gives the header most columns
    first, header = found[place]
    keys, folded = _keys(header, required), list(map(fold, header))
    return [
        _row(f"{path}, {'row' if workbook else 'line'} {number}", keys, cells)
        for number, cells in readings[place]()
        if number > first and any(map(str.strip, cells)) and list(map(fold, cells)) != folded  # joined files repeat it
    ]


def _keys(header: list[str], required: Sequence[str]) -> list[str]:
    """Each heading's key. If "tags2" was asked for by its number, "tags1" does not join it."""
    numbered = {column_key(column): fold(column) for column in required if column[-1:].isdigit()}
    keys = list(map(column_key, header))
    return [
        "other" if key in numbered and fold(heading) != numbered[key] else key
        for key, heading in zip(keys, header, strict=True)
    ]


def _row(where: str, keys: list[str], cells: list[str]) -> Row:
    """A cell with no heading goes with the heading on its left."""
    columns: dict[str, list[str]] = {}
    key, spilt = "index", None  # pandas leaves its first column without a heading
    for position, cell in enumerate(cells):
        if position < len(keys) and keys[position]:
            key = keys[position]
        if cell.strip():
            columns.setdefault(key, []).append(cell)
            spilt = None if any(keys[position:]) else key
    return Row(where, columns, spilt)


def _quoted(names: Sequence[str]) -> str:
    return " and ".join(f'"{name}"' for name in names)
