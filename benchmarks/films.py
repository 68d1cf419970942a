"""Video files of any length, size and number, made from real clips."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import cycle, islice
from pathlib import Path

import cv2
import numpy as np

from benchmarks.clips import OUTDOORS
from coparse.media.encode import VideoWriter
from coparse.media.images import Size
from coparse.media.video import Video
from coparse.system.workers import parallel

SOURCES = sorted(OUTDOORS.glob("videos/*.mp4"))
SIZE = (480, 854)  # theirs


def to_and_fro(frames: Sequence[np.ndarray], count: int, skip: int = 0) -> Iterator[np.ndarray]:
    """Play a clip forwards and backwards, so that it makes one long shot."""
    return islice(cycle([*frames, *frames[-2:0:-1]]), skip, skip + count)


def film(path: Path, count: int, size: Size = SIZE, source: Path | None = None, skip: int = 0) -> Path:
    """Write count frames of a source, by default the first clip of outdoors."""
    with VideoWriter(path) as writer:
        for at, frame in enumerate(to_and_fro(_frames(source or SOURCES[0]), count, skip)):
            writer.write(cv2.resize(frame, size[::-1]), at / 25)
    return path


def films(folder: Path, videos: int, count: int, size: Size = SIZE) -> Path:
    """Write <number>-<source>.mp4. No two of the first 600 are alike, so none is found in the cache as another."""

    def write(number: int) -> None:
        skip, which = divmod(number, len(SOURCES))
        film(folder / f"{number}-{SOURCES[which].name}", count, size, SOURCES[which], skip)

    list(parallel(write, range(videos)))
    return folder


def watched(path: Path, count: int, source: Path) -> Path:
    """A fixed camera: a source's first frames in the middle tenth, and all round them only the sensor's noise."""
    frames, random = _frames(source)[: count // 10], np.random.default_rng(0)
    with VideoWriter(path) as writer:
        for at in range(count):
            frame = frames[np.clip(at - (count - len(frames)) // 2, 0, len(frames) - 1)]
            frame = cv2.resize(frame, SIZE[::-1]) + 2 * random.standard_normal((*SIZE, 1), np.float32)
            writer.write(frame.clip(0, 255).astype(np.uint8), at / 25)
    return path


def pan(path: Path, picture: np.ndarray, count: int) -> Path:
    """A camera that moves over a picture."""
    larger = cv2.resize(picture, (SIZE[1] + 2 * count, SIZE[0] + count))
    with VideoWriter(path) as writer:
        for at in range(count):
            writer.write(larger[at : at + SIZE[0], 2 * at : 2 * at + SIZE[1]], at / 25)
    return path


@cache
def _frames(source: Path) -> list[np.ndarray]:
    return [frame.pixels for frame in Video(source.stem, source).frames()]
