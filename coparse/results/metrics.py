"""Score a run against the truth, from its folder alone."""

from functools import partial
from typing import Any

import numpy as np

from coparse.annotations.truth import Truth
from coparse.errors import CoparseError, did_you_mean
from coparse.results.records import FrameRecord
from coparse.results.run import Run
from coparse.results.tally import Tally
from coparse.system.workers import parallel


def score(run: Run, truth: Truth) -> dict[str, Any]:
    """Return Tally.result() for all the frames that have truth.

    unscoredVideos lists the videos that have truth but no masks. Truth that marks one object adds objectIoU: pooled
    over each video's frames, then averaged over the videos.
    """
    total, objects = Tally(truth.names, run.legend), {}
    videos = [video for video in truth.videos if video in run.records]
    for video, tally in zip(videos, parallel(partial(_tally, run, truth), videos), strict=True):
        total.merge(tally)
        if video in truth.objects and (found := tally.result()["classes"].get(truth.names[truth.objects[video]])):
            objects[video] = found["IoU"]
    if not total.frames:
        hint = did_you_mean(truth.videos[0], run.videos) if truth.videos else ""
        raise CoparseError(f"No frame of {run.path} has truth. Name the truth's folders and files as in masks/.{hint}")
    metrics = total.result() | {"unscoredVideos": [video for video in truth.videos if video not in run.records]}
    if objects:
        metrics |= {"objectIoU": sum(objects.values()) / len(objects), "objectIoUByVideo": objects}
    return metrics


def _tally(run: Run, truth: Truth, video: str) -> Tally:
    def read(frame: FrameRecord) -> tuple[np.ndarray, np.ndarray, np.ndarray] | None:
        true = truth.mask(video, frame.name, frame.index)
        return None if true is None else (run.read_mask(video, frame), true, run.read_scores(video, frame))

    tally = Tally(truth.names, run.legend)
    for pictures in parallel(read, run.frames(video)):
        if pictures is None:
            tally.cut()
        else:
            tally.add(*pictures, run.records[video].labels)
    return tally
