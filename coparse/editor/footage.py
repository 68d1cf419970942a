"""A run's videos, for someone who looks at one frame after another and comes back to them."""

from collections import OrderedDict
from collections.abc import Generator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from threading import RLock
from typing import Any

from coparse.errors import VideoError
from coparse.media.images import Picture, Size
from coparse.media.sampling import Sampling
from coparse.media.video import Frame, Video
from coparse.system.workers import remembered

MOST, MOST_BYTES = 64, 200 << 20  # decoded frames that are kept
NEAR = 30  # frames that are decoded in passing, sooner than seek


class Decoder:
    """The frames that were seen last, and the one file that is open. All of a run's videos share it."""

    def __init__(self) -> None:
        self.lock = RLock()
        self.frames: OrderedDict[tuple[str, int], Frame] = OrderedDict()
        self.place: tuple[str, int] | None = None  # of the frame that pictures yields next
        self.pictures: Generator[tuple[float, Picture | None], None, None] | None = None

    def keep(self, video: str, frame: Frame) -> None:
        self.frames[video, frame.index] = frame
        self.frames.move_to_end((video, frame.index))
        while len(self.frames) > min(MOST, max(MOST_BYTES // frame.pixels.nbytes, 1)):
            self.frames.popitem(last=False)

    def close(self) -> None:
        with self.lock:
            if self.pictures:
                self.pictures.close()
            self.place = self.pictures = None


@dataclass(frozen=True, eq=False)
class Footage(Video):
    """A video of a run. It is checked against the run's record when first read, so that a large run opens fast."""

    recorded: Mapping[str, Any] = field(default_factory=dict, repr=False)
    decoder: Decoder = field(default_factory=Decoder, repr=False)

    @classmethod
    def of(cls, record: Mapping[str, Any], decoder: Decoder) -> "Footage":
        if record["source"] is None:
            Video.from_record(record)  # says why an array will not do
        return cls(record["name"], Path(record["source"]), Sampling(**record["sampling"]), record, decoder)

    @remembered
    def fingerprint(self) -> str:
        try:
            return Video.from_record(self.recorded).fingerprint
        except VideoError as error:
            raise VideoError(f"{error} If the videos have moved, videos= names their folder.") from error

    def frame(self, index: int, size: Size | None = None) -> Frame:
        if size:
            return super().frame(index, size)
        _ = self.fingerprint
        with self.decoder.lock:
            frame = self.decoder.frames.get((self.name, index)) or self._onwards(index) or super().frame(index)
            self.decoder.keep(self.name, frame)
        return frame

    def _onwards(self, index: int) -> Frame | None:
        """Go on in the open file where that is near. None leaves a fault for Video.frame to name."""
        decoder = self.decoder
        if not (self._clip and 0 <= index < len(self.times)):
            return None
        name, at = decoder.place or ("", 0)
        if not (decoder.pictures and name == self.name and at <= index < at + NEAR):
            decoder.close()
            decoder.pictures, at = self._clip.pictures(index, self._clip.timeline), index
        decoder.place = None  # in case decoding fails
        for _ in range(index - at + 1):
            time, picture = next(decoder.pictures, (0.0, None))
        decoder.place = self.name, index + 1
        return Frame(index, self.frame_name(index), time, picture(None)) if picture else None
