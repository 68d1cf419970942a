"""Score a run against the truth, from its folder alone."""

from functools import partial
from typing import Any

from coparse.annotations.truth import Truth
from coparse.errors import CoparseError, did_you_mean
from coparse.results.panoptic import InstanceTally, instance_scores
from coparse.results.records import FrameRecord
from coparse.results.run import Run
from coparse.results.tally import Tally
from coparse.system.workers import parallel


def score(run: Run, truth: Truth) -> dict[str, Any]:
    """Return Tally.result() for all the frames that have truth.

    unscoredVideos lists the videos that have truth but no masks. Truth that marks one object adds objectIoU: pooled
    over each video's frames, then averaged over the videos. If both have instances, instance_scores is added.
    """
    total, objects, each, things = Tally(truth.names, run.legend), {}, {}, []
    videos = [video for video in truth.videos if video in run.records]
    for video, (tally, instances) in zip(videos, parallel(partial(_tally, run, truth), videos), strict=True):
        total.merge(tally)
        things.append(instances)
        each[video] = tally.result()["mIoU"]
        if video in truth.objects and (found := tally.result()["classes"].get(truth.names[truth.objects[video]])):
            objects[video] = found["IoU"]
    if not total.frames:
        hint = did_you_mean(truth.videos[0], run.videos) if truth.videos else ""
        raise CoparseError(f"No frame of {run.path} has truth. Name the truth's folders and files as in masks/.{hint}")
    metrics = total.result() | {"unscoredVideos": [video for video in truth.videos if video not in run.records]}
    metrics["mIoUByVideo"] = each
    if objects:
        metrics |= {"objectIoU": sum(objects.values()) / len(objects), "objectIoUByVideo": objects}
    return metrics | instance_scores(things, truth.names)


def _tally(run: Run, truth: Truth, video: str) -> tuple[Tally, InstanceTally]:
    def read(frame: FrameRecord) -> tuple | None:
        if (true := truth.mask(video, frame.name, frame.index)) is None:
            return None
        true_ids = truth.instances(video, frame.name, frame.index) if video in run.instances else None
        ids = None if true_ids is None else run.read_instances(video, frame)
        return run.read_mask(video, frame), true, run.read_scores(video, frame), ids, true_ids

    tally = Tally(truth.names, run.legend)
    instances = InstanceTally(tally.matches)
    for pictures in parallel(read, run.frames(video)):
        if pictures is None:
            tally.cut()
            continue
        mask, true, scores, ids, true_ids = pictures
        tally.add(mask, true, scores, run.records[video].labels)
        if ids is not None:
            instances.add(mask, ids, true, true_ids)
    return tally, instances
