"""The common words that ship with their text embeddings, and what a label's name tells."""

import re
import tomllib
from pathlib import Path

_TABLE = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
EMBEDDINGS = Path(__file__).with_suffix(".safetensors")


def _words(text: str) -> tuple[str, ...]:
    return tuple(word.strip() for word in text.split(","))


KINDS = {word: kind for kind, words in _TABLE["kinds"].items() for word in _words(words)}
WORDS, _GENERIC = tuple(KINDS), _words(_TABLE["generic"])
# The labels of a run that is given no tags and no labels.
CANDIDATES = tuple(word for word in WORDS if KINDS[word] != "other" and word not in _words(_TABLE["narrower"]))


def is_code(name: str) -> bool:
    """Whether a name, such as species_17, part B or zq01, tells nothing of the thing's looks."""
    words = re.findall(r"[^\W\d_]+", re.sub(r"(?<![^\W\d_])[a-z]{1,2}(?=\d)", "", name.casefold()))
    return all(word in _GENERIC or (len(word) == 1 and word.isascii()) for word in words)


if __name__ == "__main__":
    import torch
    from safetensors.torch import save

    from coparse.networks.siglip import TextTower

    tower = TextTower().requires_grad_(False)
    EMBEDDINGS.write_bytes(save({"words": torch.stack([tower(word) for word in WORDS]).half()}))
