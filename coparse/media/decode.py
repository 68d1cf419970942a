"""Video files, through PyAV: upright frames in order, and an error if the file stops short."""

from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from functools import partial
from operator import attrgetter
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer

from coparse.errors import VideoError
from coparse.media.convert import convert
from coparse.media.images import Size, check_size
from coparse.media.truncation import is_truncated
from coparse.system.workers import cores

Picture = Callable[[Size | None], np.ndarray]  # converts a frame, so that skipped frames cost only their decoding

DEFAULT_RATE = 25.0
DECODER_THREADS = 4  # each holds frames, and many videos are decoded at once


def header(path: Path) -> tuple[float, float]:
    """The length in seconds and the frame rate that the file claims."""
    with _opened(path) as (container, stream):
        rate = _rate(stream)
        if stream.duration and stream.time_base:
            return float(stream.duration * stream.time_base), rate
        return (container.duration / av.time_base if container.duration else stream.frames / rate), rate


def upright_size(path: Path) -> Size:
    """Only a decoded frame tells how it is turned. Further threads would decode further frames."""
    height, width, _ = next(decode(path, threads=1))[1](None).shape
    return height, width


def timeline(path: Path) -> list[float]:
    """The time of each frame, from the packets alone."""
    with _opened(path) as (container, stream):
        packets = _packets(path, container, stream)
        stamps = [packet.pts for packet in packets if packet.size and not packet.is_discard]
        if not stamps:
            raise VideoError(f"{path}: holds no frames. Replace it with a whole copy.")
        ticks = sorted({stamp for stamp in stamps if stamp is not None})
        if len(ticks) < len(stamps) or not stream.time_base:
            return [index / _rate(stream) for index in range(len(stamps))]
        return [float((tick - ticks[0]) * stream.time_base) for tick in ticks]


def decode(path: Path, threads: int = DECODER_THREADS) -> Generator[tuple[float, Picture], None, None]:
    """Yield each frame's time, which ascends from 0, and the function that gives its pixels."""
    with _opened(path) as (container, stream):
        stream.thread_type, stream.thread_count = "AUTO", min(cores(), threads)
        period = 1 / _rate(stream)
        first, time = None, -period
        clock = attrgetter("dts" if container.format.name == "avi" else "pts")  # AVI has no presentation times
        for frame in (frame for packet in _packets(path, container, stream) for frame in stream.decode(packet)):
            if first is None:
                first, matrix = frame, _display_matrix(frame)
            if (frame.width, frame.height) != (first.width, first.height):
                raise VideoError(
                    f"{path}: the frames change from {first.width}x{first.height} to {frame.width}x{frame.height} "
                    f"after {time:.1f} s. Split the video there, or scale it to one size."
                )
            stamp = float(((clock(frame) or 0) - (clock(first) or 0)) * (stream.time_base or 0))
            time = stamp if stamp > time else time + period  # stamps can be missing, or start again
            yield time, partial(_pixels, frame, matrix)
        if first is None:
            raise VideoError(f"{path}: holds no frames. Replace it with a whole copy.")


@contextmanager
def _opened(path: Path) -> Iterator[tuple[InputContainer, av.VideoStream]]:
    try:
        if not path.stat().st_size:
            raise VideoError(f"{path}: the file is empty. Replace it with a whole copy.")
        with av.open(str(path.absolute()), metadata_errors="ignore") as container:
            streams = [each for each in container.streams.video if not each.disposition & each.disposition.attached_pic]
            if not streams:
                raise VideoError(f"{path}: has no video stream (is it only sound?). Take it out of the videos.")
            if streams[0].codec_context is None:
                raise VideoError(f"{path}: FFmpeg has no decoder for its codec. Convert it to H.264.")
            check_size((streams[0].height, streams[0].width), path)
            yield container, streams[0]
    except (av.FFmpegError, OSError) as error:
        raise VideoError(
            f"{path}: cannot be read ({error.strerror}). If it is truncated or damaged, replace it with a whole copy."
        ) from error


def _rate(stream: av.VideoStream) -> float:
    return float(stream.average_rate or stream.guessed_rate or DEFAULT_RATE)


def _packets(path: Path, container: InputContainer, stream: av.VideoStream) -> Iterator[av.Packet]:
    torn = is_truncated(path, container.format.name, stream)
    for packet in () if torn else container.demux(stream):
        torn = packet.is_corrupt if packet.size else torn  # a stream declares no length, but its last packet is cut
        yield packet
    if torn:
        raise VideoError(f"{path}: is truncated. Replace it with a whole copy.")


def _display_matrix(frame: av.VideoFrame) -> np.ndarray:
    """The 2x2 matrix by which players turn and mirror the picture: (x, y) @ matrix."""
    data = frame.side_data.get("DISPLAYMATRIX")
    return np.eye(2) if data is None else np.frombuffer(bytes(data), np.int32).reshape(3, 3)[:2, :2]


def _pixels(frame: av.VideoFrame, matrix: np.ndarray, size: Size | None) -> np.ndarray:
    (a, b), (c, d) = matrix
    turned = abs(b) > abs(a)
    height, width = (size[::-1] if turned else size) if size else (frame.height, frame.width)
    how = "AREA" if height < frame.height or width < frame.width else "BILINEAR"
    pixels = convert(frame, width=width, height=height, format="rgb24", interpolation=how).to_ndarray()
    if turned:
        pixels, a, d = pixels.swapaxes(0, 1), c, b
    return np.ascontiguousarray(pixels[:: -1 if d < 0 else 1, :: -1 if a < 0 else 1])
