"""A legend that the user gives: a list of names, a table of labels, or the labels.json of a run."""

import re
from collections.abc import Iterable, Sequence, Set
from contextlib import suppress
from pathlib import Path

from PIL import ImageColor

from coparse.annotations.colours import BLACK, WHITE, Colour
from coparse.annotations.legend import MAX_LABELS, UNLABELLED, Label, Legend, fold, means_nothing, tidy
from coparse.annotations.table import NoHeaderError, Row, read_table
from coparse.annotations.tag_lists import checked_split, unescaped
from coparse.errors import CoparseError
from coparse.system.text import read_json

# The headings of each column. Of several in one table, the first counts.
NAMES = ("name", "class name", "label name", "category name", "label", "class", "category")
IDS = ("id", "class id", "label id", "category id", "class index", "label index", "pixel value")
COLOURS = ("colour", "color", "hex", "rgb", "hex colour", "hex color", "colour hex", "color hex", "hex code")
ALIASES = ("aliases", "alias", "synonyms")
CHANNELS = ("red", "green", "blue")

_NUMBER = r"((?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]\d\d?)?)"
_TRIPLE = re.compile(rf"[(\[]? ?{_NUMBER}[ ,;]+{_NUMBER}[ ,;]+{_NUMBER}(?:[ ,;]+(?:1|255)(?:\.0*)?)? ?[)\]]?")
_WHOLE = re.compile(r"([0-9]{1,9})([.,]0+)?")


def read_legend(path: Path) -> Legend:
    """Read a table with the column name, and any of id, colour (or r, g, b), aliases and description."""
    if path.suffix.lower() == ".json":
        try:
            return Legend.from_record(read_json(path))
        except (KeyError, IndexError, TypeError, AttributeError) as error:
            raise CoparseError(f"{path}: is not the labels.json of a run. Give that, or a table.") from error
    rows, name_column = _rows(path)
    id_column, colour_column = (
        next((heading for heading in headings if any(row.all(heading) for row in rows)), None)
        for headings in (IDS, COLOURS)
    )
    colours = [_colour_text(row, colour_column) for row in rows]
    _refuse_unread(rows, name_column, bool(id_column), any(colours))
    triples = [found.groups() for text in colours if (found := _TRIPLE.fullmatch(text))]
    scale = 255 if all(float(value) <= 1 for triple in triples for value in triple) else 1
    labels: dict[int, Label] = {}
    owners: dict[tuple[str, object], str] = {("name", UNLABELLED): UNLABELLED}
    owners |= {("colour", BLACK): UNLABELLED, ("colour", WHITE): "void"}
    for row, colour in zip(rows, colours, strict=True):
        name, text = row.get(name_column), row.get(id_column) if id_column else str(len(labels) + 1)
        if not name:
            raise CoparseError(f"{row.where}: has no name. Name the label, or remove the row.")
        whole = _WHOLE.fullmatch(text)
        at = int(whole[1]) if whole else -1
        if (at in (0, 255) or not id_column) and (means_nothing(name) or fold(name) in ("void", "ignore")):
            continue
        if not 1 <= at <= MAX_LABELS:
            raise CoparseError(
                f'{row.where}: "{name}" has the id "{text}". A mask holds {MAX_LABELS} labels, with ids from 1 to '
                f"{MAX_LABELS}: 0 is unlabelled and 255 is void."
            )
        if row.overflows(*ALIASES, "description"):
            raise CoparseError(f"{row.where}: has more cells than the header. Put quotes round any cell with a comma.")
        row.refuse_spill(*ALIASES)
        row.refuse_spill("description")
        aliases = tuple(unescaped(alias) for cell in row.all(*ALIASES) for alias in checked_split(cell, row.where))
        label = Label(name, _colour(colour, scale, row.where), ", ".join(map(tidy, row.all("description"))), aliases)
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


def listed_legend(names: Iterable[object]) -> Legend:
    """Number the names from 1 in the order given. One that is repeated, or that means "none", gets no id."""
    if isinstance(names, Iterable):
        names = sorted(names, key=str) if isinstance(names, Set) else list(names)
    if not isinstance(names, list) or not all(isinstance(name, str | int) for name in names):
        raise CoparseError("labels= takes a legend file, or a flat list such as [person,horse].")
    kept: dict[str, str] = {}
    for name in (unescaped(tidy(str(name))) for name in names):
        if name and not means_nothing(name):
            kept.setdefault(fold(name), name)
    if not kept:
        raise CoparseError("labels= names no label. List some, as in [person,horse], or leave it out.")
    return Legend({at: Label(name) for at, name in enumerate(kept.values(), start=1)})


def _rows(path: Path) -> tuple[list[Row], str]:
    """The table's rows, and the heading of its names."""
    remedy = "Start it with a header such as id,name,colour,aliases,description."
    try:
        return read_table(path, NAMES[:1], remedy), NAMES[0]
    except NoHeaderError:
        for heading in NAMES[1:]:
            with suppress(NoHeaderError):
                rows = read_table(path, [heading], remedy, least=2)
                if not all(_WHOLE.fullmatch(row.get(heading)) for row in rows):  # those would be ids
                    return rows, heading
        raise


def _refuse_unread(rows: Sequence[Row], name_column: str, has_ids: bool, has_colours: bool) -> None:
    """Refuse to make up ids or colours while a column under some other heading seems to give them."""
    if not rows:
        return
    read = rows[0].positions(name_column, "description", *ALIASES, *CHANNELS, *"rgb")
    for at, heading in enumerate(map(tidy, rows[0].header)):
        cells = [row.cell(at) for row in rows if row.cell(at)]
        if at in read or not cells:
            continue
        numbers = [int(found[1]) for cell in cells if (found := _WHOLE.fullmatch(cell))]
        in_order = numbers == list(range(bool(heading), len(rows) + bool(heading)))  # pandas counts from 0, unheaded
        if not has_ids and len(set(numbers)) == len(cells) and min(numbers) <= MAX_LABELS and not in_order:
            kind = "id"
        elif not has_colours and all(map(_is_colour, cells)):
            kind = "colour"
        else:
            continue
        raise CoparseError(
            f'{rows[0].where}: the column "{heading}" seems to hold {kind}s. If it does, head it "{kind}". '
            f'If not, remove it or add a column "{kind}".'
        )


def _is_colour(cell: str) -> bool:
    with suppress(CoparseError):
        return bool(_TRIPLE.fullmatch(cell)) or (not cell.isdecimal() and _colour(cell, 1, "") is not None)
    return False


def _colour_text(row: Row, column: str | None) -> str:
    channels = (row.get(name, name[0]).replace(",", ".") for name in CHANNELS)
    return (row.get(column) if column else "") or " ".join(filter(None, channels))


def _colour(text: str, scale: int, where: str) -> Colour | None:
    """scale is 255 in a legend whose channels all lie between 0 and 1."""
    if not text:
        return None
    try:
        if triple := _TRIPLE.fullmatch(text):
            values = [float(value) * scale for value in triple.groups()]
            if scale == 1 and not all(value.is_integer() for value in values):
                raise ValueError(text)
            red, green, blue = map(round, values)
        else:
            red, green, blue = ImageColor.getrgb(re.sub(r"^(?:0x)?(?=[0-9a-fA-F]{6}$)", "#", text))[:3]
        bytes((red, green, blue))  # raises for a value over 255
    except ValueError as error:
        raise CoparseError(f'{where}: "{text}" is not a colour. Write #1e90ff, "30 144 255" or blue.') from error
    return red, green, blue
