"""Which of a run's frames an export takes, and which videos it holds out for validation."""

import hashlib
import heapq
import os
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import chain, islice

from coparse.checks import check_range
from coparse.errors import CoparseError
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


def split_videos(run: Run, val: float) -> dict[str, str]:
    """Each video's subset: "train" or "val", or "" where there is no split.

    They are shuffled by a digest of the name, so that a video mostly keeps its side when others are added.
    The last training video of a label stays in training.
    """
    check_range("val", val, 0, 1)
    if not val:
        return dict.fromkeys(run.videos, "")
    if val == 1 or len(run.videos) == 1:
        raise CoparseError(f"val={val} leaves no video to train on, since splits go by video. Lower it, or give val=0.")
    shown = {
        name: {at for at, count in zip(v.labels, v.pixels, strict=True) if at and count}
        for name, v in run.records.items()
    }
    left, subsets = Counter(chain.from_iterable(shown.values())), dict.fromkeys(run.videos, "train")
    wanted = min(max(round(val * len(shown)), 1), len(shown) - 1)
    for video in sorted(shown, key=lambda video: hashlib.sha256(os.fsencode(video)).digest()):
        if wanted and all(left[label] > 1 for label in shown[video]):
            left.subtract(shown[video])
            subsets[video], wanted = "val", wanted - 1
    if "val" not in subsets.values():
        raise CoparseError(
            f"val={val}: each video has a label that no other has, which training would lack. Give val=0."
        )
    return subsets
