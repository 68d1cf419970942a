"""Text embeddings for a run's labels. Only a name that is neither shipped nor cached costs a pass of the text tower."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor

from coparse.annotations.legend import fold
from coparse.describe.cache import is_whole, key, load, store
from coparse.describe.networks import Networks
from coparse.networks.hub import weights_id
from coparse.networks.languages import PROMPTS, language_of
from coparse.networks.siglip import SIGLIP
from coparse.networks.vocabulary import EMBEDDINGS, WORDS, is_code
from coparse.system.devices import library_threads
from coparse.system.workers import cores

SAME = 0.5  # the least centred cosine of two readings of a word that mean the same


def embed_words(names: Sequence[str], networks: Networks, folder: Path) -> Tensor:
    """(names + common words, dim), in the order of Rows.text. An empty name, or a code, gets zeros."""
    common = load_file(EMBEDDINGS)["words"].float()
    texts = ["" if is_code(text := fold(name.replace("_", " "))) else text for name in names]
    language = _language(sorted(filter(None, texts)), folder)
    recipe, centre = (weights_id(SIGLIP), networks.device.type, str(networks.dtype)), common.mean(dim=0)

    def read(text: str, language: str) -> Tensor:
        if text in WORDS and language == "en":
            return common[WORDS.index(text)]
        if not is_whole(path := folder / f"{key(text, PROMPTS[language], recipe)}.zip"):
            store(path, networks.get("text_tower")(text, PROMPTS[language]).cpu().numpy())
        return torch.from_numpy(load(path, np.ndarray))

    def embed(text: str) -> Tensor:
        """English prompts read any language best, unless they give a word another meaning."""
        if not text:
            return torch.zeros_like(centre)
        english, native = read(text, "en"), read(text, language)
        return english if torch.cosine_similarity(english - centre, native - centre, dim=0) > SAME else native

    with library_threads(cores()):  # there is often just one new name
        return torch.cat([*(embed(text)[None] for text in texts), common])


def _language(texts: Sequence[str], folder: Path) -> str:
    """Telling it can take a second."""
    if not is_whole(path := folder / f"{key(texts, PROMPTS)}.zip"):
        store(path, list(PROMPTS).index(language_of(texts)))
    return list(PROMPTS)[load(path, int)]
