"""The per-pixel loops that fetch and compare probabilities, which are (labels, h, w) uint8, out of 255."""

import numpy as np
from numba import njit
from numpy import float32

from coparse.describe.motion import SUBPIXEL

# No fastmath: with it, freshly compiled code rounds otherwise than cached code, and a first run would differ.
kernel = njit(cache=True, nogil=True, error_model="numpy")


@kernel
def blend(
    before: np.ndarray, after: np.ndarray, flow: np.ndarray, confidence: np.ndarray, weights: tuple[float, float]
) -> np.ndarray:
    """Fetch from two maps along one frame's flow, and mix them by its flow confidence, times their weights.

    See Motion for flow and confidence, whose grid may be coarser than the maps.
    """
    (labels, height, width), (_, rows, columns) = before.shape, confidence.shape
    down, across = float32(height / rows / (2 * SUBPIXEL)), float32(width / columns / (2 * SUBPIXEL))
    cell_of = ((2 * np.arange(width) + 1) * columns // (2 * width)).astype(np.uint32)
    out, sources, shares = np.empty_like(before), np.empty((2, width), np.uint32), np.empty(width, np.uint16)
    first, second = before.reshape(labels, -1), after.reshape(labels, -1)
    for y in range(height):
        row = (2 * y + 1) * rows // (2 * height)
        for side in range(2):
            for x in range(width):
                u = np.int32(float32(x) + across * flow[side, 0, row, cell_of[x]] + float32(0.5))
                v = np.int32(float32(y) + down * flow[side, 1, row, cell_of[x]] + float32(0.5))
                sources[side, x] = min(max(v, 0), height - 1) * width + min(max(u, 0), width - 1)
        for x in range(width):
            one, other = (
                float32(weights[0]) * confidence[0, row, cell_of[x]],
                float32(weights[1]) * confidence[1, row, cell_of[x]],
            )
            shares[x] = float32(256) * one / (one + other + float32(1e-9))
        for label in range(labels):
            for x in range(width):
                mixed = shares[x] * first[label, sources[0, x]] + (256 - shares[x]) * second[label, sources[1, x]]
                out[label, y, x] = np.int32(mixed + 128) >> 8
    return out


@kernel
def most_probable(probabilities: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each pixel's most probable label, and that probability."""
    labels, height, width = probabilities.shape
    flat = probabilities.reshape(labels, -1)
    best, top = np.zeros(height * width, np.uint8), flat[0].copy()
    for label in range(1, labels):
        for pixel in range(height * width):
            best[pixel] = label if flat[label, pixel] > top[pixel] else best[pixel]
            top[pixel] = max(top[pixel], flat[label, pixel])
    return best.reshape(height, width), top.reshape(height, width)


@kernel
def bilateral_upsample(
    mask: np.ndarray, band: np.ndarray, probabilities: np.ndarray, small: np.ndarray, full: np.ndarray, bandwidth: float
) -> None:
    """Relabel in place the full-size pixels under the cells that band lists, by joint bilateral upsampling over 3x3."""
    (labels, rows, columns), (height, width) = probabilities.shape, mask.shape
    (tops, downs), (lefts, acrosses) = _cells(height, rows), _cells(width, columns)
    cells, colours, rivals = np.empty(9, np.uint32), np.empty((3, 9), float32), np.empty(labels, np.uint8)
    flat, weights, falloff = probabilities.reshape(labels, -1), np.empty(9, float32), float32(1 / bandwidth**2)
    for cell in band:
        row, column, count = cell // columns, cell % columns, 0
        for tap in range(9):
            v, u = min(max(row + tap // 3 - 1, 0), rows - 1), min(max(column + tap % 3 - 1, 0), columns - 1)
            cells[tap] = v * columns + u
            for channel in range(3):
                colours[channel, tap] = small[np.uint32(v), np.uint32(u), channel]
        for label in range(labels):
            most = np.uint8(0)
            for tap in range(9):
                most = max(most, flat[label, cells[tap]])
            rivals[count] = label
            count += most * labels >= 128  # with less in every cell, it cannot win
        for y in range(tops[row], tops[row + 1]):
            for x in range(lefts[column], lefts[column + 1]):
                red, green, blue = float32(full[y, x, 0]), float32(full[y, x, 1]), float32(full[y, x, 2])
                for tap in range(9):
                    squares = (
                        (red - colours[0, tap]) ** 2 + (green - colours[1, tap]) ** 2 + (blue - colours[2, tap]) ** 2
                    )
                    weights[tap] = downs[y, tap // 3] * acrosses[x, tap % 3] * affinity(squares, falloff)
                winner, winning = mask[y, x], float32(-1)
                for rival in range(count):
                    votes = float32(0)
                    for tap in range(9):
                        votes += weights[tap] * float32(flat[rivals[rival], cells[tap]])
                    winner, winning = rivals[rival] if votes > winning else winner, max(votes, winning)
                mask[y, x] = winner


@kernel
def colour_planes(picture: np.ndarray) -> np.ndarray:
    """RGB as four planes: Y, Cr, Cb and an empty one. Y counts for little, as shade does not change a label."""
    height, width, _ = picture.shape
    flat, planes = picture.reshape(-1), np.zeros((4, height * width), np.uint8)
    for pixel in range(height * width):
        red, green, blue = float32(flat[3 * pixel]), float32(flat[3 * pixel + 1]), float32(flat[3 * pixel + 2])
        light = float32(0.299) * red + float32(0.587) * green + float32(0.114) * blue
        planes[0, pixel] = float32(0.15) * light + float32(0.5)
        planes[1, pixel] = float32(0.713) * (red - light) + float32(128.49)
        planes[2, pixel] = float32(0.564) * (blue - light) + float32(128.49)
    return planes.reshape(4, height, width)


@kernel
def affinity(squares: float32, falloff: float32) -> float32:
    """From 1 down to 0 with the squared distance of two colours. Its long tail leaves an odd colour some neighbours."""
    far = float32(1) + squares * falloff
    return float32(1) / (far * far)


@kernel
def _cells(pixels: int, cells: int) -> tuple[np.ndarray, np.ndarray]:
    """Along one axis: each cell's first pixel, and each pixel's nearness to the cells before, at and after its own."""
    starts, nearness = np.empty(cells + 1, np.uint32), np.zeros((pixels, 3), float32)
    starts[0] = 0
    for cell in range(cells):
        starts[cell + 1] = (cell + 1) * pixels // cells
        for pixel in range(starts[cell], starts[cell + 1]):
            for other in range(max(cell - 1, 0), min(cell + 2, cells)):
                nearness[pixel, other - cell + 1] = max(1.5 - abs((pixel + 0.5) * cells / pixels - other - 0.5), 0)
    return starts, nearness
