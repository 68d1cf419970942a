"""Videos and a few tags for each go in; a label for every pixel comes out.

    run = coparse.parse("clips", {"pond.mp4": ["bird", "water"]})
    run.masks["pond"][0]

Each name is imported when it is first used, so importing coparse is quick.
"""

from importlib import import_module
from typing import Any

_HOMES = {
    "parse": "coparse.api",
    "evaluate": "coparse.api",
    "export": "coparse.exports.dataset",
    "render": "coparse.exports.render.api",
    "cover": "coparse.exports.cover.api",
    "foreground": "coparse.assist.foreground.api",
    "summarize": "coparse.assist.summary.api",
    "cutout": "coparse.assist.cutout.api",
    "Editor": "coparse.editor.editor",
    "Run": "coparse.results.run",
    "Hint": "coparse.annotations.hints",
    "CoparseError": "coparse.errors",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'coparse' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
