"""The background of a fixed camera: a subspace, and how far each pixel strays from it when nothing moves."""

from collections.abc import Sequence

import numpy as np

from coparse.assist.foreground.admm import condense, solve
from coparse.assist.foreground.groups import SIDES, Groups
from coparse.assist.foreground.subspace import orthonormal, turn

LEAST_NOISE, LIGHT_NOISE = 4.0, 0.03  # noise is at least this many levels, and this share of the brightness
FORGETTING = 0.02  # the weight of one frame in a pixel's noise
OUTLIER = 3.0  # in units of noise
LEVEL_WEIGHTS = (1 / np.array(SIDES)) / (1 / np.array(SIDES)).sum()  # or large groups would hide small things
MEND_EVERY = 500  # frames, after which the basis is rid of rounding errors


class Background:
    """It starts from some (height, width, 3) uint8 frames, in which each pixel mostly shows the background."""

    def __init__(self, frames: Sequence[np.ndarray], rank: int, lam: float, step: float) -> None:
        self.lam, self.step, self.seen = lam, step, 0
        stack = np.stack([_planes(frame) for frame in frames])  # (frames, 3, h, w)
        self.picture = _quantile(stack, 0.5)
        stack -= self.picture
        distances = np.sqrt(np.einsum("tchw,tchw->thw", stack, stack) / 3)
        noise = np.maximum(2 * _quantile(distances, 0.25), LEAST_NOISE)  # traffic would swell a median
        stack *= (distances < OUTLIER * noise)[:, None]  # what passed by must not enter the subspace
        changes = stack.reshape(len(stack), -1)
        modes = np.linalg.eigh(changes @ changes.T)[1].T[::-1][: rank - 1] @ changes
        self.basis = orthonormal(np.vstack([self.picture.ravel(), modes[modes.any(axis=1)]]))  # (rank, 3 h w)
        self.w, self.variance = self.basis @ self.picture.ravel(), noise**2

    def split(self, pixels: np.ndarray, groups: Groups) -> tuple[np.ndarray, np.ndarray]:
        """Solve for one frame, and learn from it.

        Give two (h, w) maps: the share of the residual that is foreground, and that residual's size in units of noise.
        """
        frame = _planes(pixels)
        variance = np.maximum(self.variance, np.maximum(LIGHT_NOISE * self.picture.mean(axis=0), LEAST_NOISE) ** 2)
        # Solving for the change in w keeps the numbers small enough for float32.
        basis, count = self.basis.reshape(-1, *frame.shape), groups.members.shape[1]
        rows = condense(basis, frame - self.picture, 1 / (3 * variance), groups.cells, count)
        costs = np.sqrt(groups.areas)
        costs[groups.members] *= LEVEL_WEIGHTS[:, None]
        change, shares = solve(rows, groups.members, costs, self.lam)
        self.w += change
        share, residual = shares[groups.cells], frame - (self.w @ self.basis).reshape(frame.shape)
        squares = np.einsum("chw,chw->hw", residual, residual) / 3
        self.variance += (share == 0) * (np.minimum(squares, OUTLIER**2 * variance) - self.variance) * FORGETTING
        turn(self.basis, self.w, (residual * (1 - share)).ravel(), self.step)
        self.seen += 1
        if self.seen % MEND_EVERY == 0:
            self.basis = orthonormal(self.basis)
        self.picture = (self.w @ self.basis).reshape(frame.shape)
        return share, np.sqrt(squares / variance)


def _planes(pixels: np.ndarray) -> np.ndarray:
    """(3, h, w) float32, from 1: a black frame would span no subspace."""
    return np.ascontiguousarray(pixels.transpose(2, 0, 1)) + np.float32(1)


def _quantile(stack: np.ndarray, share: float) -> np.ndarray:
    return np.sort(stack, axis=0)[int(share * len(stack))].copy()  # it is always one of the values
