"""Fill a new folder, whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from coparse.errors import CoparseError
from coparse.system.atomic import PARTIAL, merge
from coparse.system.storage import storage_errors


def check_free(out: Path, folder: bool = True) -> None:
    """Refuse whatever is at out, but for an empty folder where a folder is wanted."""
    empty_folder = out.is_dir() and not out.is_symlink() and all(p.name.startswith(PARTIAL) for p in out.iterdir())
    if os.path.lexists(out) and not (folder and empty_folder):
        raise CoparseError(f"{out} is already there, and coparse never overwrites. Remove it, or choose another out=.")


@contextmanager
def drafting(out: Path) -> Iterator[Path]:
    """Yield an empty folder on the same disk as out, in a hidden one that is removed afterwards."""
    home = out if out.is_dir() else out.parent  # a folder is filled and not replaced, since it may be a mount or in use
    with storage_errors(out=out):
        home.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=PARTIAL, dir=home) as scratch:
            (draft := Path(scratch, "export")).mkdir()
            yield draft


def deliver(made: Path, out: Path) -> None:
    """Move a finished file or folder to out, if that is still free."""
    check_free(out, made.is_dir())
    if out.is_dir():
        merge(made, out)
    else:
        made.replace(out)
