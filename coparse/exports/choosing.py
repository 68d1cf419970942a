"""Which of a run's frames an export takes."""

import heapq
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import islice

from coparse.results.records import FrameRecord
from coparse.results.run import Run

Chosen = Mapping[str, Sequence[FrameRecord]]


def choose_frames(run: Run, every: int, least_confident: int | None) -> Chosen:
    """Every n-th frame of each video or, of those, the least confident over the whole run."""
    frames = ((video, frame) for video in run.videos for frame in islice(run.frames(video), 0, None, every))
    kept = heapq.nsmallest(least_confident, frames, key=lambda pair: pair[1].confidence) if least_confident else frames
    chosen: dict[str, list[FrameRecord]] = defaultdict(list)
    for video, frame in kept:
        chosen[video].append(frame)
    return {video: sorted(chosen[video], key=lambda frame: frame.index) for video in run.videos if video in chosen}
