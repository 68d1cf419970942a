"""Write one video's masks, instances, scores and overlay as its frames arrive."""

import hashlib
import json
import shutil
from collections.abc import Iterable
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path

import numpy as np

from coparse.annotations.legend import Legend
from coparse.annotations.masks import write_instances, write_mask
from coparse.errors import VideoError
from coparse.media.video import Video
from coparse.paint.painted import Painted
from coparse.report.overlay import Overlay, files_of
from coparse.results.measure import measure
from coparse.results.objects import measure_objects
from coparse.results.records import FrameRecord, ObjectRecord, VideoRecord
from coparse.results.run import Run
from coparse.results.schema import dump_frame, scores_path
from coparse.results.scores import pack, to_planes
from coparse.results.tracks import Census
from coparse.system.workers import cores, parallel

AHEAD = 6  # frames in flight, which at 4K are large


class VideoFiles:
    """The files of one video in the run folder root."""

    def __init__(self, root: Path, video: Video, legend: Legend) -> None:
        self.root, self.video, self.legend = root, video, legend
        self.stem = hashlib.sha256(video.name.encode(errors="surrogateescape")).hexdigest()[:16]
        self.masks, self.instances = root / "masks" / video.name, root / "instances" / video.name
        self.scores, self.table = (scores_path(root, video.name, suffix) for suffix in (".bin", ".jsonl"))
        if Path(video.name).is_absolute() or ".." in Path(video.name).parts:
            raise VideoError(f'A video named "{video.name}" would be written outside masks/. Give it a plain name.')

    def write(self, tags: frozenset[int] | None, painted: Iterable[Painted], overlay: bool) -> VideoRecord:
        self.masks.mkdir(parents=True, exist_ok=True)
        self.scores.parent.mkdir(parents=True, exist_ok=True)
        with ExitStack() as stack:
            scores, table = stack.enter_context(self.scores.open("wb")), stack.enter_context(self.table.open("w"))
            pictures = Overlay(self.video, self.legend, self.root / "report", self.stem, stack) if overlay else None

            def encode(item: tuple[int, Painted]) -> tuple:
                position, one = item
                write_mask(self.masks / f"{one.frame.name}.png", one.mask, self.legend)
                planes = to_planes(one.scores)
                pair = pictures.draw(one) if pictures and pictures.shows(position) else None
                return one, measure(one.mask, planes, one.labels), self._write_objects(one, planes), pack(planes), pair

            frames, totals, peaks, census = 0, np.zeros((2, 1), np.int64), np.zeros(1), Census()
            encoded = stack.enter_context(closing(parallel(encode, enumerate(painted), min(2 * cores(), AHEAD))))
            for one, (pixels, mass), objects, packed, pair in encoded:
                where, start = one.frame, scores.tell()
                scores.write(packed)
                frame = FrameRecord(pixels, mass, where.name, where.index, where.time, start, scores.tell(), objects)
                print(json.dumps(dump_frame(frame)), file=table)
                census.add(objects)
                if pictures:
                    pictures.add(frames, frame, one, pair)
                frames, totals, peaks = frames + 1, np.add(totals, (pixels, mass)), np.maximum(peaks, frame.shares)
            if not frames:
                raise VideoError(f'Video "{self.video.name}" has no frames. Take it out of the videos.')
            film, doubts = pictures.finish() if pictures else (None, {})
        return VideoRecord(
            pixels=totals[0].tolist(),
            mass=totals[1].tolist(),
            name=self.video.name,
            source=self.video.record(),
            tags=None if tags is None else sorted(map(int, tags)),
            labels=list(map(int, one.labels)),
            frames=frames,
            peaks=peaks.tolist(),
            overlay=film,
            doubts=doubts,
            instances=one.instances is not None,
            counts=census.counts(),
        )

    def copy(self, run: Run, overlay: bool) -> VideoRecord:
        """Take the files from another run."""
        record = run.records[self.video.name]
        folders, names = (
            (self.masks, self.instances)[: 1 + record.instances],
            [each.name for each in run.frames(record.name)],
        )
        paths = [self.scores, self.table, *(folder / f"{name}.png" for folder in folders for name in names)]
        paths += [self.root / "report" / name for name in (files_of(record) if overlay else ())]
        for folder in {path.parent for path in paths}:
            folder.mkdir(parents=True, exist_ok=True)
        for path in paths:
            shutil.copyfile(run.path / path.relative_to(self.root), path)
        record = replace(record, source=self.video.record())
        return record if overlay else replace(record, overlay=None, doubts={})

    def _write_objects(self, one: Painted, planes: np.ndarray) -> tuple[ObjectRecord, ...]:
        if one.instances is None:
            return ()
        instances, objects = measure_objects(one.instances, one.mask, planes, one.labels)
        self.instances.mkdir(parents=True, exist_ok=True)
        write_instances(self.instances / f"{one.frame.name}.png", instances)
        return objects

    def remove(self) -> None:
        """Remove what write left. The masks of a video named a/b, which lie in a's folder, stay."""
        frames = *self.masks.glob("*.png"), *self.instances.glob("*.png")
        for path in (*frames, self.scores, self.table, *self.root.glob(f"report/{self.stem}*")):
            if path.is_file():
                path.unlink()
