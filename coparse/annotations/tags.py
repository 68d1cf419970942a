"""Tag tables: which tags each video has, as the user wrote them."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from coparse.annotations.legend import fold, tidy
from coparse.annotations.one_hot import flagged, label_columns, numbered_flags
from coparse.annotations.table import NoHeaderError, Row, read_table
from coparse.annotations.tag_lists import CHOICES, EMPTY, UNKNOWN, checked_split
from coparse.errors import CoparseError
from coparse.system.progress import console
from coparse.system.text import read_json, read_text


@dataclass(frozen=True)
class Entry:
    """Some tags for one video, which may have several entries. where is the place in the user's file."""

    where: str
    video: str
    tags: tuple[str, ...]


def read_tags(path: Path, video_column: str = "video", tags_column: str = "tags") -> list[Entry]:
    """Read a table (CSV, TSV, xlsx), or YAML or JSON with a mapping from video to tags or a list of rows.

    A table has a column of tags, or a column for each label.
    """
    if path.suffix.lower() in (".json", ".yaml", ".yml"):
        return [entry(str(path), *pair) for pair in _pairs(path, video_column, tags_column)]
    remedy = "Add that header, or name your columns with video_column= and tags_column=."
    try:
        rows = read_table(path, (video_column, tags_column), remedy)
        columns = numbered_flags(rows, tags_column)
    except NoHeaderError:
        if tags_column != "tags":
            raise
        rows = []
        with suppress(NoHeaderError):
            rows = read_table(path, (video_column,), remedy, least=2)
        if not (columns := label_columns(rows, video_column)):
            raise
    if columns:
        return [entry(row.where, row.get(video_column), flagged(row, columns)) for row in rows]
    entries = []
    for row in rows:
        if row.overflows(tags_column):
            raise CoparseError(f'{row.where}: has more cells than the header. Put quotes round the tags: "sky, water".')
        row.refuse_spill(tags_column)
        entries.append(entry(row.where, row.get(video_column), row.all(tags_column) or ""))
    _note_spill(rows, entries, video_column, tags_column)
    return entries


def _note_spill(rows: Sequence[Row], entries: Sequence[Entry], video_column: str, tags_column: str) -> None:
    """Point out a cell beside the tags that is another row's tag, or could be one in a table with no list at all."""
    known = {fold(tag) for each in entries for tag in each.tags}
    no_list = all(len(each.tags) == 1 for each in entries)
    for row, each in zip(rows, entries, strict=True):
        if (at := row.beside(tags_column)) and at not in row.positions(video_column):
            text = fold(row.cell(at))
            is_word = re.fullmatch(r"[^\W\d_]+( [^\W\d_]+)?", text)
            if text not in map(fold, each.tags) and (text in known or (no_list and is_word)):
                console.print(f"{row.spill(at)} As it stands, it is not a tag.")
                return


def entry(where: str, video: object, value: Any) -> Entry:
    """Make an entry from a cell's text or from a list of such. An empty list says that the video shows no label."""
    name = tidy(str(video))
    if not name:
        raise CoparseError(f"{where}: has tags but no video. Name the video on every row.")
    if isinstance(value, _Pairs) and [key for key, _ in value] == [CHOICES]:
        value = value[0][1]
    listed = isinstance(value, Iterable) and not isinstance(value, str)
    items = list(value) if listed else [value]
    if isinstance(value, Mapping) or any(isinstance(item, Iterable) and not isinstance(item, str) for item in items):
        raise CoparseError(f'{where}: the tags of "{name}" are nested. Give a flat list, such as [sky, water].')
    cells = [str(item) for item in items if item is not None] if items else [EMPTY]
    tags = tuple(tag for cell in cells for tag in checked_split(cell, where))
    if not tags:
        raise CoparseError(
            f'{where}: "{name}" has no tags. Write them, or "{EMPTY}" if it shows none, or "{UNKNOWN}" if not known.'
        )
    return Entry(where, name, tags)


class _Pairs(list[tuple[str, Any]]):
    """A mapping's items. A dict would drop all but the last entry of a video that is listed twice."""


def _pairs(path: Path, video_column: str, tags_column: str) -> Iterator[tuple[object, Any]]:
    """Every value is read as text, so that no, on and 007 stay as they were typed."""
    if path.suffix.lower() == ".json":
        document = read_json(path, object_pairs_hook=_Pairs, parse_int=str, parse_float=str)
    else:
        document = _read_yaml(path)
    if isinstance(document, _Pairs):
        yield from document
        return
    for item in document if isinstance(document, list) else [None]:
        row = {fold(key): value for key, value in item} if isinstance(item, _Pairs) else {}
        if fold(video_column) not in row:
            raise CoparseError(f'{path}: must map each video to its tags, as in {{"clip.mp4": ["sky", "water"]}}.')
        yield row[fold(video_column)] or "", row.get(fold(tags_column))


def _read_yaml(path: Path) -> Any:
    import yaml

    def plain(node: yaml.Node | None, depth: int = 0) -> Any:
        if isinstance(node, yaml.MappingNode) and depth < 4:
            return _Pairs((str(key.value), plain(value, depth + 1)) for key, value in node.value)
        if isinstance(node, yaml.SequenceNode) and depth < 4:
            return [plain(item, depth + 1) for item in node.value]
        return node.value if isinstance(node, yaml.ScalarNode) and (node.style or node.value != "~") else None

    try:
        return plain(yaml.compose(read_text(path), yaml.BaseLoader))
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        where, problem = f"{path}, line {mark.line + 1}" if mark else path, getattr(error, "problem", "a stray byte")
        raise CoparseError(f"{where}: is not valid YAML ({problem}). Indent with spaces; quote odd tags.") from error
