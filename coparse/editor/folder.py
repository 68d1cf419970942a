"""The folder that keeps a run's edits, as files that `infer` reads: hints/, tags.csv and labels.json."""

import base64
import io
import json
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from PIL import Image

from coparse.annotations.hint_files import read_hints
from coparse.annotations.hints import Hint
from coparse.annotations.legend import Legend
from coparse.annotations.legend_file import read_legend
from coparse.annotations.tags import read_tags
from coparse.datasets.hinting import check_hints
from coparse.datasets.tagging import match
from coparse.editor.edits import Edits, cropped, is_point
from coparse.errors import CoparseError
from coparse.media.pictures import write_picture
from coparse.media.video import Video
from coparse.results.tables import write_tags
from coparse.system.atomic import PARTIAL, atomic
from coparse.system.storage import storage_errors

ORIGIN = ".origin"  # holds the digest of the tags and hints that the edits began from


@dataclass(frozen=True)
class EditsFolder:
    """It is made by the first action, whole or not at all. failed names the videos that the run could not read."""

    path: Path
    videos: Mapping[str, Video]
    failed: Collection[str]
    complete: bool

    @property
    def origin(self) -> str | None:
        """The digest of what the edits began from, or None if there are none yet."""
        if (self.path / ORIGIN).is_file():
            return (self.path / ORIGIN).read_text(errors="replace").strip()
        if self.path.exists() and not (self.path.is_dir() and not any(self.path.iterdir())):
            raise CoparseError(f"{self.path} is in the way, and coparse did not write it. Give another edits=.")
        return None

    def read(self, tags: Mapping[str, frozenset[int] | None]) -> Edits:
        """tags are those of the videos that the table lacks."""
        listed = [*self.videos.values(), *(Video(name, Path(name)) for name in self.failed)]
        given = match(read_tags(self.path / "tags.csv"), listed, picked=False)
        named = {video: each for video, each in given.items() if video in self.videos}
        legend = read_legend(self.path / "labels.json").extended(tag for each in named.values() for tag in each or ())
        ids = {video: None if each is None else _ids(each, legend) for video, each in named.items()}
        edits, hints = Edits(legend, {**tags, **ids}, {}), self.path / "hints"
        drawn = hints.is_dir() and any(path.is_file() for path in hints.rglob("[!.]*") if path.suffix != ".jpg")
        return self.with_hint_files(edits, hints) if drawn else edits

    def with_hint_files(self, edits: Edits, path: Path) -> Edits:
        """Add the hints at a path, in any format. In the folder's own hints/, each frame must have just one file."""
        tags = {video: ids for video, ids in edits.tags.items() if ids is not None}
        legend, hints = read_hints(path, list(self.videos.values()), edits.legend, tags, self.complete)
        edits = replace(edits, legend=legend)
        for name, each in hints.items():
            check_hints(video := self.videos[name], each, legend, self.complete)
            for hint in each if path == self.path / "hints" else ():
                if not hint.source.startswith(f"{(own := self._file(video, hint.frame))},"):
                    raise CoparseError(f"{hint.source}: here, that frame's hints belong in {own}. Move them.")
            edits = edits.with_hints(video, each)
        return edits

    def write(self, old: Edits, new: Edits) -> None:
        """Go from the one to the other. Each file is replaced whole."""
        with storage_errors(edits=self.path):
            if self.origin is None:
                self._begin(old)
            self._change(old, new)

    def _begin(self, edits: Edits) -> None:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=PARTIAL, dir=self.path.parent) as scratch:
            draft = replace(self, path=Path(scratch, "edits"))
            draft._change(None, edits)
            (draft.path / ORIGIN).write_text(edits.digest)
            if self.path.exists():
                self.path.rmdir()
            draft.path.replace(self.path)

    def _change(self, old: Edits | None, new: Edits) -> None:
        if not old or old.legend is not new.legend:
            with atomic(self.path / "labels.json") as file:
                file.write_text(json.dumps(new.legend.record(), indent=1) + "\n")
        if not old or old.tags is not new.tags:
            names = {video: new.names(ids) for video, ids in new.tags.items()}
            with atomic(self.path / "tags.csv") as file:
                write_tags(file, {**names, **dict.fromkeys(self.failed)})
        before = old.hints if old else {}
        for name in {*before, *new.hints}:
            hints = new.hints.get(name, ())
            for index in {hint.frame for hint in {*hints} ^ {*before.get(name, ())}}:
                self._write_frame(self.videos[name], index, [each for each in hints if each.frame == index], new.legend)

    def _file(self, video: Video, index: int) -> Path:
        return self.path / "hints" / video.name / f"{video.frame_name(index)}.json"

    def _write_frame(self, video: Video, index: int, hints: Sequence[Hint], legend: Legend) -> None:
        """LabelMe opens a file only with its picture, so a frame of a video file is put beside it."""
        path = self._file(video, index)
        beside = path.with_suffix(".jpg")
        if not hints:
            beside.unlink(missing_ok=True)
            path.unlink(missing_ok=True)
            with suppress(OSError):  # other frames have hints
                path.parent.rmdir()
            return
        drawing: dict[str, Any] = {
            "version": "5.4.0",  # the first with mask shapes
            "flags": {},
            "shapes": [_shape(hint, legend) for hint in hints],
            "imagePath": str(video.images[index]) if video.images else beside.name,
            "imageData": None,
            "imageHeight": video.size[0],
            "imageWidth": video.size[1],
        }
        with atomic(path) as file:
            file.write_text(json.dumps(drawing, indent=1) + "\n")
        if not (video.images or beside.exists()):
            with atomic(beside) as file:
                write_picture(file, video.frame(index).pixels, 95)


def _ids(tags: Collection[str], legend: Legend) -> frozenset[int]:
    return frozenset(legend.id_of(tag) or 0 for tag in tags)


def _shape(hint: Hint, legend: Legend) -> dict[str, Any]:
    top, left, bottom, right = hint.bounds
    shape: dict[str, Any] = {"label": legend.names[hint.label], "group_id": hint.group, "flags": {}, "mask": None}
    if hint.box:
        return shape | {"shape_type": "rectangle", "points": [[left, top], [right, bottom]]}
    if is_point(hint):
        return shape | {"shape_type": "point", "points": [[left, top]]}
    Image.fromarray(cropped(hint)).convert("L").save(png := io.BytesIO(), "PNG")
    mask = base64.b64encode(png.getvalue()).decode()
    return shape | {"shape_type": "mask", "points": [[left, top], [right - 1, bottom - 1]], "mask": mask}
