"""Let a label take the adjoining pixels that have its strokes' colours: the halos and gaps that patches cannot see."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from coparse.media.images import resize_nearest

LEVELS, GRAINS = 24, 6  # steps of each of Y, Cr and Cb, and of the contrast among neighbouring pixels
BLUR = (1.2, 0.7, 0.7, 2.5)  # of a histogram, in those steps
INNER = 80  # the weight, among a label's present colours, of a patch that is not at its edge and so is no halo
TRACE = 0.1  # a shade fits a label if it is at least this share as common under its strokes as in the span
ODDS = 3.0  # and so many times commoner there than in the label that the pixel has
UNDRAWN = 5.0  # or so many times more again, if that label has no stroke to speak for it
UNSEEN = 0.3  # the odds that are left to a shade that is under no stroke
HELD, TAKEN = 0.3, 0.9  # a label that has this share of a connected area that fits it takes this share of the rest

_LUMA = (np.arange(256) * LEVELS // 256).astype(np.int32)
_CHROMA = ((np.arange(256) - 64) * LEVELS // 128).clip(0, LEVELS - 1).astype(np.int32)
_GRAIN = np.log2(np.arange(256) / 4 + 1).clip(max=GRAINS - 1).astype(np.int32)
_SQUARE = np.ones((3, 3), np.uint8)


def shades(picture: np.ndarray) -> np.ndarray:
    """(h, w): each pixel's colour and grain, as one number. Grain tells smooth ice from grey trousers."""
    luma, red, blue = cv2.split(cv2.cvtColor(picture, cv2.COLOR_RGB2YCrCb))
    grain = cv2.morphologyEx(luma, cv2.MORPH_GRADIENT, _SQUARE)
    colour = (cv2.LUT(luma, _LUMA) * LEVELS + cv2.LUT(red, _CHROMA)) * LEVELS + cv2.LUT(blue, _CHROMA)
    return np.asarray(colour * GRAINS + cv2.LUT(grain, _GRAIN))


def histogram(found: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    """The smoothed share of each shade among those found."""
    from scipy.ndimage import gaussian_filter

    counts = np.bincount(found.ravel(), weights, LEVELS**3 * GRAINS)
    shares = (counts / counts.sum()).astype(np.float32).reshape(LEVELS, LEVELS, LEVELS, GRAINS)
    return gaussian_filter(shares, BLUR, mode="constant").ravel()


@dataclass(frozen=True)
class Palette:
    """Histograms of shades, by column."""

    drawn: Mapping[int, np.ndarray]  # under the strokes
    held: Mapping[int, np.ndarray]  # where the method has put each label in a span
    usual: np.ndarray  # in all of that span

    @classmethod
    def of(cls, drawn: Mapping[int, np.ndarray], keyframes: Sequence[np.ndarray], won: np.ndarray) -> "Palette":
        """keyframes holds their shades, and won is the (keyframes, h, w) uint8 column of each patch."""
        found = np.stack([each[::2, ::2] for each in keyframes])
        edges = [cv2.morphologyEx(each, cv2.MORPH_GRADIENT, _SQUARE) for each in won]
        columns, edge = (np.stack([resize_nearest(one, found.shape[1:]) for one in each]) for each in (won, edges))
        weights = np.where(edge, 1, INNER)
        held = {int(each): histogram(found[columns == each], weights[columns == each]) for each in np.unique(columns)}
        return cls(drawn, held, histogram(found) + 1e-7)

    def flood(
        self, planes: Mapping[int, np.ndarray], found: np.ndarray, fixed: Container[int], things: Container[int]
    ) -> None:
        """Spread the drawn columns but the fixed ones, in place. planes holds a picture's probabilities, by column.

        found is its shades. Scenery takes nothing from scenery, as the sky among twigs belongs to the tree, and nothing
        takes from "none of the labels", which has every colour.
        """
        before = {
            column: plane - HELD for column, plane in planes.items() if column in self.drawn and column not in fixed
        }
        claims = {
            column: plane * self.held.get(column, self.usual)[found] * (1 if column in self.drawn else UNDRAWN)
            for column, plane in planes.items()
        }
        claimed, least = sum(claims.values()), TRACE * self.usual[found]
        for column, surplus in before.items():
            fitting = self.drawn[column][found] > np.maximum(least, ODDS * (claimed - claims[column]))
            areas = cv2.connectedComponents(fitting.view(np.uint8), connectivity=4)[1]
            joined = np.bincount(areas.ravel(), surplus.ravel()) > 0
            share, own = np.float32(TAKEN) * (fitting & joined[areas]), planes[column]
            for other, plane in planes.items():
                if other not in (0, column) and (other in things or column in things):
                    own += share * plane
                    plane -= share * plane

    def tint(self, column: int) -> np.ndarray:
        """How far each shade speaks for a column: about 0 for those of its strokes, and less for others."""
        odds = np.log(self.drawn[column] / self.usual + UNSEEN)
        return odds - self.drawn[column] @ odds
