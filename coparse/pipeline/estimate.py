"""What a run will cost, said before it starts."""

import shutil
import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import torch
from rich.filesize import decimal

from coparse.describe.cache import folder_size
from coparse.describe.spans import SPAN
from coparse.errors import CoparseError
from coparse.media.video import Video
from coparse.pipeline.stages import Pipeline
from coparse.system.progress import console
from coparse.system.workers import cores

LONG = 120  # seconds: a shorter run is not worth a forecast
# Measured on 854x480 clips, at the default 768 patches.
KEYFRAME_FLOP, CROP_FLOP = 45e9, 36e9
SEARCH_FLOP, TRACK_FLOP = 350e9, 25e9  # to propose objects on one frame, and for each frame to follow them
KEYFRAME_BYTES, FRAME_BYTES, SPAN_BYTES = 420e3, 35e3, 300e3
RESULT_BYTES = 35e3  # for each frame
FRAME_SECONDS, MEGAPIXEL_SECONDS = 0.02, 0.025  # on one core, outside the networks


def check_cost(pipeline: Pipeline, videos: Sequence[Video], out: Path, processes: int) -> None:
    """Print the time and disk that a long run needs, and refuse one that the disk cannot hold."""
    settings, scale = pipeline.settings.describe, pipeline.settings.describe.patches / 768
    flop = seconds = cached = written = 0.0
    for video in videos:
        frames, megapixels = video.estimated_frames, video.size[0] * video.size[1] / 1e6
        seconds += frames * (FRAME_SECONDS * scale + MEGAPIXEL_SECONDS * megapixels) / cores()
        written += frames * RESULT_BYTES * max(megapixels, 1) ** 0.5
        if not (description := pipeline.describer.description(video)).span_count.exists():
            rate = video.sampling.fps or video.header[1] / video.sampling.stride
            keyframes, spans = 1 + (frames - 1) * min(settings.keyframes / rate, 1), 1 + frames // SPAN
            flop += keyframes * KEYFRAME_FLOP * scale
            flop += pipeline.settings.text * min(spans * settings.crops, 4 * keyframes) * CROP_FLOP
            if (objects := pipeline.describer.objects).find:
                searches = max(min(objects.proposals * frames / rate, keyframes / 2), spans)
                flop += searches * SEARCH_FLOP + (frames - 1) * TRACK_FLOP * (objects.side / 320) ** 2
            size = (keyframes * KEYFRAME_BYTES + frames * FRAME_BYTES) * scale + spans * SPAN_BYTES
            cached += max(size - folder_size(description.folder), 0)  # a stopped run has stored some of it
    _check_space({pipeline.cache.root: cached, out: written})
    if pipeline.networks.device.type == "cpu":
        seconds += flop / _flops(pipeline.networks.dtype) / cores()
    if (seconds := seconds / processes) > LONG:
        length = f"{seconds / 3600:.1f} hours" if seconds > 5400 else f"{seconds / 60:.0f} minutes"
        space = f"{decimal(int(cached))} of cache and {decimal(int(written))} of results"
        console.print(f"This will take about {length}, {space}, or less where nothing moves.")


def _check_space(needs: dict[Path, float]) -> None:
    disks = Counter[int]()
    for folder, size in needs.items():
        disk = folder.stat().st_dev
        disks[disk] += int(size)
        if disks[disk] > (free := shutil.disk_usage(folder).free):
            raise CoparseError(
                f"{folder}: its disk has {decimal(free)} free, and this run needs about {decimal(disks[disk])}. "
                "Free some space, move cache= or out=, or thin the frames with fps=."
            )


def _flops(dtype: torch.dtype) -> float:
    """What one core achieves in a network: about two thirds of its best matrix product."""
    matrix, times = torch.ones(384, 384, dtype=dtype), []
    for _ in range(3):
        start = time.perf_counter()
        matrix @ matrix
        times.append(time.perf_counter() - start)
    return 2 * 384**3 / min(times) * 2 / 3
