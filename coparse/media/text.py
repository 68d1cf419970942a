"""Users' text files, read with errors that name them."""

import json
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


def read_bytes(path: Path, megabytes: int = MAX_MEGABYTES) -> bytes:
    try:
        if path.stat().st_size > megabytes << 20:
            raise CoparseError(f"{path}: is over the limit of {megabytes} MB. Check that it is the right file.")
        return path.read_bytes()
    except OSError as error:
        raise CoparseError(f"{path}: cannot be read ({error.strerror}). Check the path.") from error


def read_text(path: Path, megabytes: int = MAX_MEGABYTES) -> str:
    return decode_text(read_bytes(path, megabytes), path)


def decode_text(content: bytes, source: object) -> str:
    """UTF-8 text, whose lines all end in a line feed."""
    try:
        return content.decode("utf-8-sig").replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise CoparseError(f'{source}, line {line}: is not UTF-8. Save it as UTF-8 (Excel: "CSV UTF-8").') from error


def read_json(path: Path, megabytes: int = MAX_MEGABYTES, **options: Any) -> Any:
    try:
        return json.loads(read_text(path, megabytes), **options)
    except json.JSONDecodeError as error:
        raise CoparseError(f"{path}, line {error.lineno}: is not valid JSON ({error.msg}). Mend it there.") from error
