"""Lay the masks of a span's labelled objects over a frame's other labels."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from coparse.objects.masks import Mask

FIRM = 1.0  # a smaller object takes a pixel from a larger one if its logit is above this, or above the other's


@dataclass(frozen=True)
class Layer:
    """One object through one span."""

    masks: Mapping[int, Mask]  # by position
    column: int
    confidence: float
    number: int  # its id, or 0 if it is scenery
    parts: tuple[int, ...] = ()  # the columns that show through it, as a face does through a person
    hinted: bool = False  # if so, the user has given its label


def lay(layers: tuple[Layer, ...], at: int, columns: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Change a frame's mask of columns, and its reduced scores, in place. Return its (h, w) uint16 ids."""
    ids, below, claims = np.zeros(columns.shape, np.uint16), columns.copy(), np.zeros(columns.shape, np.half)
    here = [(layer, layer.masks[at]) for layer in layers if at in layer.masks]
    for layer, mask in sorted(here, key=lambda pair: -pair[1].area):
        area, logits = mask.draw(columns.shape)
        taken = logits > claims[area]
        if layer.parts:
            taken &= ~np.isin(below[area], layer.parts)
        columns[area][taken], ids[area][taken] = layer.column, layer.number
        claims[area][taken] = logits[taken].clip(max=FIRM)

        area, logits = mask.draw(scores.shape[:2])
        soft = scores[area].astype(np.float32)
        share = (1 - soft[..., list(layer.parts)].sum(axis=2) / 255).clip(0) / (1 + np.exp(-logits))
        own = np.zeros(scores.shape[2], np.float32)
        own[0] = 255 * (1 - layer.confidence)
        own[layer.column] += 255 * layer.confidence
        scores[area] = soft + share[..., None] * (own - soft) + 0.5
    return ids
