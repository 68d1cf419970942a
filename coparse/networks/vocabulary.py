"""The common words that ship with their text embeddings, and what a label's name tells."""

import re
import tomllib
from pathlib import Path

_TABLE = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
EMBEDDINGS = Path(__file__).with_suffix(".safetensors")


def _words(text: str) -> tuple[str, ...]:
    return tuple(word.strip() for word in text.split(","))


WORDS, _GENERIC = _words(_TABLE["words"]), _words(_TABLE["generic"])
CANDIDATES = WORDS  # the labels of a run that is given no tags and no labels
_COVERS = {tag: _words(words) for tags, words in _TABLE["covers"].items() for tag in _words(tags)}


def covered_by(name: str) -> tuple[str, ...]:
    """The common words that a tag includes, as "animals" does "cow"."""
    name = name.casefold()
    return next(
        (_COVERS.get(form, (form,)) for form in (name, name.removesuffix("s")) if form in (*_COVERS, *WORDS)), ()
    )


def is_code(name: str) -> bool:
    """Whether a name, such as species_17, part B or c01, tells nothing of the thing's looks."""
    words = re.findall(r"[^\W\d_]+", name.casefold())
    return all(word in _GENERIC or (len(word) == 1 and word.isascii()) for word in words)


if __name__ == "__main__":
    import torch
    from safetensors.torch import save

    from coparse.networks.siglip import TextTower

    tower = TextTower().requires_grad_(False)
    EMBEDDINGS.write_bytes(save({"words": torch.stack([tower(word) for word in WORDS]).half()}))
