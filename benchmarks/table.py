"""Markdown tables, printed a row at a time."""

from collections.abc import Mapping, Sequence
from typing import Any


def print_head(words: Sequence[str], figures: Sequence[str]) -> None:
    """Columns of words, and then columns of figures, which align right."""
    print_row(*words, *figures)
    print_row(*["---"] * len(words), *["--:"] * len(figures))


def print_row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def show(title: str, figures: Mapping[str, Any], *names: str) -> None:
    def text(value: Any) -> str:
        value = list(value.values()) if isinstance(value, Mapping) else value
        return " ".join(map(text, value)) if isinstance(value, list) else f"{round(value, 2):g}"

    print(f"| {title} | {' | '.join(f'{name} {text(figures[name])}' for name in names or figures)} |", flush=True)
