"""The classifiers' classes, and the way to them from a data set's class names and from users' tags."""

import re
import tomllib
from collections.abc import Sequence
from pathlib import Path

_TABLE = tomllib.loads(Path(__file__).with_name("synonyms.toml").read_text(encoding="utf-8"))
_KINDS = {name.strip(): kind for kind, names in _TABLE.items() for name in (kind, *names.split(","))}
_PLURALS = (("", ""), ("ies", "y"), ("s", ""), ("es", ""), ("ves", "f"), ("ves", "fe"))

DETAILED = tuple(_TABLE)
GENERALIZED = ("scene", "object")
CLASSES = {"detailed": DETAILED, "generalized": GENERALIZED}


def kind_of(name: str) -> str | None:
    """Return the detailed class that a name means, or None if the table does not know it.

    A phrase goes by its head noun: "red kayaks" and "man on a rock" are objects, and "pile of rocks" is mountain.
    """
    phrase = " ".join(re.findall(r"[^\W\d_]+", name.casefold()))
    subject = re.split(r" (?:in|on|at|by|with|near|under|over|behind) ", phrase)[0]
    for part in [subject] if subject in _KINDS else subject.split(" of "):
        words = part.split()
        for ending in (" ".join(words[start:]) for start in range(len(words))):
            for plural, singular in _PLURALS:
                if ending.endswith(plural) and (kind := _KINDS.get(ending.removesuffix(plural) + singular)):
                    return kind
    return None


def class_of(name: str, classes: Sequence[str]) -> int | None:
    """Return the index among a classifier's classes of the one that a name means, or None if that is not known."""
    kind = kind_of(name)
    if kind not in (None, "object") and "scene" in classes:
        kind = "scene"
    return classes.index(kind) if kind in classes else None
