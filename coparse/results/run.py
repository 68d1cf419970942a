"""A finished run, read lazily from its folder."""

import json
import shutil
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from coparse.annotations.legend import Legend
from coparse.annotations.masks import read_instances, read_mask
from coparse.checks import check_format, is_run
from coparse.errors import CoparseError, did_you_mean
from coparse.results.arrays import Arrays
from coparse.results.flags import Flag, flag_tags
from coparse.results.folder import RunFolder
from coparse.results.records import Count, FrameRecord
from coparse.results.schema import FORMAT, load_frame, load_video, scores_path
from coparse.results.scores import unpack
from coparse.results.tracks import Tracks


class Run:
    """The masks that a run made, and all that it knows about them. Get one from Run.open."""

    def __init__(self, path: Path, record: Mapping[str, Any], legend: Legend, owner: object = None) -> None:
        self.path, self.legend = path, legend
        self.owner = owner  # kept alive for as long as the run is: a temporary folder, say
        self.settings: dict[str, Any] = record["settings"]
        self.weights: dict[str, str] = record["weights"]
        self.failed: dict[str, str] = record["failed"]
        self.seconds: dict[str, float] = {}  # for each stage, in the process that made the run
        self.metrics: dict[str, Any] | None = None
        self.records = {video["name"]: load_video(video) for video in record["videos"]}

    @classmethod
    def open(cls, path: Path | str, owner: object = None) -> "Run":
        path = Path(path).expanduser().resolve()
        if not (path / "run.json").is_file():
            if is_run(path):
                raise CoparseError(f"The run in {path} has not finished. Wait for it, or give its command again.")
            hint = did_you_mean(path.name, (other.parent.name for other in path.parent.glob("*/run.json")))
            raise CoparseError(f"{path} is not a run: it has no run.json. Give the folder that out= named.{hint}")
        try:
            record = json.loads((path / "run.json").read_bytes())
            check_format(path, record["format"], FORMAT)
            run = cls(path, record, Legend.from_record(json.loads((path / "labels.json").read_bytes())), owner)
            if (path / "metrics.json").exists():
                run.metrics = json.loads((path / "metrics.json").read_bytes())
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise CoparseError(f"{path}: one of its JSON files is damaged ({error}). Run again.") from error
        return run

    def __repr__(self) -> str:
        return f"<Run of {len(self.records)} videos and {len(self.legend.ids)} labels in {self.path}>"

    @cached_property
    def labels(self) -> list[str]:
        """The label of each mask value, "unlabelled" first."""
        return list(self.legend.names)

    @property
    def videos(self) -> list[str]:
        """The videos that have masks. The others are in failed, with the cause."""
        return list(self.records)

    @cached_property
    def masks(self) -> dict[str, Arrays]:
        """Each video's (height, width) uint8 masks."""
        return {video: Arrays(partial(self.frames, video), partial(self.read_mask, video)) for video in self.records}

    @cached_property
    def instances(self) -> dict[str, Arrays]:
        """Each video's (height, width) uint16 object ids, 0 for no object. Empty if the run sought no objects."""
        return {
            name: Arrays(partial(self.frames, name), partial(self.read_instances, name))
            for name, video in self.records.items()
            if video.instances
        }

    @cached_property
    def tracks(self) -> dict[str, Tracks]:
        """Each video's rows of tracks.csv, read as they are iterated. It has the same videos as instances."""
        return {video: Tracks(partial(self.frames, video), self.labels) for video in self.instances}

    @cached_property
    def counts(self) -> dict[str, dict[str, Count]]:
        """By video and label, how many objects there are, if any. It has the same videos as instances."""
        return {
            video: {self.labels[label]: count for label, count in self.records[video].counts.items()}
            for video in self.instances
        }

    @cached_property
    def things(self) -> frozenset[int]:
        """The ids of the labels that have an object anywhere in the run."""
        return frozenset(label for video in self.records.values() for label in video.counts)

    @cached_property
    def tags(self) -> dict[str, list[str]]:
        """The labels that were found in each video, the largest first."""
        return {name: [self.labels[label] for label in video.found] for name, video in self.records.items()}

    @cached_property
    def scores(self) -> dict[str, Arrays]:
        """Each video's (h, w, n) probabilities out of 255, at a reduced size, for the n ids in its record's labels."""
        return {video: Arrays(partial(self.frames, video), partial(self.read_scores, video)) for video in self.records}

    @cached_property
    def confidence(self) -> dict[str, dict[str, float]]:
        """By video and label, the label's mean probability over the pixels that took it."""
        return {
            name: {self.labels[at]: mean for at, mean in zip(v.labels, v.confidences, strict=True) if mean is not None}
            for name, v in self.records.items()
        }

    @property
    def mean_confidence(self) -> float:
        """The mean over the videos of the confidence of their labelled pixels."""
        return fmean(video.confidence for video in self.records.values())

    @cached_property
    def flags(self) -> list[Flag]:
        """The tags that got few or no pixels, or a low confidence, in a video that has them."""
        return [flag for video in self.records.values() for flag in flag_tags(video, self.labels)]

    def frames(self, video: str) -> Iterator[FrameRecord]:
        """Stream a video's frames, each with its name, time, cover, confidence and objects."""
        path, count = scores_path(self.path, video, ".jsonl"), 0
        with suppress(FileNotFoundError, ValueError, KeyError, TypeError), path.open("rb") as lines:
            for line in lines:
                yield load_frame(json.loads(line))
                count += 1
        if count != self.records[video].frames:
            raise CoparseError(f"{path} is missing or damaged. Run again.")

    def read_mask(self, video: str, frame: FrameRecord) -> np.ndarray:
        path = self.path / "masks" / video / f"{frame.name}.png"
        mask = read_mask(path)
        if mask.max() >= len(self.labels):
            raise CoparseError(f"{path} holds the value {mask.max()}, which labels.json lacks. Mend it, or run again.")
        return mask

    def read_instances(self, video: str, frame: FrameRecord) -> np.ndarray:
        return read_instances(self.path / "instances" / video / f"{frame.name}.png")

    def read_scores(self, video: str, frame: FrameRecord) -> np.ndarray:
        path, planes = scores_path(self.path, video, ".bin"), None
        with suppress(FileNotFoundError), path.open("rb") as file:
            file.seek(frame.start)
            planes = unpack(file.read(frame.stop - frame.start), len(frame.pixels))
        if planes is None:
            raise CoparseError(f"{path} is missing or damaged. Run again.")
        return planes.transpose(1, 2, 0)

    def save(self, folder: Path | str) -> "Run":
        """Copy the run into a folder, under the same rules as out=, and return the copy."""
        source, target = RunFolder(self.path), RunFolder(Path(folder))
        if target.path == source.path:
            return self
        if not source.manifest.path.exists():
            raise CoparseError(
                f"{source.manifest.path} is missing, so the run's own files are not known. Copy it by hand."
            )
        with target.replacing() as draft:
            for origin, names in source.manifest.read(source.path):
                copy = draft / origin.relative_to(source.path)
                copy.mkdir(exist_ok=True)
                for name in names:
                    if (origin / name).exists():
                        shutil.copyfile(origin / name, copy / name)
            Run.open(draft)
        return Run.open(target.path)
