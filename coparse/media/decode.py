"""Decode a video file's frames in order, from its start or from a keyframe, and number them.

A frame that is lost to damage keeps its number, so that the later ones keep theirs.
"""

from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

import av

from coparse.errors import VideoError
from coparse.media.demux import Demuxer, PacketInfo, opened
from coparse.system.workers import cores

DECODER_THREADS = 4  # each holds frames, and many videos are decoded at once
REORDER = 16  # the most frames by which a decoder can hold one back


class Keyframe(NamedTuple):
    """Where decoding can start. origin is the stamp of time 0."""

    number: int
    time: float
    origin: int
    packet: PacketInfo


class Decoded(NamedTuple):
    """frame is None if it is lost. keyframe is set if decoding can start here."""

    number: int
    time: float
    frame: av.VideoFrame | None
    keyframe: Keyframe | None


class _Damage(VideoError):
    """Threads report damage late or not at all, and conceal it differently each time."""


class _FalseStart(VideoError):
    """The keyframe is damaged, or leans on earlier frames after all."""


def decode(
    path: Path, first: int = 0, keyframes: Sequence[Keyframe] = (), threads: int = DECODER_THREADS
) -> Generator[Decoded, None, None]:
    """Yield the frames from number first on, starting at the nearest sound one of keyframes. Times ascend from 0."""
    starts, retreat = [keyframe for keyframe in keyframes if keyframe.number <= first], 1
    while True:
        try:
            with opened(path) as demuxer, closing(_numbered(demuxer, starts[-1] if starts else None, threads)) as run:
                for decoded in run:
                    if decoded.number >= first:
                        first = decoded.number + 1
                        starts = [decoded.keyframe] if decoded.keyframe else starts
                        yield decoded
            return
        except _Damage:
            threads = 1
        except _FalseStart:
            starts, retreat = starts[:-retreat], 2 * retreat


def _numbered(demuxer: Demuxer, start: Keyframe | None, threads: int) -> Generator[Decoded, None, None]:
    threads = min(cores(), threads) if demuxer.regular else 1
    demuxer.codec.thread_type, demuxer.codec.thread_count = "AUTO", threads
    shown = _shown(demuxer, start.packet if start else None, threaded=threads > 1)
    period = 1 / demuxer.rate
    time, origin, seen = -period, None, False
    if start:
        begins = next((each for each in islice(shown, REORDER) if each[0].number == start.packet.number), None)
        if begins is None or not _is_sound_keyframe(*begins):
            raise _FalseStart
        time, origin, seen = start.time, start.origin, True
        yield Decoded(start.number, time, begins[1], start)
    for number, (packet, frame) in enumerate(shown, start.number + 1 if start else 0):
        stamp = frame.dts if frame and demuxer.is_avi else packet.stamp
        origin = (stamp or 0) if origin is None else origin
        stamped = -period if stamp is None else demuxer.seconds(stamp - origin)
        time = stamped if stamped > time else time + period  # stamps can be missing, or start again
        keyframe = Keyframe(number, time, origin, packet) if _is_sound_keyframe(packet, frame) else None
        seen = seen or frame is not None
        yield Decoded(number, time, frame, keyframe)
    if not seen:
        raise VideoError(f"{demuxer.path}: holds no frames that can be decoded. Replace it with a whole copy.")


def _is_sound_keyframe(packet: PacketInfo, frame: av.VideoFrame | None) -> bool:
    return bool(packet.is_keyframe and frame and frame.key_frame and not frame.is_corrupt)


def _shown(
    demuxer: Demuxer, start: PacketInfo | None, threaded: bool
) -> Iterator[tuple[PacketInfo, av.VideoFrame | None]]:
    """Each frame with its packet, in the order of showing, and a packet alone in the place of a frame that is lost."""
    sent: dict[int | None, PacketInfo] = {}
    owed: dict[int | None, PacketInfo] = {}  # those that should give a frame
    held: list[tuple[PacketInfo, av.VideoFrame]] = []
    given_up: set[int | None] = set()
    opening = latest = None

    def place(packet: PacketInfo) -> tuple[int, int]:
        """Packets sort by this in the order of showing."""
        return packet.group, packet.stamp if demuxer.regular and packet.stamp is not None else packet.number

    def due() -> list[PacketInfo]:
        """What is owed before the first frame that is held."""
        return sorted((each for each in owed.values() if not held or place(each) < place(held[0][0])), key=place)

    def lose() -> Iterator[tuple[PacketInfo, None]]:
        for each in due():
            if threaded:
                raise _Damage
            given_up.add(each.number)
            yield owed.pop(each.number), None

    for info, packet in chain(demuxer.packets(start), [(None, None)]):
        if info and packet:
            sent[info.number], packet.pts, latest = info, info.number, info  # a frame comes back with its packet's pts
        frames = _decode_packet(demuxer, packet)
        if threaded and (frames is None or any(frame.is_corrupt for frame in frames)):
            raise _Damage
        if info and not opening and (info.is_keyframe or (frames is None and not demuxer.is_broadcast)):
            opening = info  # what is shown before it was cut off from its keyframe, and is no frame
        counts = info and opening and not info.is_discard and place(info) >= place(opening)
        if info and counts and (frames is None or (demuxer.regular and info.stamp is not None)):
            owed[info.number] = info
        for frame in frames or ():
            owed.pop(frame.pts, None)
            if latest and frame.pts not in given_up:
                held.append((sent.pop(frame.pts, latest), frame))
        while held:
            if due():
                if info and len(held) <= REORDER:  # it may yet come, if the stamps are out of order
                    break
                if demuxer.regular:  # damage also upsets the decoder's order
                    held.sort(key=lambda each: place(each[0]))
                yield from lose()
            yield held.pop(0)
    yield from lose()


def _decode_packet(demuxer: Demuxer, packet: av.Packet | None) -> list[av.VideoFrame] | None:
    """None if the packet is damaged."""
    try:
        return demuxer.codec.decode(packet)
    except av.FFmpegError as error:
        if isinstance(error, MemoryError):
            raise
        return None
