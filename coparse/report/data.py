"""What the viewer is told of a run, as JSON values. The report writes it down, and the review's server sends it."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any

import numpy as np

from coparse.annotations.legend import Legend
from coparse.annotations.truth import Truth
from coparse.results.doubt import rank
from coparse.results.records import FrameRecord, VideoRecord
from coparse.results.run import Run
from coparse.results.tally import HEADLINE

POINTS = 200  # in a video's chart of shares, at most
PLACES = 200


def summary(run: Run, title: str, examples: Mapping[str, Any], truth: Truth | None) -> dict[str, Any]:
    """The whole run, with a few values for each video. examples holds each label's pictures, by its name."""
    flags, metrics = defaultdict(list), run.metrics or {}
    for flag in run.flags:
        flags[flag.video].append([flag.label, flag.reason])
    by_video = "objectIoU" if "objectIoUByVideo" in metrics else "mIoU"
    scores = metrics.get(f"{by_video}ByVideo", {})
    matches = map(run.legend.id_of, metrics["confusion"]["truth"] if metrics else ())
    return legend(run.legend) | {
        "title": title,
        "videos": [
            _entry(video) | {"flags": flags[name], "score": scores.get(name)} for name, video in run.records.items()
        ],
        "labels": _labels(run, examples),
        "failed": list(run.failed.items()),
        "metrics": run.metrics and {key: value for key, value in metrics.items() if not key.endswith("ByVideo")},
        "headline": [key for key in HEADLINE if key in metrics],
        "matches": [label and run.labels[label] for label in matches],
        "score": by_video if scores else None,
        "scored": truth is not None,
        "truth": truth and classes(truth, run.legend),
    }


def classes(truth: Truth, labels: Legend) -> dict[str, Any]:
    """The truth's classes, and the label of each: 0 for none of them, and None if the run lacks it."""
    return {"names": truth.names, "labels": [labels.id_of(name) for name in truth.names]}


def legend(labels: Legend) -> dict[str, Any]:
    colours = ["#8b929c", *(f"#{bytes(colour).hex()}" for colour in labels.colours[1:])]
    return {"names": labels.names, "colours": colours, "ids": labels.ids}


def details(run: Run, name: str) -> dict[str, Any]:
    """One video, frame by frame. A position is a frame's place among those that were labelled."""
    video, frames = run.records[name], list(run.frames(name))
    parts = np.array_split(np.array([frame.shares for frame in frames]), min(len(frames), POINTS))
    series = np.array([part.mean(axis=0) for part in parts]).T
    columns = zip(video.labels, video.shares, video.confidences, series, strict=True)
    numbered = all(frame.name == f"{frame.index:06d}" for frame in frames)
    return {
        "name": name,
        "indices": [frame.index for frame in frames],
        "names": None if numbered else [frame.name for frame in frames],
        "times": [round(frame.time, 3) for frame in frames],
        "confidences": [round(frame.confidence, 3) for frame in frames],
        "labels": [
            {"id": label, "share": share, "confidence": confidence, "series": shares.round(5).tolist()}
            for label, share, confidence, shares in columns
            if share or label in (video.tags or ())
        ],
        "objects": _objects(frames) if video.instances else None,
    }


def places(run: Run) -> list[dict[str, Any]]:
    """The frames that are most worth a look, each with its video, its index and perhaps an object."""
    return [{"video": each.video, "index": each.index, "object": each.object} for each in rank(run, PLACES)]


def _entry(video: VideoRecord) -> dict[str, Any]:
    labels = [*video.found, *(tag for tag in video.tags or () if tag not in video.found)]
    return {"name": video.name, "frames": video.frames, "confidence": round(video.confidence, 7), "labels": labels}


def _objects(frames: Sequence[FrameRecord]) -> list[dict[str, Any]]:
    """Each object's usual label, and the first and last position of each stretch in which it is seen."""
    positions, labels = defaultdict(list), defaultdict[int, Counter[int]](Counter)
    for position, frame in enumerate(frames):
        for each in frame.objects:
            positions[each.id].append(position)
            labels[each.id][each.label] += 1

    def spans(seen: list[int]) -> list[list[int]]:
        runs = ([at for _, at in run] for _, run in groupby(enumerate(seen), lambda pair: pair[1] - pair[0]))
        return [[run[0], run[-1]] for run in runs]

    return [
        {"id": at, "label": labels[at].most_common(1)[0][0], "spans": spans(positions[at])} for at in sorted(labels)
    ]


def _labels(run: Run, examples: Mapping[str, Any]) -> list[dict[str, Any]]:
    """Each label's totals over the run."""
    pixels, mass, videos = np.zeros((3, len(run.labels)))
    for video in run.records.values():
        pixels[video.labels] += video.pixels
        mass[video.labels] += video.mass
        videos[video.labels] += np.sign(video.pixels)
    return [
        {
            "id": label,
            "videos": int(videos[label]),
            "share": pixels[label] / pixels.sum(),
            "confidence": mass[label] / pixels[label] / 255 if pixels[label] else None,
            "examples": examples.get(run.labels[label], []),
        }
        for label in run.legend.ids
    ]
