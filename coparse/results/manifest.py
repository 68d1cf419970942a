"""The list of the files that coparse wrote in a run folder. It alone says what may be replaced or removed."""

import json
import os
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from coparse.errors import CoparseError
from coparse.system.atomic import atomic

Stamp = tuple[int, int, int]  # size, time of last change, checksum


class Manifest:
    """A JSON Lines file with one line to a folder, so that no reader has to hold them all."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def write(self, root: Path) -> None:
        """List every file under root."""
        with atomic(self.path) as partial, partial.open("w", encoding="utf-8") as file:
            for folder, _, names in os.walk(root):
                stamps = {name: _stamp(Path(folder, name)) for name in names}
                print(json.dumps([Path(folder).relative_to(root).as_posix(), stamps]), file=file)

    def read(self, root: Path) -> Iterator[tuple[Path, dict[str, Stamp]]]:
        """Yield each listed folder, as it would lie under root, with its files. Parents come before their children."""
        with suppress(FileNotFoundError, NotADirectoryError), self.path.open("rb") as file:
            for line in file:
                try:
                    folder, stamps = json.loads(line)
                except ValueError as error:
                    raise CoparseError(f"{self.path} is damaged. Remove the run, or choose another out=.") from error
                if not Path(folder).anchor and ".." not in Path(folder).parts:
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
