"""Write video files: H.264 that a browser can play, or ProRes with alpha."""

from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from types import TracebackType

import av
import numpy as np
from av.video.reformatter import ColorRange, Colorspace

from coparse.media.convert import convert
from coparse.media.demux import LENIENT
from coparse.media.playback import Playback
from coparse.media.sound import Sound
from coparse.system.atomic import atomic

BT709 = 1  # FFmpeg's code for the matrix, the primaries and the transfer curve alike


@dataclass(frozen=True)
class Encoding:
    """FFmpeg's names for a container, an encoder with its options, and a pixel format."""

    container: str
    encoder: str
    options: dict[str, str]
    pixels: str
    threads: int = 1  # videos are many

    def frame(self, pixels: np.ndarray) -> av.VideoFrame:
        """Convert uint8 RGB or RGBA, in any thread. For yuv420p, an odd width or height grows by one repeated line."""
        height, width, channels = pixels.shape
        if self.pixels == "yuv420p" and (height % 2 or width % 2):
            pixels = np.pad(pixels, ((0, height % 2), (0, width % 2), (0, 0)), mode="edge")
        return convert(
            av.VideoFrame.from_numpy_buffer(np.ascontiguousarray(pixels), format="rgba" if channels == 4 else "rgb24"),
            format=self.pixels,
            dst_colorspace=Colorspace.ITU709,
            dst_color_range=ColorRange.MPEG,
        )


FINISHED = Encoding("mp4", "libx264", {"preset": "fast", "crf": "18"}, "yuv420p")
WITH_ALPHA = Encoding(
    "mov", "prores_ks", {"profile": "4444", "flags": "+qscale", "global_quality": "472"}, "yuva444p10le"
)


class VideoWriter:
    """Write frames with their times to a file, which appears only when the with block ends well.

    With no encoding it is a quick MP4, in which a lower quantiser is finer and larger. That is constant, because
    choosing one for each frame would take a third longer. playback makes the file play as another does.
    """

    def __init__(
        self, path: Path, quantiser: int = 24, encoding: Encoding | None = None, playback: Playback | None = None
    ) -> None:
        self.path, self.playback = Path(path), playback or Playback()
        self.encoding = encoding or replace(FINISHED, options={"preset": "ultrafast", "qp": str(quantiser), "g": "50"})
        self._stack = ExitStack()
        self._stream: av.VideoStream | None = None
        self._sound: Sound | None = None
        self._origin, self._pts, self._step = 0.0, -1, max(round(1 / self.playback.tick / self.playback.rate), 1)

    def __enter__(self) -> "VideoWriter":
        return self

    def write(self, picture: np.ndarray | av.VideoFrame, time: float) -> None:
        """Add uint8 RGB, or the encoding's frame of it, shown at time seconds. The file's clock starts at the first."""
        frame, tick = self.encoding.frame(picture) if isinstance(picture, np.ndarray) else picture, self.playback.tick
        if self._stream is None:
            self._stream, self._origin = self._open(frame.height, frame.width, time), time
        pts = max(round((time - self._origin) / tick), self._pts + 1)
        self._pts, self._step = pts, pts - self._pts if pts else self._step
        frame.pts, frame.time_base = pts, tick
        self._encode(self._stream, frame)
        if self._sound:
            self._sound.copy(time - self._origin)

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        if error is not None:
            self._stack.__exit__(kind, error, trace)
            return
        with self._stack:
            if self._stream is not None:
                self._encode(self._stream, None)
            if self._sound:
                self._sound.finish(float((self._pts + self._step) * self.playback.tick))

    def _open(self, height: int, width: int, start: float) -> av.VideoStream:
        encoding, playback, enter = self.encoding, self.playback, self._stack.enter_context
        partial = enter(atomic(self.path.absolute()))
        self._container = enter(av.open(str(partial), "w", encoding.container, {"movflags": "+faststart"}))
        stream = self._container.add_stream(encoding.encoder, playback.rate, dict(encoding.options))
        assert isinstance(stream, av.VideoStream)
        stream.time_base, codec = playback.tick, stream.codec_context
        codec.height, codec.width, codec.pix_fmt = height, width, encoding.pixels
        codec.time_base, codec.color_range = playback.tick, ColorRange.MPEG
        codec.thread_type, codec.thread_count = "AUTO", encoding.threads
        codec.colorspace = codec.color_primaries = codec.color_trc = BT709
        if playback.aspect:
            codec.sample_aspect_ratio = playback.aspect
        if playback.sound:
            source = enter(av.open(str(playback.sound), "r", **LENIENT))
            self._sound = Sound(playback.sound, source, self._container, playback.origin + start)
        return stream

    def _encode(self, stream: av.VideoStream, frame: av.VideoFrame | None) -> None:
        for packet in stream.encode(frame):
            packet.duration = self._step  # MP4 takes durations from the times, but for the last frame's
            self._container.mux(packet)
