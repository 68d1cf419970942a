"""Faults of the disk, told by the option that names the folder."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from coparse.errors import CoparseError

FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


@contextmanager
def storage_errors(**options: str | Path | None) -> Iterator[None]:
    """Turn an OSError under one of these paths, such as out= and cache=, into a CoparseError that names its option.

    A write that finds the disk full names no file, and is put down to the first option.
    """
    paths = {name: Path(path).expanduser().resolve() for name, path in options.items() if path}
    try:
        yield
    except OSError as error:
        names = list(paths)[:1] if error.errno in FULL else []
        if isinstance(error.filename, str | Path):
            file = Path(error.filename).resolve()
            above = [name for name, path in paths.items() if file.is_relative_to(path)]
            names = sorted(above, key=paths.__getitem__, reverse=True) or names  # one may lie within another
        if not names:
            raise
        if error.errno in FULL:
            cause = f"has no room ({error.strerror}). Free some space, or choose another {names[0]}="
        elif error.errno == errno.ENOENT:
            cause = "lost files while coparse was using them. Leave it in place until the work ends"
        else:
            cause = f"cannot be used ({error.strerror}: {error.filename}). Mend that, or choose another {names[0]}="
        again = " The same command will reuse whatever was cached." if "cache" in paths else ""
        raise CoparseError(f"{names[0]}={paths[names[0]]} {cause}.{again}") from error
