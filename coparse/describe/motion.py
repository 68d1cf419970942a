"""Choose a span's keyframes, and tie every frame to the keyframes on each side of it."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np

from coparse.describe.sizes import Sizes
from coparse.media.flow import grey, optical_flow, residual, warp
from coparse.media.images import Size, resize
from coparse.media.video import Frame
from coparse.system.workers import parallel, remembered

SUBPIXEL = 4  # stored flow is in quarters of a small pixel
CHANGED = 12  # a residual above this, out of 255, is not noise
BUSY = 0.12  # the change in a frame at which keyframes come at the full rate
VIOLENT = 0.7  # and past which they come faster still, up to every frame
IDLE = 0.2  # the share of the full rate that a still scene gets


def _doubled(plane: np.ndarray, size: Size) -> np.ndarray:
    return plane.repeat(2, axis=1).repeat(2, axis=0)[: size[0], : size[1]]


@dataclass(frozen=True)
class Motion:
    """The flow from each frame of a span to the keyframe before it and the one after, at half the small size."""

    keyframes: np.ndarray  # their positions
    flow: np.ndarray  # (frames, 2, 2, h, w) int16: the (dx, dy) to each of the two
    confidence: np.ndarray  # (frames, 2, h, w) uint8: how well the colours agree there. 0 if there is no such keyframe

    def follow(
        self, at: int, keyframe: int, size: Size, upsample: Callable[[np.ndarray, Size], np.ndarray] = _doubled
    ) -> tuple[np.ndarray, np.ndarray]:
        """Where the centre of each pixel of a frame lies in a keyframe beside it, or in itself if it is that keyframe.

        size is the small size. Gives (2, h, w) coordinates (y, x), and the (h, w) flow confidence out of 255.
        """
        points, side = np.indices(size) + 0.5, int(at < self.keyframes[keyframe])
        if at == self.keyframes[keyframe]:
            return points, np.full(size, 255, np.uint8)
        points += np.stack([upsample(plane, size) for plane in self.flow[at, side, ::-1]]) / SUBPIXEL
        return points, upsample(self.confidence[at, side], size)


class MotionEstimator:
    """The motion in one span, worked out as it is needed."""

    def __init__(self, frames: Sequence[Frame], sizes: Sizes) -> None:
        self.frames = frames
        self.small = [resize(frame.pixels, sizes.small) for frame in frames]
        self.greys = [grey(picture) for picture in self.small]

    @remembered
    def backward(self) -> list[np.ndarray]:
        """The flow from each frame but the first to the one before it."""
        return list(parallel(lambda pair: optical_flow(pair[1], pair[0]), pairwise(self.greys)))

    def keyframes(self, rate: float) -> np.ndarray:
        """The positions of the first frame, the last, and those between that share out the change evenly."""
        changes = np.array([self._change(at) for at in range(1, len(self.frames))])
        full = rate * np.diff([frame.time for frame in self.frames]).clip(1e-3)
        demand = np.maximum(full * (changes / BUSY).clip(IDLE, 1), (changes - VIOLENT) / (1 - VIOLENT)).clip(max=1)
        total = np.concatenate([[0], demand.cumsum()])
        marks = np.linspace(0, total[-1], math.ceil(total[-1] - 1e-6) + 1)
        return np.unique(np.abs(total - marks[:, None]).argmin(axis=1))

    def estimate(self, keyframes: np.ndarray) -> Motion:
        """Chain the flow between neighbouring frames, outwards from each keyframe."""
        height, width = ((side + 1) // 2 for side in self.greys[0].shape)
        flow = np.zeros((len(self.frames), 2, 2, height, width), np.int16)
        confidence = np.zeros((len(self.frames), 2, height, width), np.uint8)

        def chain(leg: tuple[int, int]) -> None:
            key, end = leg
            side, step = (0, 1) if end > key else (1, -1)
            total = None
            for at in range(key + step, end + step, step):
                hop = self.backward[at - 1] if side == 0 else optical_flow(self.greys[at], self.greys[at + 1])
                total = hop if total is None else hop + warp(total, hop)
                flow[at, side] = (SUBPIXEL * resize(total, (height, width))).round().transpose(2, 0, 1)
                confidence[at, side] = self._confidence(at, key, total, (height, width))

        _ = self.backward
        legs = [leg for first, last in pairwise(keyframes.tolist()) for leg in ((first, last), (last, first))]
        list(parallel(chain, legs))
        return Motion(keyframes, flow, confidence)

    def _change(self, at: int) -> float:
        """From 0 to about 1. The root lets a small animal in a still scene count."""
        hop = self.backward[at - 1]
        unexplained = (residual(self.small[at], self.small[at - 1], hop) > CHANGED).mean()
        travel = cv2.norm(hop, cv2.NORM_L1) / hop.size / max(hop.shape)
        return math.sqrt(unexplained) + 2 * travel

    def _confidence(self, at: int, key: int, flow: np.ndarray, size: tuple[int, int]) -> np.ndarray:
        error = cv2.blur(resize(residual(self.small[at], self.small[key], flow), size), (3, 3))
        return (254 / (1 + (error / 8) ** 2)).astype(np.uint8) // 8 * 8 + 1  # coarse steps compress well


def neighbouring_keyframes(keyframes: np.ndarray, at: int) -> tuple[tuple[int, int], tuple[float, float]]:
    """Which keyframes lie before and after a position, and the weight that their nearness gives them."""
    before, after = (
        max(int(keyframes.searchsorted(at)) - 1, 0),
        min(int(keyframes.searchsorted(at, "right")), len(keyframes) - 1),
    )
    since, until = at - keyframes[before], keyframes[after] - at
    share = until / (since + until) if since and until else 0.5
    return (before, after), (share, 1 - share)
