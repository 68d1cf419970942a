"""Checks of a user's options and of stored formats, with the same wording in every command."""

import math
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from coparse.errors import CoparseError, did_you_mean


def check_names(names: Iterable[Any], known: Iterable[Any], prefix: str = "") -> None:
    known = list(known)
    for name in names:
        if name not in known:
            raise CoparseError(f"There is no option {prefix}{name}.{did_you_mean(str(name), known)}")


def check_flag(name: str, value: object) -> None:
    if not isinstance(value, bool):
        raise CoparseError(f"{name}={value} is not true or false.")


def check_choice(name: str, value: object, *choices: str) -> None:
    if value not in choices:
        raise CoparseError(f"{name}={value} is not one of {', '.join(choices)}.{did_you_mean(str(value), choices)}")


def check_range(name: str, value: object, low: float, high: float = math.inf) -> None:
    if not (isinstance(value, int | float) and math.isfinite(value) and low <= value <= high):
        raise CoparseError(f"{name}={value} is not a number from {low}{_up_to(high)}.")


def check_whole(name: str, value: object, low: int, high: float = math.inf) -> None:
    if not (isinstance(value, int) and not isinstance(value, bool) and low <= value <= high):
        raise CoparseError(f"{name}={value} is not a whole number from {low}{_up_to(high)}.")


def check_format(source: object, found: int, newest: int) -> None:
    if found > newest:
        raise CoparseError(f"{source} has format {found}, newer than {newest}. Upgrade coparse.")


def is_run(folder: Path) -> bool:
    """Whether a folder holds a run: finished, under way or stopped."""
    return (folder / "run.json").is_file() or (folder / ".coparse").is_dir()


def _up_to(high: float) -> str:
    return "" if high == math.inf else f" to {high}"
