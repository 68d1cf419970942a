"""Tag tables with a column for each label, which says 1 where a video shows it and 0 where it does not."""

import re
from collections.abc import Sequence
from contextlib import suppress

from coparse.annotations.legend import fold, tidy
from coparse.annotations.table import Row, column_key
from coparse.annotations.tag_lists import EMPTY
from coparse.errors import CoparseError

DIGITS = {"1": True, "0": False}
FLAGS = DIGITS | dict.fromkeys(("true", "yes", "y", "x", "\u2713", "\u2714"), True)
FLAGS |= dict.fromkeys(("false", "no", "n", "-"), False)
NOT_LABELS = {"", "#", "id", "index", "unnamed", "date", "split", "path", "url"}
NOT_LABELS |= {"note", "comment", "remark", "description"}
OF_CLASS_IDS = {"label", "clas", "category", "target"}  # as column_key gives them


def numbered_flags(rows: Sequence[Row], tags_column: str) -> list[int]:
    """The positions of the columns tag_1, tag_2, ..., if there are several and every cell of them is 1 or 0."""
    columns = rows[0].positions(tags_column) if rows else []
    flags = all(_flag(row.cell(at)) in DIGITS for row in rows for at in columns)
    return columns if flags and len({fold(rows[0].header[at]) for at in columns}) > 1 else []


def label_columns(rows: Sequence[Row], video_column: str) -> list[int]:
    """The positions of the labels' columns in a table with no tags column. There are none in a table of another kind.

    Notes and measurements are passed over. Any other text may be the tags, under a heading that we were not told.
    """
    columns, faults = [], []
    for at, heading in enumerate(rows[0].header if rows else ()):
        if column_key(heading).rstrip(":") in (*NOT_LABELS, column_key(video_column)):
            continue
        filled = [row for row in rows if row.cell(at)]
        others = [row for row in filled if _flag(row.cell(at)) not in FLAGS]
        if filled and not others:
            columns.append(at)
        elif len(others) < len(filled) or not all(re.fullmatch(r"[\d.,:/ -]+", row.cell(at)) for row in others):
            faults.append(f'{others[0].where}: has "{others[0].cell(at)}" under "{tidy(heading)}"')
    if any(column_key(rows[0].header[at]) in OF_CLASS_IDS for at in columns):
        return []
    if columns and faults:
        raise CoparseError(
            f"{faults[0]}, where a table with a column for each label has 1 or 0. Correct it or remove the column. "
            "If that column holds the tags, name it with tags_column=."
        )
    return columns


def flagged(row: Row, columns: Sequence[int]) -> list[str]:
    """The labels that a row marks, without the "tags_" that pandas puts before each."""
    if any(map(str.strip, row.values[len(row.header) :])):
        raise CoparseError(f"{row.where}: has more cells than the header. Give each column a heading.")
    flags = {at: FLAGS[_flag(row.cell(at))] for at in columns if row.cell(at)}
    names = [re.sub(r"(?i)^tags?_(?=\D)", "", tidy(row.header[at])) for at, shown in flags.items() if shown]
    return names or [EMPTY if flags else ""]


def _flag(cell: str) -> str:
    with suppress(ValueError):
        return f"{float(cell.replace(',', '.')):g}"
    return cell.casefold()
