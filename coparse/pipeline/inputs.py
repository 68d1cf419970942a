"""The options that say what to label, and the Collection that they make. Nothing here imports torch."""

import textwrap
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from coparse.annotations.ignore import read_ignore
from coparse.annotations.legend import MAX_LABELS, Legend
from coparse.annotations.tag_lists import UNKNOWN
from coparse.checks import check_flag, check_range
from coparse.collection import Collection
from coparse.datasets.finding import Videos
from coparse.datasets.known import load_dataset
from coparse.datasets.own import Hints, Labels, gather
from coparse.datasets.tagging import Tags
from coparse.errors import CoparseError
from coparse.media.sampling import Sampling
from coparse.model import Model


@dataclass(frozen=True, kw_only=True)
class Inputs:
    """conf/infer.yaml explains the fields."""

    videos: Videos | None
    tags: Tags
    dataset: str | Collection | None
    split: str | None
    complete: bool | None
    hints: Hints
    labels: Labels
    truth: str | Path | None
    model: Model | None
    groups: int | None
    sampling: Sampling
    stills: bool
    ignore: Any
    video_column: str
    tags_column: str

    def collection(self, cache: Path) -> Collection:
        """Make every cheap check. The demo's clips are kept in the cache."""
        check_flag("complete", False if self.complete is None else self.complete)
        check_flag("stills", self.stills)
        collection = self._known(cache) if self.videos is None else self._own(self.videos)
        names = collection.legend.names
        if len(names) == 1:
            raise CoparseError(
                'Every video is marked as empty, so there is nothing to look for. Tag one, or mark it "?".'
            )
        if self.model and names != self.model.legend.names:
            new = next((name for name in names if name not in self.model.legend.names), names[-1])
            raise CoparseError(
                f'{self.model.folder} has other labels than these videos, such as "{new}": it has '
                f"{textwrap.shorten(', '.join(self.model.legend.names[1:]), 200)}. To learn new ones, leave model= "
                'out, give the old videos with the new, and tag those that you know nothing of as "?".'
            )
        return collection if self.ignore is None else replace(collection, ignore=read_ignore(self.ignore))

    def check_apart(self, out: Path, collection: Collection) -> None:
        """Refuse to write among the videos, where the next run would take the masks for frames, or over the model."""
        if self.model and self.model.folder.resolve().parent == out.resolve():
            raise CoparseError(
                f"out={out} is the run that model= names, whose masks would be lost. Choose another out=."
            )
        if not isinstance(self.videos, str | Path):
            return
        root, out = (Path(path).expanduser().resolve() for path in (self.videos, out))
        if out.is_relative_to(root) and any(
            out == root or Path(video.name).is_relative_to(out.relative_to(root)) for video in collection.videos
        ):
            raise CoparseError(f"out={out} holds videos. Give the run a folder of its own, such as {root / 'run'}.")

    def record(self) -> dict[str, Any]:
        """Those that run.json can hold: arrays, hints and tags given in Python are left out."""
        values = vars(self) | vars(self.sampling) | {"model": self.model and self.model.folder}
        values["directory"] = Path.cwd()  # which the other paths start from
        if self.hints and not isinstance(self.hints, str | Path):
            values["hints"] = True  # so that an editor does not take the run for one without
        return {name: value for name, value in values.items() if isinstance(value, str | Path | int | float | list)}

    def _known(self, cache: Path) -> Collection:
        untagged = self.tags == UNKNOWN
        for name in ("labels", "truth", "hints", "groups", *(() if untagged else ("tags",))):
            if getattr(self, name) is not None:
                raise CoparseError(f"{name}= goes with videos=, which is missing. Give videos=, or leave {name}= out.")
        if isinstance(self.dataset, Collection):
            collection = self.dataset
        else:
            name = str(self.dataset or "demo")
            root = cache / "coparse-demo" if name == "demo" else None
            collection = load_dataset(name, root, split=self.split, sampling=self.sampling)
        collection = replace(collection, tags={}) if untagged else collection
        return collection if self.complete is None else replace(collection, complete=self.complete)

    def _own(self, videos: Videos) -> Collection:
        if self.dataset is not None or self.split is not None:
            name = "split" if self.dataset is None else "dataset"
            raise CoparseError(f"videos= and {name}= both say what to label. Give only one.")
        known, complete = (self.model.legend, self.model.complete) if self.model else (None, False)
        if self.groups is not None:
            check_range("groups", self.groups, 2, MAX_LABELS)
            if self.model or self.tags not in (None, UNKNOWN):
                raise CoparseError("groups= sorts untagged videos into unnamed groups. Leave out tags= and model=.")
            count, complete = int(self.groups), True
            known = Legend.from_names(f"group {number + 1:0{len(str(count))}}" for number in range(count))
        return gather(
            videos,
            self.tags,
            labels=self.labels,
            hints=self.hints,
            truth=self.truth,
            complete=complete if self.complete is None else self.complete,
            sampling=self.sampling,
            stills=self.stills,
            video_column=self.video_column,
            tags_column=self.tags_column,
            known=known,
        )
