"""The keys of run.json and of scores/<video>.jsonl, which stay as they are whatever the classes are called.

Format 2 added a video's "instances", "counts" and "signature", and a frame's "objects". A format-1 run reads as one
without objects.
"""

import hashlib
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from coparse.results.records import Count, FrameRecord, ObjectRecord, VideoRecord

FORMAT = 2
NAME_BYTES = 255 - len(".jsonl")  # what a file system leaves for a video's name

# Each stored key, with the field that holds it.
_COVER = {"pixels": "pixels", "mass": "mass"}
_FRAME = _COVER | {"name": "name", "index": "index", "time": "time", "start": "start", "stop": "stop"}
_OBJECT = _COVER | {"id": "id", "label": "label", "box": "box"}
_VIDEO = _COVER | {"name": "name", "source": "source", "tags": "tags", "labels": "labels", "frames": "frames"}
_VIDEO |= {"peaks": "peaks", "overlay": "overlay", "doubts": "doubts"}
_COUNT = {"objects": "objects", "most_at_once": "most_at_once"}


def dump_frame(frame: FrameRecord) -> dict[str, Any]:
    objects = {"objects": [_dump(each, _OBJECT) for each in frame.objects]} if frame.objects else {}
    return _dump(frame, _FRAME) | objects


def load_frame(stored: Mapping[str, Any]) -> FrameRecord:
    objects = tuple(ObjectRecord(**_fields(each, _OBJECT)) for each in stored.get("objects", ()))
    return FrameRecord(**_fields(stored, _FRAME), objects=objects)


def dump_video(video: VideoRecord) -> dict[str, Any]:
    counts = [{"label": label} | _dump(count, _COUNT) for label, count in video.counts.items()]
    return _dump(video, _VIDEO) | {"instances": video.instances, "counts": counts, "signature": video.signature}


def load_video(stored: Mapping[str, Any]) -> VideoRecord:
    counts = {each["label"]: Count(**_fields(each, _COUNT)) for each in stored.get("counts", ())}
    added = {"instances": stored.get("instances", False), "counts": counts, "signature": stored.get("signature")}
    return VideoRecord(**_fields(stored, _VIDEO), **added)


def scores_path(root: Path, video: str, suffix: str) -> Path:
    """A video's .bin or .jsonl file. A name too long to take the suffix is cut, and gets a digest."""
    folder, slash, name = video.rpartition("/")
    if len(encoded := os.fsencode(name)) > NAME_BYTES:
        name = f"{encoded[:200].decode(errors='ignore')}-{hashlib.sha256(encoded).hexdigest()[:16]}"
    return root / "scores" / f"{folder}{slash}{name}{suffix}"


def _dump(record: object, keys: Mapping[str, str]) -> dict[str, Any]:
    return {key: getattr(record, field) for key, field in keys.items()}


def _fields(stored: Mapping[str, Any], keys: Mapping[str, str]) -> dict[str, Any]:
    return {field: stored[key] for key, field in keys.items()}
