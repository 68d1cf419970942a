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


class NoHeaderError(CoparseError):
    """No row has the headings that were asked for."""


@dataclass(frozen=True)
class Row:
    """where is the file and the line. cells is keyed by column_key, and has the cells of each column of that name.

    spilt is the last column's key, if the row has cells past that. header and values are the headings and the
    cells in their order, and delimiter is what parted them, or "" in a workbook.
    """

    where: str
    cells: dict[str, list[str]]
    spilt: str | None
    header: Sequence[str]
    keys: Sequence[str]
    values: Sequence[str]
    delimiter: str

    def positions(self, *columns: str) -> list[int]:
        wanted = set(map(column_key, columns))
        return [at for at, key in enumerate(self.keys) if key in wanted]

    def cell(self, position: int) -> str:
        return tidy(self.values[position]) if position < len(self.values) else ""

    def beside(self, *columns: str) -> int | None:
        """The position of the cell that a list under these headings has spilt into, if it should have had quotes."""
        at = max(self.positions(*columns), default=len(self.keys)) + 1
        if self.delimiter in ("", "\t") or at >= len(self.keys) or not (self.keys[at] and self.cell(at)):
            return None
        return at if self.cell(at - 1) and self.delimiter not in self.cell(at - 1) + self.cell(at) else None

    def spill(self, at: int) -> str:
        """The message for a cell that beside gave."""
        return (
            f'{self.where}: "{self.cell(at)}" is under "{tidy(self.header[at])}", but may have spilled from '
            f'"{tidy(self.header[at - 1])}". If so, put quotes round the list: '
            f'"{self.cell(at - 1)}{self.delimiter} {self.cell(at)}".'
        )

    def refuse_spill(self, *columns: str) -> None:
        """In `a.mp4,cow, grass` the space shows that the second comma was typed as part of a list."""
        at = self.beside(*columns)
        if (
            at
            and self.values[at][0] == " "
            and not any(cell[:1] == " " for cell in (self.header[at], *self.values[1:at]))
        ):
            raise CoparseError(f"{self.spill(at)} If not, remove the space before it.")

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
    """One key for "Tags", "tag" and "Tag 2", and one for "Class ID" and "class_id"."""
    stem = re.sub(r"(?<=[^\W\d_])(s|\(s\))?[ _.]?\d*:?$", "", fold(heading))
    return re.sub(r"(?<=\w)[ _-](?=[^\W\d])", "", stem)


def read_table(path: Path, required: Sequence[str], remedy: str, least: int = 1) -> list[Row]:
    """Read the rows below the first row that has the required headings, from an .xlsx sheet or from delimited text.

    Cells that spill past the last heading belong to its column. The header has at least `least` headings.
    """
    workbook = path.suffix.lower() in (".xlsx", ".xlsm")
    if path.suffix.lower() in (".xls", ".ods", ".numbers"):
        raise CoparseError(f"{path}: {path.suffix} files are not read. Save it as .xlsx or as CSV in UTF-8.")
    wanted, found = {column_key(column) for column in required}, {}
    readings = sheets(path) if workbook else splittings(path)
    faults = []
    for place, rows in readings.items():
        try:
            for number, cells in islice(rows(), HEADER_WITHIN):
                if wanted <= set(map(column_key, cells)) and sum(bool(cell.strip()) for cell in cells) >= least:
                    found[place] = number, cells
                    break
        except CoparseError as fault:  # under the wrong delimiter, sound quotes may seem to be open
            faults.append(fault)
    if faults and not found:
        raise faults[0]
    if not found:
        raise NoHeaderError(f"{path}: no row has the heading{'s' * (len(required) > 1)} {_quoted(required)}. {remedy}")
    if workbook and len(found) > 1:
        raise CoparseError(f"{path}: the sheets {_quoted(list(found))} each hold such a table. Keep one.")
    place = max(found, key=lambda place: len(found[place][1]))  # the delimiter that gives the header most columns
    first, header = found[place]
    keys, folded = _keys(header, required), list(map(fold, header))
    return [
        _row(f"{path}, {'row' if workbook else 'line'} {number}", header, keys, cells, "" if workbook else place)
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


def _row(where: str, header: list[str], keys: list[str], cells: list[str], delimiter: str) -> Row:
    """A cell with no heading goes with the heading on its left."""
    columns: dict[str, list[str]] = {}
    key, spilt = "", None  # pandas leaves its first column without a heading
    for position, cell in enumerate(cells):
        if position < len(keys) and keys[position]:
            key = keys[position]
        if cell.strip():
            columns.setdefault(key, []).append(cell)
            spilt = None if any(keys[position:]) else key
    return Row(where, columns, spilt, header, keys, cells, delimiter)


def _quoted(names: Sequence[str]) -> str:
    return " and ".join(f'"{name}"' for name in names)
