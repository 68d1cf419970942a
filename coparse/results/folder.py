"""Replace the run in a folder with a new one, touching nothing else that is there.

A new run grows in a hidden draft folder. run.json is the first file of the old run to go and the last of the new one
to arrive, so a folder with a run.json is always whole. At every moment the manifest lists all of coparse's files in
the folder, so the next run can clear up after one that was killed.
"""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from itertools import islice
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from coparse.errors import CoparseError
from coparse.results.manifest import Manifest, Stamp, is_changed
from coparse.system.atomic import merge
from coparse.system.storage import storage_errors

FILES = ("run.json", "labels.json", "metrics.json", "cover.csv", "tracks.csv", "counts.csv", "report.html")
FOLDERS = ("masks", "instances", "scores", "model", "report")
TAGS, FOUND_TAGS = "tags.csv", "tags-found.csv"  # the run's table takes the second name if the first is the user's


class RunFolder:
    """A folder that holds at most one run. Copies sent to other processes share its draft, but not its lock."""

    def __init__(self, path: Path, command: str = "infer") -> None:
        self.path, self.command = Path(path).expanduser().resolve(), command
        self.manifest = Manifest(self.path / ".coparse" / "files.jsonl")
        self.work = self.path / ".coparse" / "work"
        self.draft = self.work / "run"
        self._lock: BaseFileLock | None = None

    def __reduce__(self) -> tuple[type, tuple[Path]]:
        return RunFolder, (self.path,)

    def check(self) -> None:
        """Refuse a folder that a live run holds, or where a run would displace the user's files."""
        try:
            if self.manifest.path.parent.is_dir():
                self._acquire().release()
            self._check_contents()
        except OSError as error:
            raise CoparseError(f"Cannot use {error.filename}: {error.strerror}. Choose another out=.") from error

    def begin(self) -> None:
        """Check the folder, take it for this process, and start an empty draft."""
        self.check()
        try:
            self.manifest.path.parent.mkdir(parents=True, exist_ok=True)
            self._lock = self._acquire()
            if self.work.exists():
                shutil.rmtree(self.work)
            self.draft.mkdir(parents=True)
        except OSError as error:
            self.close()
            raise CoparseError(f"Cannot write in {self.path}: {error.strerror}. Choose another out=.") from error

    @contextmanager
    def replacing(self) -> Iterator[Path]:
        """Yield an empty draft, which replaces the earlier run if the block ends well."""
        self.begin()
        with closing(self), storage_errors(out=self.path):
            yield self.draft
            self.commit()

    def commit(self) -> None:
        """Put the draft in the place of the earlier run."""
        if self._has_users_tags() and (self.draft / TAGS).exists():
            (self.draft / TAGS).replace(self.draft / FOUND_TAGS)
        manifest = Manifest(self.work / self.manifest.path.name)
        manifest.write(self.draft)
        self._check_edits()
        for clash in self._clashes(manifest):
            raise self._in_the_way(clash)
        self._remove_earlier_run()
        manifest.path.replace(self.manifest.path)
        record = (self.draft / "run.json").replace(self.work / "run.json")
        merge(self.draft, self.path)
        record.replace(self.path / "run.json")
        self.close()

    def close(self) -> None:
        """Drop the draft, and let other runs have the folder."""
        if self._lock is not None:
            shutil.rmtree(self.work, ignore_errors=True)
            self._lock.release()
            self._lock = None

    def _acquire(self) -> BaseFileLock:
        lock = FileLock(self.manifest.path.with_name("lock"), thread_local=False)
        try:
            lock.acquire(blocking=False)
        except Timeout:
            raise CoparseError(f"Another run is writing in {self.path}. Wait for it, or choose another out=.") from None
        return lock

    def _check_contents(self) -> None:
        """Find what can be known to be in the way before the new run's file names are."""
        if self.path.exists() and not self.path.is_dir():
            raise CoparseError(f"{self.path} is a file, but a run needs a folder. Choose another out=.")
        self._check_edits()
        ours = next((stamps for _, stamps in self.manifest.read(self.path)), {})
        suspects = [self.path / name for name in FILES if name not in ours]
        suspects += [self.path / name for name in FOLDERS if not _is_folder(self.path / name)]
        if not ours:
            suspects += [*islice(self.path.glob("masks/*/*.png"), 1), *self.path.glob("model/*.safetensors")]
        for suspect in filter(os.path.lexists, suspects):
            raise self._in_the_way(suspect)
        with suppress(OSError, ValueError):
            if (other := json.loads((self.path / "run.json").read_bytes()).get("command", "infer")) != self.command:
                raise CoparseError(f"{self.path} holds a result of `coparse {other}`. Choose another out=.")

    def _has_users_tags(self) -> bool:
        """Whether tags.csv is a table that the user wrote or corrected. It is there to be corrected."""
        stamp = next((stamps.get(TAGS) for _, stamps in self.manifest.read(self.path)), None)
        path = self.path / TAGS
        return os.path.lexists(path) and (stamp is None or not path.is_file() or is_changed(path, stamp))

    def _earlier_run(self) -> Iterator[tuple[Path, dict[str, Stamp]]]:
        """Each folder, with the files in it that a new run replaces."""
        for folder, stamps in self.manifest.read(self.path):
            if folder == self.path and self._has_users_tags():
                stamps.pop(TAGS, None)
            yield folder, stamps

    def _check_edits(self) -> None:
        for folder, stamps in self._earlier_run():
            if os.path.lexists(folder) and not _is_folder(folder):
                raise self._in_the_way(folder)
            for name, stamp in stamps.items():
                with suppress(FileNotFoundError):
                    if is_changed(folder / name, stamp):
                        raise CoparseError(
                            f"{folder / name} was changed after coparse wrote it, and a new run would lose the change. "
                            "Move or delete it, or choose another out=."
                        )

    def _clashes(self, new_manifest: Manifest) -> Iterator[Path]:
        """Yield the user's files that lie where the new run has one."""
        theirs = {
            folder: {path.name for path in folder.iterdir()} - stamps.keys()
            for folder, stamps in self.manifest.read(self.path)
            if folder.is_dir()
        }
        for folder, stamps in new_manifest.read(self.path):
            if _is_folder(folder):
                names = stamps.keys() & theirs[folder] if folder in theirs else stamps
                yield from filter(os.path.lexists, (folder / name for name in names))
            elif os.path.lexists(folder):
                yield folder

    def _remove_earlier_run(self) -> None:
        (self.path / "run.json").unlink(missing_ok=True)
        folders = []
        for folder, stamps in self._earlier_run():
            folders.append(folder)
            for name in stamps:
                (folder / name).unlink(missing_ok=True)
        for folder in reversed(folders):
            with suppress(OSError):  # one that still holds the user's files stays
                folder.rmdir()

    def _in_the_way(self, path: Path) -> CoparseError:
        return CoparseError(f"{path} is in the way, and coparse did not write it. Move it, or choose another out=.")


def _is_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()
