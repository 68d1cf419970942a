"""The cache: a folder for each video's content, holding files of arrays that are either whole or absent."""

import hashlib
import json
import lzma
import os
import shutil
import uuid
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import is_dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import safetensors.numpy
from filelock import FileLock, Timeout

from coparse.errors import CoparseError
from coparse.system.atomic import PARTIAL, atomic

T = TypeVar("T")


def key(*parts: object) -> str:
    """A short name for all that an entry depends on."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:16]


def store(path: Path, value: Any, compress: bool = False) -> None:
    """Write an array, a number, or a dataclass of those, as a zip file with one safetensors member for each.

    The zip gives checksums. Its members are not .npy, as numpy parses those with ast, which can crash in threads.
    """
    method = zipfile.ZIP_DEFLATED if compress else zipfile.ZIP_STORED
    with atomic(path) as partial, zipfile.ZipFile(partial, "w", method, compresslevel=4) as archive:
        for name, array in (vars(value) if is_dataclass(value) else {"value": value}).items():
            archive.writestr(name, safetensors.numpy.save({name: np.asarray(array, order="C")}))


def load(path: Path, kind: type[T]) -> T:
    """Read back a value of the type that was stored."""
    with zipfile.ZipFile(path) as archive:
        arrays = {name: safetensors.numpy.load(archive.read(name))[name] for name in archive.namelist()}
    values: dict[str, Any] = {name: array if array.ndim else array.item() for name, array in arrays.items()}
    return kind(**values) if is_dataclass(kind) else values["value"]


def is_whole(path: Path) -> bool:
    """Whether the file is there, and every array in it matches its checksum."""
    damage = OSError, EOFError, ValueError, RuntimeError, zipfile.BadZipFile, zlib.error, lzma.LZMAError
    with suppress(*damage), path.open("rb") as file, zipfile.ZipFile(file) as archive:
        file.seek(-12, os.SEEK_END)  # to the count of members: zipfile does not notice if its listing has lost some
        return 0 < len(archive.namelist()) == int.from_bytes(file.read(2), "little") and archive.testzip() is None
    return False


class Cache:
    """Any number of runs may share one. It holds at most limit bytes, beyond what live runs need."""

    def __init__(self, root: Path, limit: float) -> None:
        self.root, self.limit = root, limit
        self.videos, self.leases = root / "coparse-videos", root / "coparse-leases"
        try:
            for folder in (self.videos, self.leases):
                folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise CoparseError(f"{root}: cannot hold the cache ({error.strerror}). Give cache=DIR.") from error

    @contextmanager
    def writing(self, fingerprint: str) -> Iterator[Path]:
        """Yield a video's folder. Another run that wants it waits, and then finds the work done."""
        folder = self.videos / fingerprint
        with FileLock(folder / "lock"):
            for litter in folder.glob(f"{PARTIAL}*"):
                litter.unlink()
            os.utime(folder)
            yield folder

    @contextmanager
    def lease(self, fingerprints: Iterable[str]) -> Iterator[Path]:
        """Keep these videos for as long as the block runs, and trim the cache before and after it. Yields the lease."""
        lease = self.leases / f"{uuid.uuid4().hex}.txt"
        with FileLock(lease.with_suffix(".lock")):
            with FileLock(self.leases / "trim"):
                lease.write_text("\n".join(fingerprints))
            self.trim()
            yield lease
            self.trim()

    def trim(self) -> None:
        """Drop the videos that were used longest ago, unless a live run has leased them."""
        with FileLock(self.leases / "trim"):
            needed = set()
            for lease in self.leases.glob("*.txt"):
                try:
                    FileLock(lease.with_suffix(".lock"), timeout=0).acquire().lock.release()
                except Timeout:
                    needed.update(lease.read_text().split())
                else:  # its run has ended, or was killed
                    lease.unlink()
                    lease.with_suffix(".lock").unlink(missing_ok=True)
            sizes = {folder: folder_size(folder) for folder in self.videos.glob("*/")}
            total = sum(sizes.values())
            for folder in sorted(sizes, key=lambda folder: folder.stat().st_mtime):
                if total > self.limit and folder.name not in needed:
                    shutil.rmtree(folder, ignore_errors=True)
                    total -= sizes[folder]


def folder_size(folder: Path) -> int:
    """The bytes that a video's folder holds, if it is there."""
    total = 0
    with suppress(FileNotFoundError), os.scandir(folder) as entries:
        for entry in entries:
            with suppress(FileNotFoundError):  # another run has just renamed it
                total += entry.stat().st_size
    return total
