"""One vector for each subshot."""

from collections.abc import Iterable
from itertools import chain, islice
from typing import Any

import numpy as np

from coparse.assist.summary.subshots import Subshot, cut, usual_length
from coparse.describe.networks import GPU_BATCH, Networks, to_images
from coparse.describe.sizes import PATCH, with_area
from coparse.media.video import Video
from coparse.system.devices import choose_device, choose_dtype, exclusive, library_threads
from coparse.system.progress import track
from coparse.system.workers import parallel

PATCHES = 108
SPREAD = 0.12  # of the gaze's weight, in fractions of the picture


def describe(
    video: Video, points: np.ndarray, fixations: np.ndarray, count: int, backbone: dict[str, Any], device: str
) -> tuple[list[Subshot], np.ndarray]:
    """Cut a video for a summary of count subshots, and give their (subshots, dim) features."""
    where = choose_device(device)
    networks = Networks(backbone, None, where, choose_dtype("auto", where))
    times, kept = video.times, video.indices() or [0]
    length = usual_length(max(times[kept[-1]] - times[kept[0]], 0.04), count)
    rows, columns = with_area(video.size, PATCHES)
    frames = track(video.frames((rows * PATCH, columns * PATCH)), "Describing subshots", len(kept))
    stream = cut(frames, length, fixations, points)

    def describe_batch(batch: list[tuple[Subshot, np.ndarray]]) -> list[tuple[Subshot, np.ndarray]]:
        network = networks.get("backbone")
        images = to_images([pixels for _, pixels in batch], (rows * network.stride, columns * network.stride))
        with exclusive(where):
            grids = networks.run(network, images).cpu().numpy()
        return [(subshot, pool(grid, subshot.gaze)) for (subshot, _), grid in zip(batch, grids, strict=True)]

    batches = iter(lambda: list(islice(stream, GPU_BATCH)), [])  # this thread decodes while the others describe
    with library_threads(1):
        subshots, features = zip(*chain.from_iterable(parallel(describe_batch, batches)), strict=True)
    return list(subshots), np.stack(features)


def pool(grid: np.ndarray, gaze: Iterable[float] | None) -> np.ndarray:
    """The mean of (dim, h, w) patches. With gaze, half of the weight lies round it."""
    _, height, width = grid.shape
    weights = np.full((height, width), 1 / (height * width))
    if gaze is not None:
        (x, y), (ys, xs) = gaze, np.ogrid[:height, :width]
        near = np.exp(-(((xs + 0.5) / width - x) ** 2 + ((ys + 0.5) / height - y) ** 2) / (2 * SPREAD**2))
        weights = (weights + near / near.sum()) / 2
    return np.einsum("dhw,hw->d", grid, weights)
