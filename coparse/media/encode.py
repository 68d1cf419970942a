"""H.264 video that a browser can play."""

from contextlib import ExitStack
from fractions import Fraction
from pathlib import Path
from types import TracebackType

import av
import numpy as np
from av.video.reformatter import ColorRange, Colorspace

from coparse.media.convert import convert
from coparse.system.atomic import atomic

TICK = Fraction(1, 90_000)
BT709 = 1  # FFmpeg's code for the matrix, the primaries and the transfer curve alike


class VideoWriter:
    """Write frames with their times to an MP4 file, which appears only when the with block ends well.

    An odd width or height grows by one repeated line, as yuv420p needs. A lower quantiser is finer and larger. It is
    constant, because choosing one for each frame would take a third longer.
    """

    def __init__(self, path: Path, quantiser: int = 24) -> None:
        self.path, self.quantiser = Path(path), quantiser
        self._stack = ExitStack()
        self._stream: av.VideoStream | None = None
        self._origin, self._pts, self._step = 0.0, -1, round(1 / TICK / 25)

    def __enter__(self) -> "VideoWriter":
        return self

    def write(self, pixels: np.ndarray, time: float) -> None:
        """Add (height, width, 3) uint8 RGB, shown at time seconds. The file's clock starts at the first frame."""
        height, width, _ = pixels.shape
        if height % 2 or width % 2:
            pixels = np.pad(pixels, ((0, height % 2), (0, width % 2), (0, 0)), mode="edge")
        if self._stream is None:
            self._stream, self._origin = self._open(*pixels.shape[:2]), time
        frame = convert(
            av.VideoFrame.from_numpy_buffer(np.ascontiguousarray(pixels), format="rgb24"),
            format="yuv420p",
            dst_colorspace=Colorspace.ITU709,
            dst_color_range=ColorRange.MPEG,
        )
        pts = max(round((time - self._origin) / TICK), self._pts + 1)
        self._pts, self._step = pts, pts - self._pts if pts else self._step
        frame.pts, frame.time_base = pts, TICK
        self._encode(self._stream, frame)

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        if error is not None:
            self._stack.__exit__(kind, error, trace)
            return
        with self._stack:
            if self._stream is not None:
                self._encode(self._stream, None)

    def _open(self, height: int, width: int) -> av.VideoStream:
        partial = self._stack.enter_context(atomic(self.path.absolute()))
        self._container = self._stack.enter_context(av.open(str(partial), "w", "mp4", {"movflags": "+faststart"}))
        stream = self._container.add_stream(
            "libx264", 25, {"preset": "ultrafast", "qp": str(self.quantiser), "g": "50"}
        )
        stream.time_base, codec = TICK, stream.codec_context
        codec.height, codec.width, codec.pix_fmt = height, width, "yuv420p"
        codec.time_base, codec.color_range, codec.thread_count = TICK, ColorRange.MPEG, 1  # videos are many
        codec.colorspace = codec.color_primaries = codec.color_trc = BT709
        return stream

    def _encode(self, stream: av.VideoStream, frame: av.VideoFrame | None) -> None:
        for packet in stream.encode(frame):
            packet.duration = self._step  # MP4 takes durations from the times, but for the last frame's
            self._container.mux(packet)
