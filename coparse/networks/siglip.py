"""SigLIP's two towers. The picture tower gives an embedding for any weighted set of tokens, not only for a picture."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from coparse.networks.hub import local_files

SIGLIP = "google/siglip-base-patch16-224"
FILES = ("config.json", "model.safetensors", "spiece.model", "tokenizer_config.json", "special_tokens_map.json")
SIDE, GRID = 224, 14  # of a crop, in pixels and in tokens
PROMPTS = (
    "a photo of a {}.",
    "a photo of the {}.",
    "a close-up photo of {}.",
    "there is {} in the scene.",
    "a cropped photo of the {}.",
    "{}",
)
GUIDED_LAYERS = 4


class PictureTower(nn.Module):
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    @classmethod
    def pretrained(cls) -> "PictureTower":
        from transformers import SiglipVisionModel

        with _quietly():
            return cls(SiglipVisionModel.from_pretrained(local_files(SIGLIP, FILES)))

    def forward(self, crops: Tensor, bias: Tensor | None = None) -> Tensor:
        """Turn (B, 3, 224, 224) RGB in 0..1 into (B, 196, dim) tokens.

        bias is (B, 196, 196), and is added to the last layers' attention. Left alone, those layers spread the
        picture's main subject over all its tokens.
        """
        tokens = self.model.embeddings(2 * crops - 1)
        layers = self.model.encoder.layers
        for depth, layer in enumerate(layers):
            guided = bias is not None and depth >= len(layers) - GUIDED_LAYERS
            tokens = layer(tokens, bias[:, None].to(tokens) if bias is not None and guided else None)
        return self.model.post_layernorm(tokens)

    def embed(self, means: Tensor) -> Tensor:
        """Finish the pooling head on (n, dim) weighted means of tokens, which stand in for its own attention."""
        head = self.model.head
        weight, bias = head.attention.in_proj_weight.chunk(3)[2], head.attention.in_proj_bias.chunk(3)[2]
        pooled = head.attention.out_proj(F.linear(means.to(weight), weight, bias))
        return F.normalize((pooled + head.mlp(head.layernorm(pooled))).float(), dim=-1)


class TextTower(nn.Module):
    def __init__(self) -> None:
        from transformers import SiglipTextModel, SiglipTokenizer

        super().__init__()
        folder = local_files(SIGLIP, FILES)
        with _quietly():
            self.tokenizer, self.model = (
                SiglipTokenizer.from_pretrained(folder),
                SiglipTextModel.from_pretrained(folder),
            )

    def forward(self, texts: Sequence[str]) -> Tensor:
        """Return each text's unit mean embedding over the prompts."""
        prompts = [prompt.format(text) for text in texts for prompt in PROMPTS]
        ids = self.tokenizer(prompts, padding="max_length", max_length=64, truncation=True, return_tensors="pt")
        each = F.normalize(self.model(ids.input_ids.to(self.model.device)).pooler_output.float(), dim=-1)
        return F.normalize(each.view(len(texts), len(PROMPTS), -1).mean(1), dim=-1)


@contextmanager
def _quietly() -> Iterator[None]:
    """Loading one tower otherwise draws a bar and lists the other's weights."""
    from transformers.utils import logging

    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        with torch.random.fork_rng(devices=[]):
            yield
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()
