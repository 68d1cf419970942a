"""Users' text files, read with errors that name them."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from coparse.errors import CoparseError, did_you_mean

MAX_MEGABYTES = 64


def existing(path: str | Path, what: str) -> Path:
    """The path with ~ expanded, or an error that offers the nearest name beside it."""
    path = Path(path).expanduser()
    if not path.exists():
        beside = [other.name for other in path.parent.iterdir()] if path.parent.is_dir() else []
        advice = did_you_mean(path.name, beside) or " Check the path."
        raise CoparseError(f"{path}: no such file or folder for {what}.{advice}")
    return path


@contextmanager
def reading(source: object) -> Iterator[None]:
    """Name the file in any failure to read it within the block."""
    try:
        yield
    except UnicodeDecodeError as error:
        raise CoparseError(f'{source}: is not UTF-8. Save it as UTF-8 (Excel: "CSV UTF-8").') from error
    except OSError as error:
        raise CoparseError(f"{source}: cannot be read ({error.strerror}). Check the path.") from error


def check_length(path: Path, megabytes: int = MAX_MEGABYTES) -> None:
    if path.stat().st_size > megabytes << 20:
        raise CoparseError(f"{path}: is over the limit of {megabytes} MB. Check that it is the right file.")


def read_text(path: Path, megabytes: int = MAX_MEGABYTES) -> str:
    with reading(path):
        check_length(path, megabytes)
        return path.read_text(encoding="utf-8-sig")


def read_json(path: Path, megabytes: int = MAX_MEGABYTES, **options: Any) -> Any:
    try:
        return json.loads(read_text(path, megabytes), **options)
    except json.JSONDecodeError as error:
        raise CoparseError(f"{path}, line {error.lineno}: is not valid JSON ({error.msg}). Mend it there.") from error
