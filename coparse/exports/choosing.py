"""Which of a run's frames an export takes."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import islice

from coparse.results.doubt import rank
from coparse.results.records import FrameRecord
from coparse.results.run import Run

Chosen = Mapping[str, Sequence[FrameRecord]]


def choose_frames(run: Run, every: int, least_confident: int | None) -> Chosen:
    """Every n-th frame of each video or, of those, those where a correction would mend most."""
    frames = ((video, frame) for video in run.videos for frame in islice(run.frames(video), 0, None, every))
    kept = ((place.video, place.frame) for place in rank(run, least_confident, every)) if least_confident else frames
    chosen: dict[str, list[FrameRecord]] = defaultdict(list)
    for video, frame in kept:
        chosen[video].append(frame)
    return {video: sorted(chosen[video], key=lambda frame: frame.index) for video in run.videos if video in chosen}
