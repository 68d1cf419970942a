"""A legend that the user keeps: a table of labels, or the labels.json of a run."""

import re
from pathlib import Path

from PIL import ImageColor

from coparse.annotations.colours import BLACK, WHITE, Colour
from coparse.annotations.legend import MAX_LABELS, UNLABELLED, Label, Legend, fold, means_nothing, tidy
from coparse.annotations.table import Row, read_table
from coparse.annotations.tags import split
from coparse.errors import CoparseError
from coparse.system.text import read_json


def read_legend(path: Path) -> Legend:
    """Read a table with the column name, and any of id, colour (or r, g, b), aliases and description."""
    if path.suffix.lower() == ".json":
        try:
            return Legend.from_record(read_json(path))
        except (KeyError, IndexError, TypeError, AttributeError) as error:
            raise CoparseError(f"{path}: is not the labels.json of a run. Give that, or a table.") from error
    rows = read_table(path, ["name"], "Start it with a header such as id,name,colour,aliases,description.")
    numbered = any(row.get("id") for row in rows)
    labels: dict[int, Label] = {}
    owners: dict[tuple[str, object], str] = {("name", UNLABELLED): UNLABELLED}
    owners |= {("colour", BLACK): UNLABELLED, ("colour", WHITE): "void"}
    for row in rows:
        name, text = row.get("name"), row.get("id") if numbered else str(len(labels) + 1)
        if not name:
            raise CoparseError(f"{row.where}: has no name. Name the label, or remove the row.")
        whole = re.fullmatch(r"([0-9]{1,9})([.,]0+)?", text)
        at = int(whole[1]) if whole else -1
        if (at in (0, 255) or not numbered) and (means_nothing(name) or fold(name) in ("void", "ignore")):
            continue
        if not 1 <= at <= MAX_LABELS:
            raise CoparseError(
                f'{row.where}: "{name}" has the id "{text}". A mask holds {MAX_LABELS} labels, with ids from 1 to '
                f"{MAX_LABELS}: 0 is unlabelled and 255 is void."
            )
        if row.overflows("aliases", "alias", "description"):
            raise CoparseError(f"{row.where}: has more cells than the header. Put quotes round any cell with a comma.")
        aliases = tuple(alias for cell in row.all("aliases", "alias") for alias in split(cell))
        label = Label(name, _colour(row), ", ".join(map(tidy, row.all("description"))), aliases)
        claims = {("id", at), *(("name", fold(spelling)) for spelling in (name, *aliases))}
        for kind, value in sorted(claims | ({("colour", label.colour)} if label.colour else set())):
            if (kind, value) in owners:
                raise CoparseError(
                    f'{row.where}: the {kind} {value} already belongs to "{owners[kind, value]}". Change it.'
                )
            owners[kind, value] = name
        labels[at] = label
    if not labels:
        raise CoparseError(f"{path}: has no labels below its header. Add a row for each.")
    return Legend(labels)


def _colour(row: Row) -> Colour | None:
    channels = (row.get(name, name[0]) for name in ("red", "green", "blue"))
    text = row.get("colour", "color") or " ".join(filter(None, channels))
    if not text:
        return None
    numbers = re.fullmatch(r"[(\[]? ?(\d+)(?:\.0+)?[ ,;]+(\d+)(?:\.0+)?[ ,;]+(\d+)(?:\.0+)? ?[)\]]?", text)
    try:
        spelling = f"#{text}" if re.fullmatch(r"[0-9a-fA-F]{6}", text) else text
        red, green, blue = map(int, numbers.groups() if numbers else ImageColor.getrgb(spelling)[:3])
        bytes((red, green, blue))  # raises for a value over 255
    except ValueError as error:
        raise CoparseError(f'{row.where}: "{text}" is not a colour. Write #1e90ff, "30 144 255" or blue.') from error
    return red, green, blue
