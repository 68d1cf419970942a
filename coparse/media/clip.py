"""A video file's frames as a player shows them: upright, in 8-bit RGB, and from any frame on."""

from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import av
import numpy as np

from coparse.errors import VideoError
from coparse.media import filters
from coparse.media.convert import convert
from coparse.media.decode import Decoded, decode
from coparse.media.faults import reading
from coparse.media.images import Picture, Size
from coparse.media.levels import SIXTEEN_BITS, Levels, find_levels, spread
from coparse.media.timeline import Timeline, read_timeline
from coparse.system.workers import remembered


@dataclass(frozen=True, eq=False)
class Clip:
    """start is the time from which frames are usually wanted. To seek there, the file is read no further."""

    path: Path
    start: float = 0

    @remembered
    def timeline(self) -> Timeline:
        return read_timeline(self.path)

    @remembered
    def lead_in(self) -> Timeline:
        """The timeline as far as start."""
        return read_timeline(self.path, self.start) if self.start else Timeline((), ())

    @property
    def size(self) -> Size:
        """The upright size."""
        stored, matrix, _ = self._first
        return stored[::-1] if _is_turned(matrix) else stored

    def pictures(self, first: int, timeline: Timeline) -> Generator[tuple[float, Picture | None], None, None]:
        """The time and picture of each frame from number first on. A frame that is lost to damage has no picture."""
        (height, width), matrix, deep = self._first
        levels = self._levels if deep else None
        with closing(decode(self.path, first, timeline.keyframes)) as frames:
            for _, time, frame, _ in frames:
                if frame and (frame.height, frame.width) != (height, width):
                    raise VideoError(
                        f"{self.path}: the frames change from {width}x{height} to {frame.width}x{frame.height} "
                        f"at {time:.1f} s. Split the video there, or scale it to one size."
                    )
                yield time, partial(self._pixels, frame, matrix, levels) if frame else None

    def pick(self, numbers: Iterable[int]) -> Iterator[Decoded]:
        """Those frames, in order. It seeks wherever a keyframe lies between two."""
        frames, reached = None, -1
        for number in sorted(set(numbers)):
            if frames is None or self.timeline.keyframe_before(number) > reached + 1:
                frames = decode(self.path, number, self.timeline.keyframes)
            reached = number
            yield next((each for each in frames if each.number == number), Decoded(number, 0, None, None))

    @remembered
    def _first(self) -> tuple[Size, np.ndarray, bool]:
        """What only a decoded frame tells: the stored size, the display matrix, and whether it is deep grey."""
        with closing(decode(self.path, threads=1)) as frames, reading(self.path):  # threads would decode further frames
            frame = next(each.frame for each in frames if each.frame)
            deep = frame.format.name.startswith("gray") and frame.format.components[0].bits > 8
            return (frame.height, frame.width), _display_matrix(frame), deep

    @remembered
    def _levels(self) -> Levels | None:
        with reading(self.path):
            frames = self.pick(spread(len(self.timeline.times)))
            levels = find_levels(_grey(each.frame) for each in frames if each.frame)
        return None if levels == SIXTEEN_BITS else levels

    def _pixels(self, frame: av.VideoFrame, matrix: np.ndarray, levels: Levels | None, size: Size | None) -> np.ndarray:
        if name := filters.UNREADABLE_MATRIX.get(frame.colorspace):
            raise VideoError(f"{self.path}: FFmpeg cannot convert its colours ({name}). Export it as BT.709.")
        (a, b), (c, d) = matrix
        turned = _is_turned(matrix)
        height, width = (size[::-1] if turned else size) if size else (frame.height, frame.width)
        with reading(self.path):
            if levels:
                frame = av.VideoFrame.from_ndarray(levels.stretch(_grey(frame)), format="gray")
            frame = filters.run(frame, filters.corrections(frame, (height, width)))
            how = "AREA" if height < frame.height or width < frame.width else "BILINEAR"
            pixels = convert(frame, width=width, height=height, format="rgb24", interpolation=how).to_ndarray()
        if turned:
            pixels, a, d = pixels.swapaxes(0, 1), c, b
        return np.ascontiguousarray(pixels[:: -1 if d < 0 else 1, :: -1 if a < 0 else 1])


def _grey(frame: av.VideoFrame) -> np.ndarray:
    return convert(frame, "grayf32le" if frame.format.name.startswith("grayf") else "gray16le").to_ndarray()


def _display_matrix(frame: av.VideoFrame) -> np.ndarray:
    """The 2x2 matrix by which players turn and mirror the picture: (x, y) @ matrix."""
    data = frame.side_data.get("DISPLAYMATRIX")
    return np.eye(2) if data is None else np.frombuffer(bytes(data), np.int32).reshape(3, 3)[:2, :2]


def _is_turned(matrix: np.ndarray) -> bool:
    return bool(abs(matrix[0, 1]) > abs(matrix[0, 0]))
