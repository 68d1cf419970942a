"""Carry a file's sound into another, in step with the frames that are written there."""

from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import chain
from pathlib import Path

import av
from av.container import InputContainer, OutputContainer

from coparse.media.faults import reading

COPIED = {"aac", "ac3", "alac", "eac3", "mp3"}  # MP4 and MOV both hold these. Any other sound becomes AAC
LEAD_IN = 0.1  # seconds before the first frame, which a decoder needs to settle and the container then hides
AAC_RATES = 44_100, 48_000


class Sound:
    """Adds a stream to target for each of the source's that can be decoded. start is the source's time of time 0.

    Nothing but the sound itself is read, so no metadata comes along.
    """

    def __init__(self, path: Path, source: InputContainer, target: OutputContainer, start: float) -> None:
        self._target = target
        streams = [
            stream for stream in source.streams.audio if stream.codec_context and stream.codec_context.sample_rate
        ]
        self._tracks = {stream.index: _Track(stream, target, start) for stream in streams}
        self._packets = self._read(path, source.demux(tuple(streams)) if streams else ())
        self._next = next(self._packets, None)

    def copy(self, until: float) -> None:
        """Write the sound that starts before this time."""
        while self._next and self._next[0].time(self._next[1]) < until:
            self._write(*self._next)
            self._next = next(self._packets, None)

    def finish(self, end: float) -> None:
        """Write all that starts before the end. The streams of a file need not be in step, so each is read that far."""
        behind = set(self._tracks.values())
        for track, packet in chain([self._next] if self._next else [], self._packets):
            if track.time(packet) < end:
                self._write(track, packet)
            elif not (behind := behind - {track}):
                break
        for track in self._tracks.values():
            self._target.mux(track.flush())

    def _write(self, track: "_Track", packet: av.Packet) -> None:
        self._target.mux(list(track.convert(packet)))

    def _read(self, path: Path, packets: Iterable[av.Packet]) -> Iterator[tuple["_Track", av.Packet]]:
        with reading(path):
            for packet in packets:
                if packet.size:
                    yield (track := self._tracks[packet.stream_index]), track.restamp(packet)


class _Track:
    def __init__(self, source: av.AudioStream, target: OutputContainer, start: float) -> None:
        codec = source.codec_context
        self._source, self._tick = source, source.time_base or Fraction(1, codec.sample_rate)
        self._shift, self._due = -round(start / self._tick), 0
        self._last: int | None = None
        self._copied = codec.codec.canonical_name in COPIED
        if self._copied:
            self._stream = target.add_stream_from_template(source)
        else:
            layout = {1: "mono", 6: "5.1"}.get(codec.channels, "stereo")
            rate = codec.sample_rate if codec.sample_rate in AAC_RATES else AAC_RATES[-1]
            self._stream = target.add_stream("aac", rate, layout=layout, bit_rate=96_000 * min(codec.channels, 6))

    def time(self, packet: av.Packet) -> float:
        return float((packet.pts or 0) * self._tick)

    def restamp(self, packet: av.Packet) -> av.Packet:
        """Put a packet on the target's clock. One whose stamp is missing or starts again follows on from the last."""
        stamp = self._due if packet.pts is None else packet.pts + self._shift
        if self._last is not None and stamp <= self._last:
            self._shift, stamp = self._shift + self._due - stamp, self._due
        self._last, self._due = stamp, stamp + (packet.duration or 1)
        packet.pts = packet.dts = stamp
        return packet

    def convert(self, packet: av.Packet) -> Iterator[av.Packet]:
        if self.time(packet) + float((packet.duration or 0) * self._tick) < -LEAD_IN:
            return
        if self._copied:
            packet.stream = self._stream
            yield packet
            return
        try:
            frames = self._source.decode(packet)
        except av.InvalidDataError:  # a damaged packet costs only its own moment
            return
        for frame in frames:
            yield from self._stream.encode(frame)

    def flush(self) -> list[av.Packet]:
        return [] if self._copied else self._stream.encode(None)
