"""Write a run: any number of threads and processes add videos, then one process finishes it."""

import json
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

from coparse.annotations.legend import Legend
from coparse.annotations.truth import Truth
from coparse.errors import CoparseError
from coparse.media.video import Video
from coparse.paint.painted import Painted
from coparse.pipeline.stream import VideoFiles
from coparse.results.folder import RunFolder
from coparse.results.metrics import score
from coparse.results.records import Example, VideoRecord
from coparse.results.run import Run
from coparse.results.schema import FORMAT, dump_video
from coparse.results.tables import write_tables
from coparse.system.files import natural_key


class RunWriter:
    """Writes the run in out. An earlier run there stays whole until finish.

    One process calls begin and finish, best as `with writer.begin(): ...`, which clears up after an error. Others use
    a pickled copy, or a RunWriter of their own for the same folder.
    """

    def __init__(self, out: Path, legend: Legend) -> None:
        self.folder, self.legend = RunFolder(out), legend

    def begin(self) -> "RunWriter":
        """Check the folder, and hold it until finish or close."""
        self.folder.begin()
        (self.folder.work / "videos").mkdir()
        return self

    def close(self) -> None:
        """Give up a run that has not finished."""
        self.folder.close()

    def __enter__(self) -> "RunWriter":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def model_folder(self) -> Path:
        """The folder that becomes model/."""
        folder = self.folder.draft / "model"
        folder.mkdir(exist_ok=True)
        return folder

    def write_video(
        self,
        video: Video,
        tags: frozenset[int] | None,
        painted: Iterable[Painted],
        overlay: bool,
        signature: str | None = None,
    ) -> None:
        """Stream one video to disk. If anything fails, none of it stays.

        A few frames are still in use after the next is asked for, so each must have arrays of its own.
        """
        self._add(video, lambda files: replace(files.write(tags, painted, overlay), signature=signature))

    def copy_video(self, video: Video, earlier: Run, overlay: bool, signature: str | None) -> bool:
        """Take a video from an earlier run, if that has it whole and with this signature. Return whether it did."""
        record = earlier.records.get(video.name)
        if record and signature and record.signature == signature and (record.doubts or not overlay):
            with suppress(CoparseError, FileNotFoundError):
                self._add(video, lambda files: files.copy(earlier, overlay))
                return True
        return False

    def _add(self, video: Video, write: Callable[[VideoFiles], VideoRecord]) -> None:
        files = VideoFiles(self.folder.draft, video, self.legend)
        note = self.folder.work / "videos" / files.stem
        note.write_text(json.dumps({"name": video.name}))  # a worker that is killed leaves just this
        try:
            note.write_text(json.dumps(dump_video(write(files))))
        except BaseException:
            files.remove()
            note.unlink(missing_ok=True)
            raise

    def finish(
        self,
        *,
        settings: dict[str, Any],
        weights: dict[str, str],
        failed: Mapping[str, str],
        examples: Sequence[Example] = (),
        truth: Truth | None = None,
        report: bool = True,
    ) -> Run:
        """Add the tables, scores and report to the videos on disk, and put the run in place."""
        draft = self.folder.draft
        with self:
            record = {"format": FORMAT, "version": version("coparse"), "settings": settings, "weights": weights}
            _write_json(draft / "run.json", record | {"failed": dict(failed), "videos": self._videos()})
            _write_json(draft / "labels.json", self.legend.record())
            run = Run.open(draft)
            if not run.records:
                raise CoparseError("\n".join([*failed.values(), "No video could be labelled, so nothing was written."]))
            write_tables(run)
            refusal = None
            if truth is not None and not run.records.keys().isdisjoint(truth.videos):
                try:
                    run.metrics = score(run, truth)
                    _write_json(draft / "metrics.json", run.metrics)
                except CoparseError as error:  # a faulty truth file must not cost the masks
                    refusal = error
            if report:
                from coparse.report.page import write_report

                write_report(run, examples, self.folder.path.name, truth if run.metrics else None)
            for folder, _, files in os.walk(draft, topdown=False):
                if not files:
                    with suppress(OSError):  # failed videos leave empty folders
                        Path(folder).rmdir()
            self.folder.commit()
        if refusal:
            raise CoparseError(f"{refusal}\nThe masks are in {self.folder.path}, without scores.") from refusal
        return Run.open(self.folder.path)

    def _videos(self) -> list[dict[str, Any]]:
        videos = [json.loads(note.read_bytes() or "{}") for note in (self.folder.work / "videos").iterdir()]
        for video in videos:
            if "frames" not in video:
                raise CoparseError(f'The worker for "{video.get("name", "a video")}" stopped. Give the command again.')
        return sorted(videos, key=lambda video: natural_key(video["name"]))


def _write_json(path: Path, value: object) -> None:
    path.write_text(json.dumps(value, indent=1, default=str) + "\n")
