"""Bring a span's keyframes into line with its video's strokes, more finely than a method's patches can."""

from collections.abc import Container, Mapping, Sequence

import cv2
import numpy as np
import torch
from torch import Tensor

from coparse.describe.description import Span
from coparse.describe.rows import Rows
from coparse.hints.exemplars import Exemplar, Exemplars
from coparse.hints.palette import Palette, histogram, shades
from coparse.hints.small import Sighting, sight
from coparse.labellers.base import Task, Verdict
from coparse.labellers.hinted import is_thing
from coparse.media.images import resize_nearest, resize_quickly

CLEAR = 10.0  # the logits of a clear lead, unless the method hardly ever leads by so much
SLOPE, TINT = 8.0, 0.05  # a small thing's logits for each unit of depth, and the depth that its colours are worth
BEHIND = 2.0  # the logits by which it trails on patches, so that they say what is round it and grow no halo


class Retouch:
    """Paint from its (patches, columns) logits in place of the method's, and call it on each keyframe's pixels."""

    def __init__(
        self, span: Span, patches: Rows, logits: Tensor, verdict: Verdict, exemplars: Exemplars, task: Task
    ) -> None:
        grid = span.patches.shape
        drawn = {column: exemplars[label] for column, label in enumerate(verdict.labels) if exemplars.get(label)}
        self.things = {column for column, label in enumerate(verdict.labels) if is_thing(label, task)}
        self.small = _small(patches, logits.unflatten(0, grid), verdict, drawn, self.things)
        # Complete tags must go somewhere, so a small thing takes much that no tag fits. Once every tag is drawn, it
        # keeps to where it is seen. Until then, a stroke says only "this too".
        confined = task.complete and exemplars.keys() >= set(verdict.labels[1:])
        self.logits = logits.clone()
        for column, seen in self.small.items():
            lead = SLOPE * seen.depth.maximum(seen.sure).flatten()
            behind = _best(logits, but=[*self.small]) + lead.clamp(max=-BEHIND)
            self.logits[:, column] = torch.where(seen.near.flatten() | confined, behind, logits[:, column])

        self.shades = [
            shades(resize_quickly(span.pictures.decode(number), span.ids.shape[1:])) for number in range(grid[0])
        ]
        colours = {
            column: histogram(np.hstack([each.shades for each in own]), np.hstack([each.trust for each in own]))
            for column, own in drawn.items()
        }
        self.palette = Palette.of(colours, self.shades, self.logits.argmax(dim=1).view(grid).byte().numpy())
        self.tints = {column: TINT * self.palette.tint(column) for column in self.small}

    def __call__(self, probabilities: np.ndarray, number: int, used: np.ndarray) -> np.ndarray:
        """Retouch a keyframe's (used columns, h, w) uint8 probabilities."""
        size, shares = probabilities.shape[1:], probabilities / np.float32(255)
        planes = dict(zip(np.flatnonzero(used).tolist(), shares, strict=True))
        found = resize_nearest(self.shades[number], size)
        for column, seen in self.small.items():
            if column in planes and seen.near[number].any():
                depth, sure = (
                    cv2.resize(each[number].numpy(), size[::-1], interpolation=cv2.INTER_CUBIC)
                    for each in (seen.depth, seen.sure)
                )
                planes[column] += np.exp(SLOPE * np.maximum(depth + self.tints[column][found], sure))
        shares /= shares.sum(axis=0) + 1e-6
        self.palette.flood(planes, found, self.small, self.things)
        return (255 * shares + 0.5).astype(np.uint8)


def _small(
    patches: Rows, logits: Tensor, verdict: Verdict, drawn: Mapping[int, Sequence[Exemplar]], things: Container[int]
) -> dict[int, Sighting]:
    """The drawn things that are small in a span, if it has any other label to put round them."""
    clear = float(logits.topk(2).values.diff().abs().nan_to_num().quantile(0.9).clamp(1, CLEAR))

    def lead(scores: Tensor, column: int) -> Tensor:
        return ((scores[..., column] - _best(scores, but=[column])) / clear).nan_to_num().clamp(-2, 2)

    small = {}
    for column in filter(things.__contains__, drawn):
        own = [(each, float(each.weights @ lead(verdict.score(each.rows), column))) for each in drawn[column]]
        rivals = [each for other in drawn if other != column for each in drawn[other]]
        if seen := sight(patches.features, lead(logits, column), own, rivals):
            small[column] = seen
    return small if _best(logits, but=[*small]).isfinite().all() else {}


def _best(logits: Tensor, but: Sequence[int]) -> Tensor:
    return logits.index_fill(-1, torch.tensor(but, dtype=torch.long), -torch.inf).amax(dim=-1)
