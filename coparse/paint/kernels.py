"""The per-pixel loops of painting. Probabilities are (h, w, labels) uint8, out of 255.

Most pixels are sure of their label, so the costly steps touch only the band of those that are not.
"""

import numpy as np
from numba import njit

SURE = 245


@njit(cache=True, nogil=True, fastmath=True)
def blend(before: np.ndarray, after: np.ndarray, moves: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """Fetch from two maps along (h, w, 4) moves, the (dx, dy) to each in pixels. weight is the first one's share."""
    height, width, labels = before.shape
    out = np.empty_like(before)
    for y in range(height):
        for x in range(width):
            x0 = min(max(int(x + moves[y, x, 0] + np.float32(0.5)), 0), width - 1)
            y0 = min(max(int(y + moves[y, x, 1] + np.float32(0.5)), 0), height - 1)
            x1 = min(max(int(x + moves[y, x, 2] + np.float32(0.5)), 0), width - 1)
            y1 = min(max(int(y + moves[y, x, 3] + np.float32(0.5)), 0), height - 1)
            share = np.int32(256 * weight[y, x])
            for label in range(labels):
                out[y, x, label] = (share * before[y0, x0, label] + (256 - share) * after[y1, x1, label] + 128) >> 8
    return out


@njit(cache=True, nogil=True)
def leaders(probabilities: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each pixel's most probable column, and that probability."""
    height, width, labels = probabilities.shape
    flat = probabilities.reshape(-1, labels)
    best, top = np.zeros(height * width, np.uint8), np.zeros(height * width, np.uint8)
    for pixel in range(len(flat)):
        for label in range(labels):
            if flat[pixel, label] > top[pixel]:
                best[pixel], top[pixel] = label, flat[pixel, label]
    return best.reshape(height, width), top.reshape(height, width)


@njit(cache=True, nogil=True, fastmath=True)
def mean_field(
    prior: np.ndarray, colours: np.ndarray, offsets: np.ndarray, reach: float, pull: float, floor: float, steps: int
) -> np.ndarray:
    """Pull each unsure pixel to the labels of those at the offsets whose colour is within about `reach` of its own.

    floor is added to the prior of every label that has any, so that it can be overturned.
    """
    height, width, labels = prior.shape
    flat, lab = prior.reshape(-1, labels), colours.reshape(-1, 3)
    band = np.flatnonzero(leaders(prior)[1] < SURE)
    others, likeness = np.empty((len(band), len(offsets)), np.int32), np.empty((len(band), len(offsets)), np.float32)
    for at, pixel in enumerate(band):
        y, x, total = pixel // width, pixel % width, np.float32(1e-3)
        for tap in range(len(offsets)):
            other = min(max(y + offsets[tap, 0], 0), height - 1) * width + min(max(x + offsets[tap, 1], 0), width - 1)
            others[at, tap], likeness[at, tap] = other, _likeness(lab[pixel], lab[other], reach)
            total += likeness[at, tap]
        for tap in range(len(offsets)):
            likeness[at, tap] *= np.float32(pull / 255) / total
    current, update, odds = flat.copy(), np.zeros((len(band), labels), np.uint8), np.empty(labels, np.float32)
    for _ in range(steps):
        for at, pixel in enumerate(band):
            total = np.float32(1e-9)
            for label in range(labels):
                odds[label] = 0
                if flat[pixel, label]:
                    support = np.float32(0)
                    for tap in range(len(offsets)):
                        support += likeness[at, tap] * current[others[at, tap], label]
                    odds[label] = (flat[pixel, label] + np.float32(255 * floor)) * np.exp(support)
                    total += odds[label]
            for label in range(labels):
                update[at, label] = 255 * odds[label] / total + 0.5
        for at, pixel in enumerate(band):
            for label in range(labels):
                current[pixel, label] = update[at, label]
    return current.reshape(prior.shape)


@njit(cache=True, nogil=True, fastmath=True)
def snap(
    mask: np.ndarray, band: np.ndarray, probabilities: np.ndarray, small: np.ndarray, full: np.ndarray, reach: float
) -> None:
    """Relabel in place the full-size pixels under the band's cells, by joint bilateral upsampling over 3x3 cells."""
    (rows, columns, labels), (height, width) = probabilities.shape, mask.shape
    tall, wide, votes = np.float32(height / rows), np.float32(width / columns), np.empty(labels, np.float32)
    for cell in np.flatnonzero(band):
        row, column = cell // columns, cell % columns
        for y in range(row * height // rows, (row + 1) * height // rows):
            for x in range(column * width // columns, (column + 1) * width // columns):
                votes[:] = 0
                for v in range(max(row - 1, 0), min(row + 2, rows)):
                    near = max(np.float32(1.5) - abs((y + np.float32(0.5)) / tall - v - np.float32(0.5)), np.float32(0))
                    for u in range(max(column - 1, 0), min(column + 2, columns)):
                        weight = np.float32(1.5) - abs((x + np.float32(0.5)) / wide - u - np.float32(0.5))
                        weight = max(weight, np.float32(0)) * near * _likeness(full[y, x], small[v, u], reach)
                        for label in range(labels):
                            votes[label] += weight * probabilities[v, u, label]
                mask[y, x] = votes.argmax()


@njit(cache=True, nogil=True, fastmath=True, inline="always")
def _likeness(one: np.ndarray, other: np.ndarray, reach: float) -> np.float32:
    """From 1 down to 0 with the distance of two uint8 colours. Its long tail leaves an odd colour some neighbours."""
    a, b, c = np.int32(one[0]) - other[0], np.int32(one[1]) - other[1], np.int32(one[2]) - other[2]
    far = np.float32(1) + np.float32(a * a + b * b + c * c) * np.float32(1 / reach**2)
    return np.float32(1) / (far * far)
