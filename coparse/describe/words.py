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
from coparse.networks.siglip import PROMPTS, SIGLIP
from coparse.networks.vocabulary import EMBEDDINGS, WORDS, is_code
from coparse.system.devices import library_threads
from coparse.system.workers import cores


def embed_words(names: Sequence[str], networks: Networks, folder: Path) -> Tensor:
    """(names + common words, dim), in the order of Rows.text. An empty name, or a code, gets zeros."""
    common = load_file(EMBEDDINGS)["words"].float()
    recipe = weights_id(SIGLIP), PROMPTS, networks.device.type, str(networks.dtype)

    def embed(name: str) -> Tensor:
        if is_code(text := fold(name.replace("_", " "))):
            return torch.zeros_like(common[0])
        if text in WORDS:
            return common[WORDS.index(text)]
        path = folder / f"{key(text, recipe)}.zip"
        if not is_whole(path):
            store(path, networks.get("text_tower")(text).cpu().numpy())
        return torch.from_numpy(load(path, np.ndarray))

    with library_threads(cores()):  # there is often just one new name
        return torch.cat([*(embed(name)[None] for name in names), common])
