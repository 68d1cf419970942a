"""Let users type paths and tags as they are. Hydra's grammar refuses spaces, commas, brackets and most of Unicode."""

import json
import os
import re
from collections.abc import Mapping
from typing import Any

from hydra.core.override_parser.types import Quote, QuotedString

from coparse.errors import CoparseError
from coparse.settings import literal

TEXT = {
    *("videos", "tags", "out", "hints", "labels", "truth", "model", "ignore", "video_column", "tags_column"),
    *("checkpoint", "cache", "run", "data", "image", "strokes", "video", "gaze", "label"),
    *("points", "group", "only", "colour", "edits"),
}
QUOTED = re.compile(r"""(["'])(.*)\1""", re.DOTALL)


def quote_text(argument: str, sweep: bool) -> str:
    """Quote the value of an option that holds a path or a tag, unless the user has. In a sweep, commas part values."""
    name, equals, value = argument.partition("=")
    if name.startswith("--") and name[2:] in TEXT - {"run"}:  # --run is Hydra's own
        raise CoparseError(f"Options take no dashes. Write {name[2:]}={value or '...'}.")
    if name.lstrip("+") not in TEXT or not equals or value == "null":
        return argument
    if os.path.lexists(os.path.expanduser(value)):  # noqa: PTH111 (pathlib raises on ~nobody, and on a name too long)
        return f"{name}={quoted(value)}"
    if QUOTED.fullmatch(value) or (name in ("ignore", "colour") and value.startswith("[")):
        return argument
    if name in ("tags", "labels", "videos", "only") and value.startswith("[") and value.endswith("]"):
        from coparse.annotations.tag_lists import split  # here, so that --help does not wait for numpy

        items = _paths if name in ("videos", "only") else split
        lists = re.split(r"] *, *\[", value[1:-1]) if sweep else [value[1:-1]]
        return f"{name}=" + ",".join(f"[{','.join(map(quoted, items(each)))}]" for each in lists)
    return f"{name}={','.join(map(quoted, value.split(',') if sweep else [value]))}"


def _paths(text: str) -> list[str]:
    """The paths between commas. One that holds a comma needs quotes."""
    return [unquoted(path.strip()) for path in re.findall(r"""\s*("[^"]*"|'[^']*'|[^,\s][^,]*)""", text)]


def unquoted(value: str) -> str:
    """A value without the quotes that the user may have put round it for Hydra."""
    return found[2] if (found := QUOTED.fullmatch(value)) else value


def quoted(text: str) -> str:
    """Text that Hydra reads as one string, and in which OmegaConf finds no ${...}."""
    return QuotedString(literal(text), Quote.double).with_quotes()


def written(value: Any) -> str:
    """Plain data in Hydra's grammar, for a command that the user is to copy."""
    if isinstance(value, Mapping):
        return "{" + ",".join(f"{key}:{written(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(written, value)) + "]"
    if not isinstance(value, str):
        return json.dumps(value)
    return value if re.fullmatch(r"(?=.*[./])[a-zA-Z_/][\w./-]+", value, re.ASCII) else quoted(value)
