"""A digest of all that a video's files depend on, by which a rerun knows those that it need not paint again."""

import hashlib
from collections.abc import Iterator, Mapping, Set
from dataclasses import fields, is_dataclass
from functools import cache
from pathlib import Path

import numpy as np
from torch import Tensor

from coparse.system.files import digest_files

PACKAGE = Path(__file__).parents[1]


def signature(*parts: object) -> str:
    digest = hashlib.sha256(_code().encode())
    for piece in _pieces(parts):
        digest.update(b"%d:%b" % (len(piece), piece))
    return digest.hexdigest()[:32]


@cache
def _code() -> str:
    """A version would not tell an edited checkout."""
    return digest_files(sorted(path for path in PACKAGE.rglob("*.*") if "__pycache__" not in path.parts))


def _pieces(value: object) -> Iterator[bytes]:
    if isinstance(value, Tensor):
        value = value.cpu().numpy()
    elif is_dataclass(value):
        value = {each.name: getattr(value, each.name) for each in fields(value)}
    if isinstance(value, np.ndarray):
        yield from (f"{value.dtype}{value.shape}".encode(), value.tobytes())
    elif isinstance(value, Mapping | Set):
        yield from _pieces(sorted(value.items() if isinstance(value, Mapping) else value))
    elif isinstance(value, list | tuple):
        yield b"%d" % len(value)
        for each in value:
            yield from _pieces(each)
    else:
        yield ascii(value).encode()
