"""Mean-field inference over pixels. Probabilities are (labels, h, w) uint8, out of 255.

Most pixels are sure of their label, so only the strips of a row that hold an unsure one are worked on. A strip is long,
and is indexed without a sign, because only then does the compiler turn its loops into vector instructions.
"""

import numpy as np
from numpy import float32, uint64

from coparse.paint.kernels import affinity, kernel, most_probable

SURE = 245
STRIP = 64
SPARSE = 0.05  # a label with less than about this share of a pixel's neighbours has its votes weighted no higher


@kernel
def mean_field(
    prior: np.ndarray,
    guide: np.ndarray,
    offsets: np.ndarray,
    bandwidth: float,
    pairwise: float,
    floor: float,
    steps: int,
) -> np.ndarray:
    """Pull each unsure pixel to the labels of its neighbours whose (4, h, w) guide is within `bandwidth` of its own.

    Its neighbours lie at each offset and its opposite. A label's votes are divided by the root of its share of them, so
    that a leg or a beak is not outvoted. floor is added to the prior of each label that has any, so that it can win.
    """
    (labels, _, width), margin, top = prior.shape, np.abs(offsets).max(), most_probable(prior)[1]
    strips, line = _strips(top), width + 2 * margin + STRIP
    places = (strips[:, 0] + margin) * line + strips[:, 1] + margin  # in padded planes
    shifts = offsets[:, 0] * line + offsets[:, 1]
    guide, first, result = _padded(guide, margin), _padded(prior, margin), prior.copy()
    weights = np.empty((len(strips), len(shifts), 2, STRIP), float32)
    odds, (support, share, total) = np.empty((labels, STRIP), float32), np.empty((3, STRIP), float32)
    for step in range(steps):
        current = _padded(result, margin) if step else first
        for strip, place in enumerate(places):
            if not step:
                _weigh(guide, place, shifts, float32(1 / bandwidth**2), weights[strip])
            here, total[:] = uint64(place), 1e-3
            for label in range(labels):
                support[:], share[:], present = 0, 0, np.uint8(0)
                for x in range(uint64(STRIP)):
                    present |= first[label, here + x]
                for tap in range(len(shifts) if present else 0):
                    ahead, behind = uint64(place + shifts[tap]), uint64(place - shifts[tap])
                    for x in range(uint64(STRIP)):
                        one, other = float32(current[label, ahead + x]), float32(current[label, behind + x])
                        support[x] += weights[strip, tap, 0, x] * one + weights[strip, tap, 1, x] * other
                        share[x] += one + other
                for x in range(uint64(STRIP)):
                    votes = support[x] / np.sqrt(share[x] / float32(510 * len(shifts)) + float32(SPARSE))
                    odds[label, x] = votes if first[label, here + x] else float32(0)
                    total[x] += odds[label, x]
            share[:] = 1e-9
            for label in range(labels):
                for x in range(uint64(STRIP)):
                    own, gain = float32(first[label, here + x]), _exp(float32(pairwise) * odds[label, x] / total[x])
                    odds[label, x] = (own + float32(255 * floor)) * gain if own else float32(0)
                    share[x] += odds[label, x]
            y, left = strips[strip, 0], uint64(strips[strip, 1])
            for label in range(labels):
                for x in range(uint64(min(STRIP, width - strips[strip, 1]))):
                    new = np.uint8(float32(255) * odds[label, x] / share[x] + float32(0.5))
                    result[label, y, left + x] = new if top[y, left + x] < SURE else first[label, here + x]
    return result


@kernel
def _weigh(guide: np.ndarray, place: int, shifts: np.ndarray, falloff: float32, weights: np.ndarray) -> None:
    """Fill in (shifts, 2, STRIP): how like each pixel of a strip is to the one at each shift, and at its opposite."""
    for tap in range(len(shifts)):
        for side in range(2):
            here, there = uint64(place), uint64(place + (1 - 2 * side) * shifts[tap])
            for x in range(uint64(STRIP)):
                squares = np.int32(0)
                for plane in range(4):
                    squares += (np.int32(guide[plane, here + x]) - np.int32(guide[plane, there + x])) ** 2
                weights[tap, side, x] = affinity(float32(np.int32(squares)), falloff)


@kernel
def _strips(top: np.ndarray) -> np.ndarray:
    """The (y, x) at which each starts, so that together they hold all the unsure pixels."""
    height, width = top.shape
    strips, count = np.empty((height * (width // STRIP + 1), 2), np.int64), 0
    for y in range(height):
        x = 0
        while x < width:
            if top[y, uint64(x)] < SURE:
                strips[count, 0], strips[count, 1] = y, x
                count, x = count + 1, x + STRIP
            else:
                x += 1
    return strips[:count]


@kernel
def _padded(planes: np.ndarray, margin: int) -> np.ndarray:
    """Each plane with its edges repeated, so far that no strip's neighbour falls outside, and flattened."""
    count, height, width = planes.shape
    padded = np.empty((count, height + 2 * margin, width + 2 * margin + STRIP), np.uint8)
    for plane in range(count):
        for y in range(padded.shape[1]):
            row, into = planes[plane, min(max(y - margin, 0), height - 1)], padded[plane, y, margin:]
            padded[plane, y, :margin], into[width:] = row[0], row[-1]
            for x in range(width):
                into[x] = row[x]
    return padded.reshape(count, -1)


@kernel
def _exp(x: float32) -> float32:
    """Within 0.2% from 0 to 6. The library's own has no vector form."""
    x *= float32(1 / 32)
    power = float32(1) + x * (float32(1) + x * (float32(1 / 2) + x * float32(1 / 6)))
    for _ in range(5):
        power *= power
    return power
