"""SAM 2.1 (Ravi et al., 2024) as four verbs: encode a view, prompt it, remember a mask, and find that mask again.

The modules and weights are those of transformers. Its own predictor fixes one input size and keeps whole frames,
whereas a view here is a crop round one object, of any side that is a multiple of 32.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from coparse.networks.contract import Normalise
from coparse.networks.hub import WEIGHTS, local_files
from coparse.networks.pretrained import from_pretrained

SAM = "facebook/sam2.1-hiera-tiny"
FILES = (WEIGHTS, "config.json")
# What a point of a prompt can be.
PADDING, OUTSIDE, INSIDE, TOP_LEFT, BOTTOM_RIGHT = -1, 0, 1, 2, 3

Points = Sequence[tuple[float, float, int]]  # each is an x and a y in 0..1, and its kind


@dataclass(frozen=True)
class Encoding:
    """One view's features, each (1, channels, h, w)."""

    fine: list[Tensor]  # at strides 4 and 8
    coarse: Tensor  # at stride 16
    positions: Tensor  # of the coarse ones, as (h * w, 1, channels)


@dataclass(frozen=True)
class Prediction:
    logits: Tensor  # (side / 4, side / 4)
    quality: float  # SAM's own estimate of the mask's IoU
    visible: bool
    pointer: Tensor  # (channels,): the object's summary, for the memory


@dataclass(frozen=True)
class Memory:
    """A view with its mask. features and positions are (h * w, 1, channels)."""

    features: Tensor
    positions: Tensor
    pointer: Tensor


class Sam(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.model, self.normalise = from_pretrained("Sam2VideoModel", local_files(SAM, FILES)), Normalise()

    def encode(self, image: Tensor) -> Encoding:
        """image is (1, 3, side, side) RGB in 0..1."""
        output = self.model.get_image_features(self.normalise(image))
        *fine, coarse = (
            level.permute(1, 2, 0).unflatten(2, (image.shape[2] // stride, -1))
            for level, stride in zip(output.fpn_hidden_states, (4, 8, 16), strict=True)
        )
        return Encoding(fine, coarse, output.fpn_position_encoding[-1])

    def prompt(self, view: Encoding, points: Points) -> list[Prediction]:
        """Outline what the points show. A lone one is ambiguous, and gets a whole, a part and a detail."""
        features = view.coarse + self.model.no_memory_embedding.view(-1, 1, 1)
        answers = self._decode(view, features, points, None, ambiguous=len(points) == 1)
        return answers if len(points) == 1 else [self._sharpen(view, features, points, answers[0])]

    def remember(self, view: Encoding, found: Prediction) -> Memory:
        side = 16 * view.coarse.shape[2]
        mask = F.interpolate(found.logits[None, None], (side, side), mode="bilinear").sigmoid()
        config = self.model.config
        mask = mask * config.sigmoid_scale_for_mem_enc + config.sigmoid_bias_for_mem_enc
        features, positions = self.model.memory_encoder(view.coarse, mask.to(view.coarse))
        return Memory(_tokens(features), _tokens(positions), found.pointer)

    def recall(self, view: Encoding, prompted: Memory, recent: Sequence[Memory]) -> Prediction:
        """Find the remembered object in a view of the same side. recent has the latest first."""
        model, attention, memories = self.model, self.model.memory_attention, [*recent, prompted]
        ages = model.memory_temporal_positional_encoding[[*range(len(recent)), -1]]
        pointers = torch.stack([memory.pointer for memory in memories]).view(-1, 1, model.mem_dim)
        keys = torch.cat([*(memory.features for memory in memories), pointers]).transpose(0, 1)[None]
        positions = [memory.positions + age for memory, age in zip(memories, ages, strict=True)]
        key_positions = torch.cat([*positions, self._pointer_ages(len(memories))]).transpose(0, 1)[None]
        queries = (_tokens(view.coarse) + 0.1 * view.positions).transpose(0, 1)[None]
        rotations = attention.rotary_emb(queries, _cells(view.coarse))
        for layer in attention.layers:
            queries = layer(queries, keys, key_positions, rotations, len(pointers))
        features = attention.layer_norm(queries)[0].mT.reshape(view.coarse.shape)
        answers = self._decode(view, features, [(0, 0, PADDING)], None, ambiguous=True)
        best = max(answers, key=lambda answer: answer.quality)
        if not len(cells := (best.logits > 0).nonzero()):
            return best
        (top, left), (bottom, right) = (
            torch.stack([cells.amin(dim=0), cells.amax(dim=0) + 1]) / len(best.logits)
        ).tolist()
        return self._sharpen(view, features, [(left, top, TOP_LEFT), (right, bottom, BOTTOM_RIGHT)], best)

    def _sharpen(self, view: Encoding, features: Tensor, points: Points, first: Prediction) -> Prediction:
        """An answer is vaguer in so small a view than in SAM's own. A second pass, given its logits, mends that."""
        return replace(first, logits=self._decode(view, features, points, first.logits, ambiguous=False)[0].logits)

    def _pointer_ages(self, count: int) -> Tensor:
        """The positions of that many pointers, latest first. Each is cut into several tokens."""
        from transformers.models.sam2_video.modeling_sam2_video import get_1d_sine_pe

        model, project = self.model, self.model.temporal_positional_encoding_projection_layer
        ages = torch.arange(1, count + 1) / (model.config.max_object_pointers_in_encoder - 1)
        positions = project(get_1d_sine_pe(ages, model.hidden_dim).to(project.weight))
        return positions.repeat_interleave(model.hidden_dim // model.mem_dim, dim=0)[:, None]

    def _decode(
        self,
        view: Encoding,
        features: Tensor,
        points: Points,
        prior: Tensor | None,
        ambiguous: bool,
    ) -> list[Prediction]:
        model, encoder = self.model, self.model.prompt_encoder
        given = torch.tensor(points, dtype=torch.float32, device=features.device).view(1, 1, -1, 3)
        places, kinds = given[..., :2] * encoder.input_image_size - 0.5, given[..., 2].long()
        sparse = encoder(places, kinds, None, None)[0]
        dense = encoder.no_mask_embed.weight.view(1, -1, 1, 1)
        if prior is not None:
            dense = encoder.mask_embed(prior[None, None].to(features))
        centres = (_cells(features) + 0.5) / features.shape[2]
        grid = model.shared_image_embedding(centres).T.reshape(features.shape)
        masks, qualities, tokens, presence = model.mask_decoder(features, grid, sparse, dense, ambiguous, view.fine)
        answers = zip(
            masks[0, 0].float(), qualities[0, 0].tolist(), model.object_pointer_proj(tokens[0, 0]), strict=True
        )
        return [Prediction(mask, quality, bool(presence > 0), pointer) for mask, quality, pointer in answers]


def _tokens(grid: Tensor) -> Tensor:
    return grid.flatten(2).permute(2, 0, 1)


def _cells(grid: Tensor) -> Tensor:
    """(h * w, 2): each cell's column and row."""
    return torch.cartesian_prod(*(torch.arange(side, device=grid.device) for side in grid.shape[2:])).flip(1)
