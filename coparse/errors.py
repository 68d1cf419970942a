"""The errors that a user can mend."""

from collections.abc import Iterable
from difflib import get_close_matches


class CoparseError(Exception):
    """A fault in the user's files or options. The message names the file, the cause and the way out."""


class VideoError(CoparseError):
    """One video cannot be read. The others in its collection still finish."""


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """Return ' Did you mean "x"?' for the nearest known name, or nothing if none is near."""
    nearest = get_close_matches(name, list(known), n=1, cutoff=0.5)
    return f' Did you mean "{nearest[0]}"?' if nearest else ""
