"""The tags in one cell, as people type a list and as programs print one."""

import ast
import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

from coparse.annotations.legend import tidy
from coparse.errors import CoparseError

EMPTY, UNKNOWN = "-", "?"  # in place of tags: the video shows no label; it is not known what it shows
CHOICES = "choices"  # Label Studio's key for several answers
QUOTES = "\"'\u2018\u2019\u201c\u201d "
BRACKETS = ("()", "[]", "{}")

SEPARATORS = ",;|\uff0c\uff1b\uff5c\u3001\u060c\u061b"  # also CJK and Arabic marks
DASHES = "\u2013\u2014"  # editors turn a lone hyphen into one
MARKS = (
    SEPARATORS + QUOTES.strip() + "".join(BRACKETS) + DASHES + EMPTY + UNKNOWN + "\\"
)  # plain text after a backslash

_ESCAPED = re.compile(rf"\\([{re.escape(MARKS)}])")
_PART = re.compile(rf"(?:{_ESCAPED.pattern}|\([^()\n]*\)|[^{SEPARATORS}\t\n])+")
_WRAPPED = re.compile(r"\[([^][]*)]|\{([^{}:]*)}|c?\(([^()]*)\)")
_STRING = re.compile(r"""(?<!\w)u?(?:"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*')""")
_SYNTAX = re.compile(r"(?:np\.str_|array|list|frozenset|c)\(|dtype=[^)]*|[][(){},\s]")  # round a printed list's strings


def split(cell: str) -> list[str]:
    """The tags between commas, semicolons, bars or lines, or in a list from Python, NumPy, R, SQL or Label Studio.

    A mark after a backslash is part of its tag. The backslash stays until `unescaped`, so a tag may be split again.
    """
    cell = cell.strip()
    if cell in (*BRACKETS, "set()", *DASHES):
        return [EMPTY]
    if (items := _printed(cell)) is None:
        wrapped = _WRAPPED.fullmatch(cell)
        items = [wrapped[wrapped.lastindex or 0] if wrapped else cell]
    return [tag for item in items for part in _PART.finditer(item) if (tag := _unquoted(tidy(part[0])))]


def unescaped(tag: str) -> str:
    return _ESCAPED.sub(r"\1", tag)


def joined(names: Sequence[str]) -> str:
    """A cell that reads back as these names, even with the apostrophe that a spreadsheet needs before a formula."""
    if not names:
        return EMPTY
    cell = ", ".join(names)
    with suppress(CoparseError):
        plain = not ({EMPTY, UNKNOWN} & set(names) or _ESCAPED.search(cell))
        if plain and checked_split(cell, "") == checked_split(f"'{cell}", "") == list(names):
            return cell
    return ", ".join("".join("\\" * (mark in MARKS) + mark for mark in name) for name in names)


def checked_split(cell: str, where: str) -> list[str]:
    """As split, but refuse what is left of a list that is broken, or of another kind."""
    tags = split(cell)
    for tag in tags:
        bare = _ESCAPED.sub("_", tag)
        if any(bare.count(pair[0]) != bare.count(pair[1]) for pair in BRACKETS) or re.search(r"""[{\[]["']""", bare):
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
    plain = _ESCAPED.sub("__", tag)
    start, stop = len(plain) - len(plain.lstrip(QUOTES)), len(plain.rstrip(QUOTES))
    marks = [sum(map(text.count, '"\u201c\u201d')) % 2 for text in (plain, plain[start:stop])]
    return tag if marks == [0, 1] else tag[start:stop]
