"""Tag tables: which tags each video has, as the user wrote them."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from coparse.annotations.legend import fold, tidy
from coparse.annotations.table import read_table
from coparse.errors import CoparseError
from coparse.system.text import read_json, read_text

EMPTY, UNKNOWN = "-", "?"  # in place of tags: the video shows no label; it is not known what it shows
QUOTES = "\"'\u2018\u2019\u201c\u201d "


@dataclass(frozen=True)
class Entry:
    """Some tags for one video, which may have several entries. where is the place in the user's file."""

    where: str
    video: str
    tags: tuple[str, ...]


def read_tags(path: Path, video_column: str = "video", tags_column: str = "tags") -> list[Entry]:
    """Read a table (CSV, TSV, xlsx), or YAML or JSON with a mapping from video to tags or a list of rows."""
    if path.suffix.lower() in (".json", ".yaml", ".yml"):
        return [entry(str(path), *pair) for pair in _pairs(path, video_column, tags_column)]
    remedy = "Add that header, or name your columns with video_column= and tags_column=."
    entries = []
    for row in read_table(path, (video_column, tags_column), remedy):
        if row.overflows(tags_column):
            raise CoparseError(f'{row.where}: has more cells than the header. Put quotes round the tags: "sky, water".')
        entries.append(entry(row.where, row.get(video_column), row.all(tags_column) or ""))
    return entries


def entry(where: str, video: object, value: Any) -> Entry:
    """Make an entry from a cell's text or from a list of such. An empty list says that the video shows no label."""
    name = tidy(str(video))
    if not name:
        raise CoparseError(f"{where}: has tags but no video. Name the video on every row.")
    listed = isinstance(value, Iterable) and not isinstance(value, str)
    items = list(value) if listed else [value]
    if isinstance(value, Mapping) or any(isinstance(item, Iterable) and not isinstance(item, str) for item in items):
        raise CoparseError(f'{where}: the tags of "{name}" are nested. Give a flat list, such as [sky, water].')
    tags = tuple(tag for item in items if item is not None for tag in split(str(item))) if items else (EMPTY,)
    if not tags:
        raise CoparseError(
            f'{where}: "{name}" has no tags. Write them, or "{EMPTY}" if it shows none, or "{UNKNOWN}" if not known.'
        )
    return Entry(where, name, tags)


def split(cell: str) -> list[str]:
    """The tags in a cell, between commas, semicolons, bars or lines. pandas writes a list as ['sky', 'water']."""
    cell = cell.strip()
    if cell in ("[]", "\u2013", "\u2014"):  # editors turn a lone hyphen into a dash
        return [EMPTY]
    parts = re.split(r"[,;|\t\n\uff0c\u3001]", cell[1:-1] if re.fullmatch(r"\[[^][]*]", cell) else cell)
    return [tag for part in parts if (tag := tidy(part).strip(QUOTES))]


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
        return node.value if isinstance(node, yaml.ScalarNode) else None

    try:
        return plain(yaml.compose(read_text(path), yaml.BaseLoader))
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        where, problem = f"{path}, line {mark.line + 1}" if mark else path, getattr(error, "problem", "a stray byte")
        raise CoparseError(f"{where}: is not valid YAML ({problem}). Indent with spaces; quote odd tags.") from error
