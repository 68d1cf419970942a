"""Open a video file with FFmpeg, choose its stream, and read that stream's packets."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple, cast

import av
from av.container import InputContainer
from av.format import Flags
from av.stream import Disposition

from coparse.errors import VideoError
from coparse.media.faults import reading
from coparse.media.images import check_size
from coparse.media.truncation import is_cut, lacks_frames

DEFAULT_RATE = 25.0
# PyAV 18 refuses metadata that is not UTF-8 unless told otherwise. PyAV 19 accepts it, and has no such option.
LENIENT: dict[str, Any] = {"metadata_errors": "ignore"} if av.__version__.startswith("18.") else {}
# With these, as with codecs that have only keyframes, a packet is one frame. In VP8 and MPEG-4 some show none.
FRAME_CODECS = {"av1", "h264", "hevc", "mpeg1video", "mpeg2video", "vp9"}
PROGRESSIVE = 0, 1  # FFmpeg's field orders "unknown" and "progressive"
DISCONTINUOUS, UNSTAMPED = cast(int, Flags.ts_discont.value), cast(int, Flags.no_timestamps.value)


class PacketInfo(NamedTuple):
    """number is the packet's position in its stream, and group is that of the last keyframe so far, or -1.

    stamp is when it is shown, in the stream's ticks, if that is known.
    """

    number: int
    group: int
    stamp: int | None
    size: int
    is_discard: bool

    @property
    def is_keyframe(self) -> bool:
        return self.number == self.group


class Demuxer:
    """The video stream that a player would show. regular says that each packet is one frame, and tells its time."""

    def __init__(self, path: Path, container: InputContainer) -> None:
        self.path, self.container = path, container
        self.stream = stream = _choose(path, container)
        self.codec = codec = stream.codec_context
        check_size((codec.height, codec.width), path)
        self.rate = float(stream.average_rate or stream.guessed_rate or DEFAULT_RATE)
        self.is_avi = container.format.name == "avi"  # which keeps only the times of decoding
        self.is_broadcast = bool(container.format.flags & DISCONTINUOUS)  # which can be split at any byte
        name = codec.codec.canonical_name
        self.regular = (
            (codec.codec.intra_only or name in FRAME_CODECS)
            and (name != "h264" or codec.field_order in PROGRESSIVE)  # each field can have a packet of its own
            and not (self.is_avi and codec.has_b_frames)
            and container.format.name != "mpeg"  # which stamps only some packets
            and not container.format.flags & UNSTAMPED
        )

    def seconds(self, ticks: int) -> float:
        return float(ticks * self.stream.time_base) if self.stream.time_base else 0.0

    def packets(self, start: PacketInfo | None = None) -> Iterator[tuple[PacketInfo, av.Packet]]:
        """The packets from start on, and then an error if the file stops short. A Demuxer serves one call."""
        name, first = self.container.format.name, start.number if start else 0
        torn, count, group = lacks_frames(self.path, name, self.stream), 0, -1
        if not torn:
            found = self._seek(start) if start else enumerate(self._demux())
            if found is None:  # pass over the earlier packets instead, which is still far quicker than decoding them
                with opened(self.path) as again:
                    yield from (each for each in again.packets() if each[0].number >= first)
                return
            for number, packet in found:
                torn, count = packet.is_corrupt, number + 1  # a stream declares no length, but its last packet is cut
                group = number if packet.is_keyframe else group
                yield PacketInfo(number, group, self._stamp(packet), packet.size, packet.is_discard), packet
        promised = self.stream.frames or round((self.container.duration or 0) / av.time_base * self.rate)
        if torn or (count < promised and is_cut(self.path, name)):
            raise VideoError(f"{self.path}: is truncated. Replace it with a whole copy.")

    def _demux(self) -> Iterator[av.Packet]:
        return (packet for packet in self.container.demux(self.stream) if packet.size)

    def _stamp(self, packet: av.Packet) -> int | None:
        return packet.dts if self.is_avi else packet.pts

    def _seek(self, start: PacketInfo) -> Iterator[tuple[int, av.Packet]] | None:
        """None if FFmpeg's seek does not lead to that very packet."""
        if start.stamp is None:
            return None
        for ticks in (start.stamp, start.stamp - round(1 / (self.seconds(1) or 1))):  # some formats land a little late
            with suppress(av.FFmpegError):
                self.container.seek(ticks, stream=self.stream)
                for packet in (packets := self._demux()):
                    if (self._stamp(packet), packet.size) == (start.stamp, start.size):
                        return enumerate(chain([packet], packets), start.number)
                    if (self._stamp(packet) or 0) > start.stamp:
                        break
        return None


@contextmanager
def opened(path: Path) -> Iterator[Demuxer]:
    with reading(path):
        if not path.stat().st_size:
            raise VideoError(f"{path}: the file is empty. Replace it with a whole copy.")
        with av.open(str(path.absolute()), "r", **LENIENT) as container:
            yield Demuxer(path, container)


def header(path: Path) -> tuple[float, float]:
    """The length in seconds and the frame rate that the file claims."""
    with opened(path) as demuxer:
        stream, whole = demuxer.stream, (demuxer.container.duration or 0) / av.time_base
        return demuxer.seconds(stream.duration or 0) or whole or stream.frames / demuxer.rate, demuxer.rate


def is_video(path: Path) -> bool:
    """Whether FFmpeg finds a video in a file, whatever its name. It also opens pictures, playlists and text."""
    with suppress(VideoError), opened(path) as demuxer:
        name, codec = demuxer.container.format.name, demuxer.codec
        other = name.endswith("_pipe") or name in ("image2", "ico", "concat", "dash", "hls", "imf")
        return bool(codec.width) and not other and codec.name not in ("ansi", "bintext", "idf", "xbin")
    return False


def _choose(path: Path, container: InputContainer) -> av.VideoStream:
    """FFmpeg's choice, unless that is a cover or a thumbnail."""
    covers = Disposition.attached_pic | Disposition.timed_thumbnails
    streams = [stream for stream in container.streams.video if not stream.disposition & covers]
    if not streams:
        raise VideoError(f"{path}: has no video stream (is it only sound?). Take it out of the videos.")
    streams = [stream for stream in streams if stream.frames != 1] or streams
    streams = [stream for stream in streams if stream.codec_context is not None]
    if not streams:
        raise VideoError(f"{path}: FFmpeg has no decoder for its codec. Convert it to H.264.")
    best = container.streams.best("video")
    return max(streams, key=lambda stream: (stream is best, stream.codec_context.width * stream.codec_context.height))
