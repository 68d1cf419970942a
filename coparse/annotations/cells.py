"""The cells of a delimited text file or of a workbook, before it is known where the table is."""

import csv
import io
import re
import zipfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from coparse.errors import CoparseError
from coparse.system.text import check_length, read_text, reading

DELIMITERS = ",;\t|"

Rows = Iterator[tuple[int, list[str]]]  # each row's number, with its cells


def splittings(path: Path) -> dict[str, Callable[[], Rows]]:
    """For each delimiter, a function that reads the text's rows as split by it."""
    text = re.sub(r'"[ \xa0]+(?=[,;\t\n]|$)', '"', read_text(path))  # spaces after a closing quote are not content
    lines = io.StringIO(text).readlines()
    return {delimiter: partial(_split, path, lines, delimiter) for delimiter in DELIMITERS}


def _split(path: Path, lines: list[str], delimiter: str) -> Rows:
    parse = partial(csv.reader, delimiter=delimiter, skipinitialspace=True)
    reader, start = parse(lines), 0
    try:
        for cells in reader:
            # A quote that is never closed takes in the rows below it, which only a strict reading notices.
            if any(delimiter in cell.partition("\n")[2] for cell in cells):
                list(parse(lines[start : reader.line_num], strict=True))
            yield start + 1, _as_typed(cells, lines[start : reader.line_num], delimiter)
            start = reader.line_num
    except csv.Error as error:
        raise CoparseError(f'{path}, line {start + 1}: a quote (") is not closed ({error}). Close it.') from error


def _as_typed(cells: list[str], lines: list[str], delimiter: str) -> list[str]:
    """The cells, with the spaces that were typed before any that is not in quotes."""
    typed = next(csv.reader(lines, delimiter=delimiter), [])
    if len(typed) != len(cells):
        return cells
    return [spaced if spaced.lstrip(" ") == cell else cell for spaced, cell in zip(typed, cells, strict=True)]


def sheets(path: Path) -> dict[str, Callable[[], Rows]]:
    """For each visible sheet, a function that reads its rows."""
    import openpyxl

    with reading(path):
        check_length(path)
        content = io.BytesIO(path.read_bytes())  # a read-only workbook would keep the file open
    try:
        book = openpyxl.load_workbook(content, read_only=True, data_only=True)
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
