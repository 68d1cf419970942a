"""The list of the files that coparse wrote in a run folder. It alone says what may be replaced or removed."""

import json
import os
import zlib
from collections.abc import Iterator
from pathlib import Path

from coparse.errors import CoparseError
from coparse.system.atomic import atomic

Stamp = tuple[int, int, int]  # size, time of last change, checksum


def write_ledger(path: Path, root: Path) -> None:
    """List every file under root, one line to a folder, so that no reader has to hold them all."""
    with atomic(path) as partial, partial.open("w") as ledger:
        for folder, _, names in os.walk(root):
            stamps = {name: _stamp(Path(folder, name)) for name in names}
            print(json.dumps([Path(folder).relative_to(root).as_posix(), stamps]), file=ledger)


def read_ledger(path: Path, root: Path) -> Iterator[tuple[Path, dict[str, Stamp]]]:
    """Yield each listed folder, as it would lie under root, with its files. Parents come before their children."""
    if path.exists():
        with path.open() as ledger:
            for line in ledger:
                try:
                    folder, stamps = json.loads(line)
                except ValueError as error:
                    raise CoparseError(f"{path} is damaged. Remove the run, or choose another out=.") from error
                if not Path(folder).is_absolute() and ".." not in Path(folder).parts:
                    yield root / folder, {name: stamp for name, stamp in stamps.items() if Path(name).name == name}


def is_changed(path: Path, stamp: Stamp) -> bool:
    """Whether the file holds something else than was written. A copy with a newer date is not changed."""
    status = path.stat()
    size, time, checksum = stamp
    return status.st_size != size or (status.st_mtime_ns != time and _checksum(path) != checksum)


def _stamp(path: Path) -> Stamp:
    status = path.stat()
    return status.st_size, status.st_mtime_ns, _checksum(path)


def _checksum(path: Path) -> int:
    checksum = 0
    with path.open("rb", buffering=0) as file:
        while block := file.read(1 << 20):
            checksum = zlib.crc32(block, checksum)
    return checksum
