"""SigLIP 2's two towers, each built from torch's own layers so that it loads alone and at once.

The picture tower gives an embedding for any weighted set of tokens, and not only for a whole picture.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import torch
import torch.nn.functional as F
from safetensors import safe_open
from sentencepiece import SentencePieceProcessor
from torch import Tensor, nn

from coparse.networks.hub import WEIGHTS, local_file

SIGLIP = "google/siglip2-base-patch16-224"
TOKENISER = "tokenizer.model"
FILES = (WEIGHTS, TOKENISER)
DIM, HEADS, DEPTH = 768, 12, 12
SIDE, GRID = 224, 14  # of a crop, in pixels and in tokens
LENGTH, END, PADDING = 64, 1, 0  # text has this many tokens, of which these two close it
GUIDED_LAYERS = 4
ENGLISH = ("a photo of a {}.", "{}")


class _Residual(nn.Module):
    """The attribute names here and below are those in the published weights."""

    def __init__(self) -> None:
        super().__init__()
        self.mlp = nn.ModuleDict({"fc1": nn.Linear(DIM, 4 * DIM), "fc2": nn.Linear(4 * DIM, DIM)})

    def feed_forward(self, tokens: Tensor, norm: nn.Module) -> Tensor:
        return tokens + self.mlp["fc2"](F.gelu(self.mlp["fc1"](norm(tokens)), approximate="tanh"))


class _Layer(_Residual):
    fused_attn = True  # as in timm

    def __init__(self) -> None:
        super().__init__()
        self.layer_norm1, self.layer_norm2 = _norm(), _norm()
        self.self_attn = nn.ModuleDict({f"{part}_proj": nn.Linear(DIM, DIM) for part in ("q", "k", "v", "out")})

    def forward(self, tokens: Tensor, bias: Tensor | None = None) -> Tensor:
        normal = self.layer_norm1(tokens)
        q, k, v = (self.self_attn[f"{part}_proj"](normal).unflatten(2, (HEADS, -1)).transpose(1, 2) for part in "qkv")
        if self.fused_attn:
            mixed = F.scaled_dot_product_attention(q, k, v, bias)
        else:
            mixed = (q / q.shape[-1] ** 0.5 @ k.mT + (0 if bias is None else bias)).softmax(dim=-1) @ v
        tokens = tokens + self.self_attn["out_proj"](mixed.transpose(1, 2).flatten(2))
        return self.feed_forward(tokens, self.layer_norm2)


class _PoolingHead(_Residual):
    def __init__(self) -> None:
        super().__init__()
        self.attention, self.layernorm = nn.MultiheadAttention(DIM, HEADS), _norm()
        self.probe = nn.Parameter(torch.empty(1, 1, DIM))

    def pool(self, tokens: Tensor) -> Tensor:
        """The published head, on (B, tokens, dim)."""
        keys = tokens.to(self.probe).transpose(0, 1)
        attended = self.attention(self.probe.expand(-1, len(tokens), -1), keys, keys, need_weights=False)[0][0]
        return self.feed_forward(attended, self.layernorm)

    def forward(self, means: Tensor) -> Tensor:
        weight, bias = self.attention.in_proj_weight[-DIM:], self.attention.in_proj_bias[-DIM:]  # those of the values
        return self.feed_forward(self.attention.out_proj(F.linear(means.to(weight), weight, bias)), self.layernorm)


class _Tower(nn.Module):
    def __init__(self, prefix: str, embeddings: Mapping[str, nn.Module], **ends: nn.Module) -> None:
        super().__init__()
        self.embeddings = nn.ModuleDict(embeddings)
        self.layers = nn.ModuleList(_Layer() for _ in range(DEPTH))
        self.ends = nn.ModuleDict(ends)
        names = {name: name.replace("layers.", "encoder.layers.").removeprefix("ends.") for name in self.state_dict()}
        with safe_open(local_file(SIGLIP), "pt") as file:
            weights = {ours: file.get_tensor(f"{prefix}.{theirs}") for ours, theirs in names.items()}
        self.load_state_dict(weights, assign=True)


class PictureTower(_Tower):
    def __init__(self) -> None:
        with torch.device("meta"):
            patches = nn.Conv2d(3, DIM, SIDE // GRID, SIDE // GRID)
            embeddings = {"patch_embedding": patches, "position_embedding": _table(GRID**2)}
            super().__init__("vision_model", embeddings, post_layernorm=_norm(), head=_PoolingHead())

    def forward(self, crops: Tensor, bias: Tensor | None = None) -> Tensor:
        """Turn (B, 3, 224, 224) RGB in 0..1 into (B, 196, dim) tokens, or a smaller crop into fewer.

        bias is (B, 196, 196), and is added to the last layers' attention. Left alone, those layers spread the
        picture's main subject over all its tokens.
        """
        patches = self.embeddings["patch_embedding"](2 * crops - 1)
        places = self.embeddings.get_parameter("position_embedding.weight").T.view(1, DIM, GRID, GRID)
        if patches.shape[2:] != places.shape[2:]:
            places = F.interpolate(places.float(), patches.shape[2:], mode="bicubic").to(patches)
        tokens = (patches + places).flatten(2).mT
        bias = None if bias is None else bias[:, None].to(tokens)
        for depth, layer in enumerate(self.layers):
            tokens = layer(tokens, bias if depth >= DEPTH - GUIDED_LAYERS else None)
        return self.ends["post_layernorm"](tokens)

    def whole(self, crops: Tensor) -> Tensor:
        """Each crop's own embedding, of unit length."""
        head: Any = self.ends["head"]
        return F.normalize(head.pool(self(crops)).float(), dim=-1)

    def embed(self, means: Tensor) -> Tensor:
        """Finish the pooling head on (..., dim) weighted means of tokens, which stand in for its own attention."""
        return F.normalize(self.ends["head"](means).float(), dim=-1)


class TextTower(_Tower):
    def __init__(self) -> None:
        pieces = SentencePieceProcessor(model_proto=local_file(SIGLIP, TOKENISER).read_bytes())
        with torch.device("meta"):
            embeddings = {"token_embedding": _table(len(pieces)), "position_embedding": _table(LENGTH)}
            super().__init__("text_model", embeddings, final_layer_norm=_norm(), head=nn.Linear(DIM, DIM))
        self.pieces = pieces
        # No parameter, so that a cast does not read all its 800 MB from the disk for the few rows that a name needs.
        self.token_embeddings = self.embeddings.pop("token_embedding").get_parameter("weight").detach()

    def forward(self, text: str, prompts: Sequence[str] = ENGLISH) -> Tensor:
        """The text's unit mean embedding over the prompts."""
        places = self.embeddings.get_parameter("position_embedding.weight")
        ids = torch.tensor([self.tokenise(prompt.format(text)) for prompt in prompts])
        tokens = self.token_embeddings[ids].to(places) + places
        for layer in self.layers:
            tokens = layer(tokens)
        each = self.ends["head"](self.ends["final_layer_norm"](tokens[:, -1])).float()
        return F.normalize(F.normalize(each).mean(dim=0), dim=0)

    def tokenise(self, text: str) -> list[int]:
        """SigLIP 2 was trained on lower case."""
        ids = [*self.pieces.encode(text.lower())[: LENGTH - 1], END]
        return ids + [PADDING] * (LENGTH - len(ids))


def _norm() -> nn.LayerNorm:
    return nn.LayerNorm(DIM, eps=1e-6)


def _table(rows: int) -> nn.Embedding:
    return nn.Embedding.from_pretrained(torch.empty(rows, DIM))
