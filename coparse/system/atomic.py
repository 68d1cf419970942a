"""Write a file so that it is either whole or absent."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

PARTIAL = ".partial-"


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a hidden sibling of path with the same suffix, and move it onto path if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f"{PARTIAL}{uuid.uuid4().hex}{path.suffix}")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def merge(source: Path, target: Path) -> None:
    """Move what source holds into the folder target. No folder is renamed onto another, which Windows refuses."""
    for path in list(source.iterdir()):
        if (target / path.name).is_dir():
            merge(path, target / path.name)
        else:
            path.replace(target / path.name)
