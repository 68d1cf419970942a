"""The lowest level: a chunk's voxels, joined to their neighbours by colour."""

import cv2
import numpy as np
from numba import njit

from coparse.supervoxels.graph import BUCKETS, merge

BLUR = 0.5  # the Gaussian's σ in pixels
STEPS = 9  # weights to one unit of RGB distance, whose greatest value is 442
FAR = 1e4  # the colour of a missing source, so distant that its edges count as missing
# Each voxel's edges to earlier voxels, as (frames back, dy, dx). The later voxels bring the other half.
OFFSETS = {
    6: np.array([(0, 0, -1), (0, -1, 0), (1, 0, 0)]),
    26: np.array(
        [(0, 0, -1), (0, -1, -1), (0, -1, 0), (0, -1, 1)] + [(1, y, x) for y in (-1, 0, 1) for x in (-1, 0, 1)]
    ),
}


def segment_voxels(
    frames: list[np.ndarray], flows: list[np.ndarray | None], neighbours: int, scale: float, min_size: float
) -> tuple[np.ndarray, np.ndarray]:
    """Give each voxel its region and its source, the voxel of the frame before that it came from (-1 for none).

    Both are (frames, h, w), and a source is an index into the flattened chunk. scale is the rule's c in RGB units and
    min_size is in voxels: raising either gives larger regions.
    """
    height, width = frames[0].shape[:2]
    colours = np.empty((len(frames), 3, height, width), np.float32)
    sources = np.full((len(frames), height, width), -1, np.int32)
    for t, (frame, flow) in enumerate(zip(frames, flows, strict=True)):
        for channel, plane in enumerate(cv2.split(frame)):
            cv2.GaussianBlur(plane.astype(np.float32), (0, 0), BLUR, dst=colours[t, channel])
        if t:
            still = np.zeros((height, width, 2), np.float32)
            _follow(still if flow is None else np.ascontiguousarray(flow, np.float32), t, sources[t])
    offsets = OFFSETS[neighbours]
    weights = np.full((len(frames), height, len(offsets), width), BUCKETS, np.uint16)
    _weigh(colours, sources, offsets, weights)
    pairs = np.empty((weights.size, 2), np.uint32)
    starts = _sort(weights, sources, offsets, pairs)
    sizes, owners = np.ones(sources.size, np.int32), np.empty(0, np.int32)
    labels = merge(pairs[: starts[-1]], starts, sizes, owners, float(scale * STEPS), float(min_size))
    return labels.reshape(sources.shape), sources


@njit(cache=True, nogil=True)
def _follow(flow: np.ndarray, t: int, sources: np.ndarray) -> None:
    """Point frame t's voxels at their sources. Flow that leaves the picture, or is NaN, gives none."""
    height, width = sources.shape
    for y in range(height):
        for x in range(width):
            u, v = x + flow[y, x, 0] + 0.5, y + flow[y, x, 1] + 0.5
            if 0 <= u < width and 0 <= v < height:
                sources[y, x] = ((t - 1) * height + int(v)) * width + int(u)


@njit(cache=True, nogil=True, fastmath=True)
def _weigh(colours: np.ndarray, sources: np.ndarray, offsets: np.ndarray, weights: np.ndarray) -> None:
    """Fill weights, (frames, h, offsets, w), with RGB distances. Edges that do not exist are left as they are."""
    frames, _, height, width = colours.shape
    before = np.empty((3, height, width), np.float32)  # the frame before, moved onto this one
    for t in range(frames):
        if t:
            for channel in range(3):
                plane, moved, origin = colours[t - 1, channel].ravel(), before[channel].ravel(), sources[t].ravel()
                for i in range(height * width):
                    moved[i] = plane[np.uint32(origin[i] - (t - 1) * height * width)] if origin[i] >= 0 else FAR
        for k, (back, dy, dx) in enumerate(offsets):
            if back > t:
                continue
            own, other = colours[t], before if back else colours[t]
            left, right = max(-dx, 0), width - max(dx, 0)
            for y in range(max(-dy, 0), height - max(dy, 0)):
                r, g, b = own[0, y, left:], own[1, y, left:], own[2, y, left:]
                r2, g2, b2 = other[0, y + dy, left + dx :], other[1, y + dy, left + dx :], other[2, y + dy, left + dx :]
                row = weights[t, y, k, left:]
                for x in range(right - left):
                    distance = np.sqrt((r[x] - r2[x]) ** 2 + (g[x] - g2[x]) ** 2 + (b[x] - b2[x]) ** 2)
                    row[x] = np.int32(min(distance * np.float32(STEPS), np.float32(BUCKETS)))


@njit(cache=True, nogil=True)
def _sort(weights: np.ndarray, sources: np.ndarray, offsets: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    """Write the edges to pairs in order of weight, the missing ones last, and give the start of each weight."""
    frames, height, _, width = weights.shape
    counts = np.zeros(BUCKETS + 1, np.int64)
    for weight in weights.ravel():
        counts[weight] += 1
    starts = np.cumsum(counts) - counts
    free, origin = starts.astype(np.uint32), sources.ravel()
    for t in range(frames):
        for y in range(height):
            first = (t * height + y) * width
            for k, (back, dy, dx) in enumerate(offsets):
                for x, weight in enumerate(weights[t, y, k]):
                    if weight < BUCKETS:
                        place, other = free[weight], first + x + dy * width + dx
                        free[weight] = place + 1
                        pairs[place, 0], pairs[place, 1] = first + x, origin[np.uint32(other)] if back else other
    return starts
