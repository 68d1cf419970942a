"""Lay the masks of a span's labelled objects over a frame's other labels."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from coparse.describe.sizes import with_area
from coparse.media.images import resize_quickly
from coparse.objects.masks import Area, Mask, padded, pixels_of, sides_of, window_of
from coparse.paint.edges import DenseCrf, to_mask

# SAM's mask is coarse, and so is one carried between two of its own. A dense CRF fits each to the frame's edges.
FIT = DenseCrf(radius=8.0, taps=16, bandwidth=5.0, roughness=0, pairwise=5.0, floor=0.02, steps=4)
PIXELS, ROOM = 256 * 256, 0.08  # the most that it works on, and its margin as a share of the object's longer side
SMALL = 12  # pixels across an object below which its radius shrinks too, or the surroundings would outvote it
TEMPERATURE, BIAS = 3.0, 0.5  # on SAM's logits. The bias keeps the thin parts that mixing two masks wears away


@dataclass(frozen=True)
class Layer:
    """One object through one span."""

    masks: Mapping[int, Mask]  # by position
    column: int
    confidence: float
    number: int  # its id, or 0 if it is scenery
    parts: tuple[int, ...] = ()  # the columns that show through it, as a face does through a person
    hinted: bool = False  # if so, the user has given its label


def lay(layers: tuple[Layer, ...], at: int, pixels: np.ndarray, columns: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Change a frame's mask of columns, and its reduced scores, in place. Return its (h, w) uint16 ids.

    A smaller object lies over a larger one.
    """
    ids, below = np.zeros(columns.shape, np.uint16), columns.copy()
    here = [(layer, layer.masks[at]) for layer in layers if at in layer.masks]
    for layer, mask in sorted(here, key=lambda pair: -pair[1].area):
        area, taken = fitted(mask, pixels)
        if layer.parts:
            taken &= ~np.isin(below[area], layer.parts)
        columns[area][taken], ids[area][taken] = layer.column, layer.number

        area, logits = mask.draw(scores.shape[:2])
        soft = scores[area].astype(np.float32)
        share = (1 - soft[..., list(layer.parts)].sum(axis=2) / 255).clip(0) / (1 + np.exp(-logits))
        own = np.zeros(scores.shape[2], np.float32)
        own[0] = 255 * (1 - layer.confidence)
        own[layer.column] += 255 * layer.confidence
        scores[area] = soft + share[..., None] * (own - soft) + 0.5
    return ids


def fitted(mask: Mask, pixels: np.ndarray) -> tuple[Area, np.ndarray]:
    """The pixels round a mask, and which of them it takes."""
    area = pixels_of(padded(mask.box, pixels.shape[:2], ROOM), pixels.shape[:2])
    source, window = np.ascontiguousarray(pixels[area]), window_of(area, pixels.shape[:2])
    size = source.shape[:2] if source[..., 0].size <= PIXELS else with_area(source.shape[:2], PIXELS)
    inside = (255 / (1 + np.exp(-(mask.over(window, size) + BIAS) / TEMPERATURE))).round().astype(np.uint8)
    picture = resize_quickly(source, size)
    reach = np.clip((sides_of(mask.box) * pixels.shape[1::-1]).max() / SMALL, 1 / FIT.radius, 1)
    return area, to_mask(FIT(np.stack([255 - inside, inside]), picture, reach), picture, source) > 0
