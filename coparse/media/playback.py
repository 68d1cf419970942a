"""What a copy of a video file needs, beside the pictures, to play as the file does."""

from contextlib import closing
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

from coparse.media.decode import decode
from coparse.media.demux import opened


@dataclass(frozen=True)
class Playback:
    """tick is the clock's unit in seconds, and aspect an upright pixel's width over its height, if the file tells.

    sound is the file whose sound goes with the frames, and origin the time on its clock of frame 0.
    """

    tick: Fraction = Fraction(1, 90_000)
    rate: Fraction = Fraction(25)
    aspect: Fraction | None = None
    sound: Path | None = None
    origin: float = 0


def read_playback(path: Path, sound: bool = True) -> Playback:
    with opened(path) as demuxer, closing(decode(path, threads=1)) as frames:
        stream, first = demuxer.stream, next((each for each in frames if each.keyframe), None)
        aspect, tick = (
            Fraction(each.numerator, each.denominator) if each else None
            for each in (stream.sample_aspect_ratio, stream.time_base)
        )
        turned = first and first.frame and 45 < first.frame.rotation % 180 < 135
        return Playback(
            tick=tick or Playback.tick,
            rate=Fraction(demuxer.rate).limit_denominator(1001),
            aspect=1 / aspect if aspect and turned else aspect,
            sound=path if sound else None,
            origin=demuxer.seconds(first.keyframe.origin if first and first.keyframe else stream.start_time or 0),
        )
