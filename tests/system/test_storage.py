import errno

import pytest

from coparse.errors import CoparseError
from coparse.system.storage import storage_errors


@pytest.mark.parametrize(
    ("code", "file", "message"),
    [
        (errno.ENOSPC, None, "^out=.* has no room"),
        (errno.ENOSPC, "run/cache/a.npz", "^cache=.* has no room"),
        (errno.EACCES, "run/a.png", r"^out=.* cannot be used \(why: run/a.png"),
        (errno.ENOENT, "run/cache/a.npz", "^cache=.* lost files"),
    ],
)
def test_the_option_at_fault_is_named(here, code, file, message):
    with pytest.raises(CoparseError, match=message), storage_errors(out="run", cache="run/cache"):
        raise OSError(code, "why", file)


@pytest.mark.parametrize("file", [None, "clips/a.mp4"])
def test_a_fault_elsewhere_is_not_blamed_on_them(here, file):
    with pytest.raises(OSError, match="why"), storage_errors(out="run"):
        raise OSError(errno.EIO, "why", file)
