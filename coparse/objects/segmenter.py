"""SAM on windows of whole frames. A crop costs a tenth of SAM's own 1024-pixel input, and shows its object as large."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch

from coparse.networks.sam import BOTTOM_RIGHT, INSIDE, OUTSIDE, TOP_LEFT, Encoding, Memory, Prediction, Sam
from coparse.objects.masks import Box, Mask, crop, pixels_of
from coparse.system.devices import exclusive

SMALLEST = 160  # the side of a view
ZOOM = 1.5  # a view has this many pixels across for each of its window's, if its side allows

Point = tuple[float, float]  # x and y, as shares of the frame


@dataclass(frozen=True)
class View:
    window: Box
    side: int
    encoding: Encoding


@dataclass(frozen=True)
class Outline:
    view: View
    prediction: Prediction
    mask: Mask


@dataclass(frozen=True)
class Segmenter:
    """side is the most pixels across a view. Any thread may use it."""

    sam: Sam
    side: int

    def view(self, picture: np.ndarray, window: Box, side: int | None = None) -> View:
        wanted = ZOOM * picture[pixels_of(window, picture.shape[:2])][..., 0].size ** 0.5
        side = side or min(max(32 * round(wanted / 32), SMALLEST), self.side)
        weight = next(self.sam.parameters())
        with torch.no_grad(), exclusive(weight.device):
            image = torch.from_numpy(crop(picture, window, (side, side))).permute(2, 0, 1)[None].to(weight) / 255
            return View(window, side, self.sam.encode(image))

    def prompt(
        self, view: View, box: Box | None = None, inside: Sequence[Point] = (), outside: Sequence[Point] = ()
    ) -> list[Outline]:
        """One outline, or three for a lone point."""
        points: list[tuple[Box | Point, int]] = [] if box is None else [(box[:2], TOP_LEFT), (box[2:], BOTTOM_RIGHT)]
        points += [*((point, INSIDE) for point in inside), *((point, OUTSIDE) for point in outside)]
        first, sides = view.window[:2], view.window[2:] - view.window[:2]
        local = [(x, y, kind) for point, kind in points for x, y in [((np.array(point) - first) / sides).tolist()]]
        with torch.no_grad(), exclusive(view.encoding.coarse.device):
            return [_outline(view, prediction) for prediction in self.sam.prompt(view.encoding, local)]

    def remember(self, outline: Outline) -> Memory:
        with torch.no_grad(), exclusive(outline.view.encoding.coarse.device):
            return self.sam.remember(outline.view.encoding, outline.prediction)

    def recall(self, view: View, prompted: Memory, recent: Sequence[Memory]) -> Outline:
        with torch.no_grad(), exclusive(view.encoding.coarse.device):
            found = _outline(view, self.sam.recall(view.encoding, prompted, recent))
        return replace(found, mask=found.mask.without_specks())


def _outline(view: View, prediction: Prediction) -> Outline:
    return Outline(view, prediction, Mask.of(view.window, prediction.logits.cpu().numpy()))
