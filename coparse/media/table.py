"""Tables as spreadsheets save them and as people type them."""

import csv
import io
import re
import zipfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path

from coparse.errors import CoparseError
from coparse.media.legend import fold, tidy
from coparse.media.text import read_bytes, read_text

HEADER_WITHIN = 100  # rows

Rows = Iterator[tuple[int, list[str]]]  # each row's number, with its cells


@dataclass(frozen=True)
class Row:
    """where is the file and the line. cells is keyed by column_key, and has the cells of each column of that name."""

    where: str
    cells: dict[str, list[str]]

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
    readings = _sheets(path) if workbook else _splittings(path)
    for place, rows in readings.items():
        for number, cells in islice(rows(), HEADER_WITHIN):
            if wanted <= set(map(column_key, cells)):
                found[place] = number, cells
                break
    if not found:
        raise CoparseError(f"{path}: no row has the heading{'s' * (len(required) > 1)} {_quoted(required)}. {remedy}")
    if workbook and len(found) > 1:
        raise CoparseError(f"{path}: the sheets {_quoted(list(found))} each hold such a table. Keep one.")
    place = max(found, key=lambda place: len(found[place][1]))
    first, header = found[place]
    # Two headings that share a key stay apart if one of them was asked for in full, as "tags2" beside "tags1".
    exact = {column_key(column): fold(column) for column in required if column[-1:].isdigit()}
    keys = [key if exact.get(key := column_key(cell), fold(cell)) == fold(cell) else "other" for cell in header]
    return [
        _row(f"{path}, {'row' if workbook else 'line'} {number}", keys, cells)
        for number, cells in readings[place]()
        if number > first and any(map(str.strip, cells)) and list(map(fold, cells)) != list(map(fold, header))
    ]


def _row(where: str, keys: list[str], cells: list[str]) -> Row:
    """A cell with no heading goes with the heading on its left. Those past the last heading are also under ""."""
    row: dict[str, list[str]] = {}
    key = "index"
    for position, cell in enumerate(cells):
        key = keys[position] or key if position < len(keys) else key
        if cell.strip():
            row.setdefault(key, []).append(cell)
            if not any(keys[position:]):
                row.setdefault("", []).append(key)
    return Row(where, row)


def _splittings(path: Path) -> dict[str, Callable[[], Rows]]:
    """The text's rows under each delimiter. The right one is that which finds the header."""
    text = re.sub(r'"[ \xa0]+(?=[,;\t\n]|$)', '"', read_text(path))

    def rows(delimiter: str) -> Rows:
        reader, line = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True), 1
        try:
            for cells in reader:
                if reader.line_num > line and any(delimiter in cell.partition("\n")[2] for cell in cells):
                    _check_quotes(path, text, line, reader.line_num, delimiter)
                yield line, cells
                line = reader.line_num + 1
        except csv.Error as error:
            raise CoparseError(f"{path}, line {line}: {error}. Check that its quotes are closed.") from error

    return {delimiter: partial(rows, delimiter) for delimiter in ",;\t|"}


def _check_quotes(path: Path, text: str, first: int, last: int, delimiter: str) -> None:
    """A quote that is never closed takes in the rows below it."""
    try:
        list(
            csv.reader(text.splitlines(True)[first - 1 : last], delimiter=delimiter, skipinitialspace=True, strict=True)
        )
    except csv.Error as error:
        raise CoparseError(f'{path}, line {first}: a quote (") is opened and not closed. Close it.') from error


def _sheets(path: Path) -> dict[str, Callable[[], Rows]]:
    import openpyxl

    try:
        book = openpyxl.load_workbook(io.BytesIO(read_bytes(path)), read_only=True, data_only=True)
    except (zipfile.BadZipFile, KeyError, OSError, SyntaxError) as error:
        raise CoparseError(f"{path}: is not a whole .xlsx workbook. Save it again, with no password.") from error

    def rows(name: str) -> Rows:
        book[name].reset_dimensions()  # some programs record too few rows
        for number, cells in enumerate(book[name].iter_rows(), start=1):
            yield number, [_shown(cell.value, cell.number_format) for cell in cells]

    return {sheet.title: partial(rows, sheet.title) for sheet in book.worksheets if sheet.sheet_state == "visible"}


def _shown(value: object, number_format: str | None) -> str:
    """A cell as its sheet shows it: 7 in the format 000 is "007"."""
    if type(value) in (int, float) and value == int(value):  # type: ignore[call-overload]
        digits = len(number_format) if number_format and set(number_format) == {"0"} else 0
        return f"{value:0{digits}.0f}"
    return "" if value is None else str(value).removesuffix(" 00:00:00")


def _quoted(names: Sequence[str]) -> str:
    return " and ".join(f'"{name}"' for name in names)
