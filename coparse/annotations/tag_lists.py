"""The tags in one cell, as people type a list and as programs print one."""

import ast
import json
import re
from collections.abc import Iterator
from contextlib import suppress

from coparse.annotations.legend import tidy
from coparse.errors import CoparseError

EMPTY, UNKNOWN = "-", "?"  # in place of tags: the video shows no label; it is not known what it shows
CHOICES = "choices"  # Label Studio's key for several answers
QUOTES = "\"'\u2018\u2019\u201c\u201d "
BRACKETS = ("()", "[]", "{}")

_PART = re.compile(r"(?:\([^()\n]*\)|[^,;|\t\n\uff0c\uff1b\uff5c\u3001\u060c\u061b])+")  # also CJK and Arabic marks
_WRAPPED = re.compile(r"\[([^][]*)]|\{([^{}:]*)}|c?\(([^()]*)\)")
_STRING = re.compile(r"""(?<!\w)u?(?:"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*')""")
_SYNTAX = re.compile(r"(?:np\.str_|array|list|frozenset|c)\(|dtype=[^)]*|[][(){},\s]")  # round a printed list's strings


def split(cell: str) -> list[str]:
    """The tags between commas, semicolons, bars or lines, or in a list from Python, NumPy, R, SQL or Label Studio."""
    cell = cell.strip()
    if cell in (*BRACKETS, "set()", "\u2013", "\u2014"):  # editors turn a lone hyphen into a dash
        return [EMPTY]
    if (items := _printed(cell)) is None:
        wrapped = _WRAPPED.fullmatch(cell)
        items = [wrapped[wrapped.lastindex or 0] if wrapped else cell]
    return [tag for item in items for part in _PART.findall(item) if (tag := _unquoted(tidy(part)))]


def checked_split(cell: str, where: str) -> list[str]:
    """As split, but refuse what is left of a list that is broken, or of another kind."""
    tags = split(cell)
    for tag in tags:
        if any(tag.count(pair[0]) != tag.count(pair[1]) for pair in BRACKETS) or re.search(r"""[{\[]["']""", tag):
            raise CoparseError(f"{where}: {tag} has a stray bracket or quote. Write a plain list: sky, water.")
    return tags


def _printed(cell: str) -> list[str] | None:
    """The items of a list that a program printed, or None for any other text."""
    with suppress(ValueError, SyntaxError, RecursionError):
        if cell.startswith("{") and f'"{CHOICES}"' in cell:
            chosen = json.loads(cell).get(CHOICES)
            if isinstance(chosen, list) and all(isinstance(item, str) for item in chosen):
                return chosen or [EMPTY]
        elif not _SYNTAX.sub("", _STRING.sub("", cell)):
            return list(_strings(re.sub(r"dtype='[^']*'", "", cell))) or None
    return None


def _strings(cell: str) -> Iterator[str]:
    for literal in _STRING.findall(cell):
        text = ast.literal_eval(literal)
        yield text.encode("utf-16", "surrogatepass").decode("utf-16")  # JSON escapes a rare character as two


def _unquoted(tag: str) -> str:
    """Without the quotes round it. Those round a part of it stay, as in: cow "Bella"."""
    bare = tag.strip(QUOTES)
    marks = [sum(map(text.count, '"\u201c\u201d')) % 2 for text in (tag, bare)]
    return tag if marks == [0, 1] else bare
