"""Write one video's masks, instances, scores and overlay as its frames arrive."""

import hashlib
import json
from collections.abc import Iterable
from contextlib import ExitStack, closing
from pathlib import Path

import numpy as np

from coparse.annotations.legend import Legend
from coparse.annotations.masks import write_instances, write_mask
from coparse.errors import VideoError
from coparse.media.video import Video
from coparse.paint.painted import Painted
from coparse.report.overlay import Overlay
from coparse.results.measure import measure
from coparse.results.records import FrameRecord, VideoRecord
from coparse.results.scores import pack, to_planes
from coparse.system.workers import cores, parallel

AHEAD = 6  # frames in flight, which at 4K are large


class VideoFiles:
    """The files of one video in the run folder root."""

    def __init__(self, root: Path, video: Video, legend: Legend) -> None:
        self.root, self.video, self.legend = root, video, legend
        self.stem = hashlib.sha256(video.name.encode(errors="surrogateescape")).hexdigest()[:16]
        self.masks, self.instances = root / "masks" / video.name, root / "instances" / video.name
        self.scores, self.table = (root / "scores" / f"{video.name}.{suffix}" for suffix in ("bin", "jsonl"))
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
                if one.instances is not None:
                    self.instances.mkdir(parents=True, exist_ok=True)
                    write_instances(self.instances / f"{one.frame.name}.png", one.instances)
                planes = to_planes(one.scores)
                pair = pictures.draw(one) if pictures and pictures.shows(position) else None
                return one, measure(one.mask, planes, one.labels), pack(planes), pair

            frames, totals, peaks = 0, np.zeros((2, 1), np.int64), np.zeros(1)
            encoded = stack.enter_context(closing(parallel(encode, enumerate(painted), min(2 * cores(), AHEAD))))
            for one, (pixels, mass), packed, pair in encoded:
                where, start = one.frame, scores.tell()
                frame = FrameRecord(pixels, mass, where.name, where.index, where.time, start, start + len(packed))
                scores.write(packed)
                print(json.dumps(vars(frame)), file=table)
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
        )

    def remove(self) -> None:
        """Remove what write left. The masks of a video named a/b, which lie in a's folder, stay."""
        frames = *self.masks.glob("*.png"), *self.instances.glob("*.png")
        for path in (*frames, self.scores, self.table, *self.root.glob(f"report/{self.stem}*")):
            if path.is_file():
                path.unlink()
