"""When each of a video file's frames is shown, and where decoding can start."""

import math
from bisect import bisect_right
from contextlib import closing
from dataclasses import dataclass
from itertools import pairwise
from operator import attrgetter
from pathlib import Path

from coparse.media.decode import Keyframe, decode
from coparse.media.demux import opened


@dataclass(frozen=True)
class Timeline:
    """times has an entry for each frame number, lost frames included."""

    times: tuple[float, ...]
    keyframes: tuple[Keyframe, ...]

    def keyframe_before(self, number: int) -> int:
        """The number of the frame from which that one is decoded."""
        at = bisect_right(self.keyframes, number, key=attrgetter("number"))
        return self.keyframes[at - 1].number if at else 0


def read_timeline(path: Path, until: float = math.inf) -> Timeline:
    """The timeline, at least as far as until seconds.

    Frames are decoded up to the first keyframe, since a recording may have been split before it. From there on the
    packets tell the rest, in a regular stream. Any other is decoded through.
    """
    times: list[float] = []
    keyframes: list[Keyframe] = []
    with closing(decode(path, threads=1)) as frames:
        for _, time, _, keyframe in frames:
            if keyframe and not keyframes and (rest := _from_packets(path, keyframe, until)):
                return Timeline((*times, *rest.times), rest.keyframes)
            times.append(time)
            keyframes += [keyframe] if keyframe else []
            if time > until:
                break
    stamps = [keyframe.packet.stamp or 0 for keyframe in keyframes]
    if any(later <= stamp for stamp, later in pairwise(stamps)):  # joined recordings: a stamp tells no place to seek to
        keyframes = [each._replace(packet=each.packet._replace(stamp=None)) for each in keyframes]
    return Timeline(tuple(times), tuple(keyframes))


def _from_packets(path: Path, first: Keyframe, until: float) -> Timeline | None:
    """The timeline from a keyframe on, or None unless the stamps put the packets in one clear order."""
    packets, floor = {}, first.packet.stamp
    with opened(path) as demuxer:
        if not demuxer.regular or floor is None:
            return None
        keystamp = floor
        for packet, _ in demuxer.packets():
            if packet.number < first.packet.number or packet.is_discard:
                continue
            if packet.stamp is None or packet.stamp in packets or (packet.is_keyframe and packet.stamp < keystamp):
                return None
            if packet.is_keyframe:
                if demuxer.seconds(keystamp - first.origin) > until:
                    break
                keystamp = packet.stamp
            if packet.stamp >= floor:
                packets[packet.stamp] = packet
        stamps = sorted(packets)
        times = tuple(demuxer.seconds(stamp - first.origin) for stamp in stamps)
    keyframes = (
        Keyframe(number, time, first.origin, packets[stamp])
        for number, (stamp, time) in enumerate(zip(stamps, times, strict=True), first.number)
        if packets[stamp].is_keyframe
    )
    return Timeline(times, tuple(keyframes))
