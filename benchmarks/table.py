"""Markdown tables, printed a row at a time. With --write, figures also replace their cells in the docs."""

import argparse
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from coparse.system.progress import console

DOCS = Path(__file__).parents[1] / "docs"


def parser_for(description: str | None) -> argparse.ArgumentParser:
    console.quiet = True
    parser = argparse.ArgumentParser(description=description, allow_abbrev=False)
    parser.add_argument("--write", action="store_true", help="put the figures into the docs' tables")
    parser.add_argument("--cache", help="the cache's folder, for runs that are not timed from an empty one")
    return parser


def print_head(words: Sequence[str], figures: Sequence[str]) -> None:
    """Columns of words, and then columns of figures, which align right."""
    print_row(*words, *figures)
    print_row(*["---"] * len(words), *["--:"] * len(figures))


def print_row(*cells: str) -> None:
    print(_line(cells), flush=True)


def show(title: str, figures: Mapping[str, Any], *names: str) -> None:
    print_row(title, *(f"{name} {_text(figures[name])}" for name in names or figures))


def publish(row: str, figures: Mapping[str, Any]) -> None:
    """Show a row's figures, by column. The docs' table is known by those columns, and the row by its first cell."""
    show(row, figures)
    for page in DOCS.glob("*.md") if "--write" in sys.argv else ():
        lines, head = page.read_text(encoding="utf-8").split("\n"), []
        for at, line in enumerate(lines):
            cells = [cell.strip() for cell in line.split("|")[1:-1]]
            head = cells and (head or cells)
            if cells[:1] == [row] and figures.keys() <= set(head):
                pairs = zip(head, cells, strict=True)
                lines[at] = _line([_text(figures[name]) if name in figures else cell for name, cell in pairs])
                page.write_text("\n".join(lines), encoding="utf-8")


def _line(cells: Sequence[str]) -> str:
    return f"| {' | '.join(cells)} |"


def _text(value: Any) -> str:
    if isinstance(value, str | int):
        return str(value)
    if isinstance(value, Mapping | list | tuple):
        return ", ".join(map(_text, value.values() if isinstance(value, Mapping) else value))
    return f"{value:.{2 if abs(value) < 10 else 1 if abs(value) <= 100 else 0}f}"
