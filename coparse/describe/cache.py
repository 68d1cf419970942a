"""The cache: a folder for each video's content, holding files of arrays that are either whole or absent."""

import hashlib
import json
import lzma
import os
import re
import shutil
import uuid
import zipfile
import zlib
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
from filelock import FileLock, Timeout

from coparse.errors import CoparseError
from coparse.system.atomic import PARTIAL, atomic

Arrays = Mapping[str, np.ndarray]

HEADER = r"'descr': '(.*?)', 'fortran_order': (\w+), 'shape': \((.*?)\)"  # of a .npy file


def key(*parts: object) -> str:
    """A short name for all that an entry depends on."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:16]


def store(path: Path, arrays: Arrays, compress: Collection[str] = ()) -> None:
    """Write an .npz file, deflating only the named arrays, and those lightly."""
    with atomic(path) as partial, zipfile.ZipFile(partial, "w", compresslevel=4) as archive:
        for name, array in arrays.items():
            archive.compression = zipfile.ZIP_DEFLATED if name in compress else zipfile.ZIP_STORED
            with archive.open(f"{name}.npy", "w") as file:
                np.lib.format.write_array(file, np.asarray(array), allow_pickle=False)


def load(path: Path, *names: str) -> Arrays:
    """Read the named arrays, or all of them."""
    with zipfile.ZipFile(path) as archive:
        members = [f"{name}.npy" for name in names] or archive.namelist()
        return {member.removesuffix(".npy"): _array(archive.read(member)) for member in members}


def _array(content: bytes) -> np.ndarray:
    """np.load reads the header with ast, which in some Pythons crashes when two threads use it at once."""
    start = content.index(b"\n", 10) + 1  # after ten bytes of magic, the header is one line
    ((kind, fortran, sides),) = re.findall(HEADER, content[10:start].decode())
    shape = [int(side) for side in re.findall(r"\d+", sides)]
    values = np.frombuffer(content, kind, offset=start)
    return values.reshape(shape, order="F" if fortran == "True" else "C").copy(order="K")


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
