"""Give one id to the tracks of one object: across the frame that two spans share, and across a time out of sight."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from coparse.objects.masks import Box, box_iou, centre_of, sides_of

OVERLAP = 0.5  # the IoU of one object's boxes on a frame that both its tracks have
ALIKE = 0.75  # the cosine of two tracks' features that a gap needs
LONGEST = 100  # frames out of sight
SPEED = 0.25  # the most that an object moves in a frame while unseen, in its own lengths


@dataclass(frozen=True)
class Tracklet:
    first: int  # frames from the start of the video
    last: int
    boxes: np.ndarray  # (2, 4): on those two
    features: np.ndarray  # of unit length


def link(spans: Iterable[tuple[bool, Sequence[Tracklet]]]) -> Iterator[list[int]]:
    """For each span, given whether it continues a shot, the id of each of its tracks. Ids count from 1."""
    latest: dict[int, Tracklet] = {}
    count = 0
    for continues, tracklets in spans:
        start = min((each.first for each in tracklets), default=0)
        latest = {number: each for number, each in latest.items() if continues and start - each.last <= LONGEST}
        ids = [0] * len(tracklets)
        for first in sorted({each.first for each in tracklets}):
            starting = [at for at, each in enumerate(tracklets) if each.first == first]
            pairs = [(_affinity(latest[number], tracklets[at]), number, at) for number in latest for at in starting]
            for affinity, number, at in sorted(pairs, reverse=True):
                if affinity > 0 and not ids[at] and number not in [ids[other] for other in starting]:
                    ids[at] = number
            for at in starting:
                if not ids[at]:
                    ids[at] = count = count + 1
                latest[ids[at]] = tracklets[at]
        yield ids


def _affinity(earlier: Tracklet, later: Tracklet) -> float:
    """Positive if the two may be one object. A shared frame counts for more than any likeness."""
    gap, likeness = later.first - earlier.last, float(earlier.features @ later.features)
    before: Box = earlier.boxes[1]
    after: Box = later.boxes[0]
    if gap == 0 and (overlap := box_iou(before, after)) > OVERLAP:
        return 1 + overlap + likeness
    length = max(sides_of(before).max(), sides_of(after).max())
    near = np.linalg.norm(centre_of(after) - centre_of(before)) <= length * (1 + SPEED * gap)
    return likeness - ALIKE if 0 < gap <= LONGEST and near else 0
