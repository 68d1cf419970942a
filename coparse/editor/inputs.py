"""What a run was made from, found again from its folder."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from coparse.annotations.hints import Hint
from coparse.annotations.ignore import read_ignore
from coparse.annotations.truth import Truth, open_truth
from coparse.collection import Collection
from coparse.datasets.hinting import check_hints
from coparse.datasets.known import load_dataset
from coparse.editor.edits import Edits
from coparse.editor.folder import EditsFolder
from coparse.editor.footage import Decoder, Footage
from coparse.errors import CoparseError
from coparse.exports.sources import find_sources
from coparse.model import KEPT, Model
from coparse.results.run import Run
from coparse.settings import Settings, load_settings
from coparse.system.progress import console
from coparse.system.text import existing

FirstHints = str | Path | Mapping[str, Iterable[Hint]] | None

DIGEST = "edits_digest"  # among the settings of a run that an editor saved


@dataclass(frozen=True)
class RunInputs:
    run: Run

    def path(self, option: str) -> Path | None:
        """The file or folder that an option named, whichever folder the command was given in."""
        value = self.run.settings.get(option)
        return (
            Path(self.run.settings.get("directory", ""), Path(value).expanduser()) if isinstance(value, str) else None
        )

    def collection(self, moved_to: str | Path | None, decoder: Decoder) -> Collection:
        """The videos, without tags, hints or truth."""
        run, sources = self.run, [video.source for video in self.run.records.values()]
        if moved_to is not None:
            sources = [
                video.record() for video in find_sources(run, run.videos, existing(moved_to, "videos=")).values()
            ]
        videos = tuple(Footage.of(source, decoder) for source in sources)
        ignore = read_ignore(self.path("ignore") or run.settings.get("ignore"))
        offered = None if run.settings.get("model") else frozenset[int]()
        return Collection(videos, run.legend, {}, bool(run.settings.get("complete")), ignore=ignore, offered=offered)

    def settings(self, options: Mapping[str, Any]) -> Settings:
        """As with model=, a backbone or a method that may run code must be named again in the options."""
        own = set(Settings.__annotations__) - {*KEPT, "method", "devices", "num_nodes"}
        recorded = {name: value for name, value in self.run.settings.items() if name in own}
        recorded.setdefault("objects", {"find": False})  # a run of format 1 sought none
        recorded["cache"] = self.path("cache")
        return load_settings(**recorded | dict(options))

    def edits(self, folder: EditsFolder, hints: FirstHints, chosen: bool) -> tuple[Edits, Edits | None]:
        """The edits to go on from, and those that the run shows, if known. chosen: the user named the folder."""
        digest = self.run.settings.get(DIGEST)
        if folder.origin is None:
            edits = self._first(folder, hints)
            return edits, edits if digest in (None, edits.digest) else None
        edits = folder.read(self._tags)
        if digest or folder.path in {path.resolve().parent for path in map(self.path, ("tags", "hints")) if path}:
            return edits, edits if digest == edits.digest else None
        first = None
        with suppress(CoparseError):  # the run's first hints may have gone since they were copied
            first = self._first(folder, hints)
        if first and first.digest not in (folder.origin, edits.digest) and not chosen:
            raise CoparseError(
                f"{folder.path} corrects an earlier run, which had other videos, tags or hints. Move it away to start "
                f"afresh, or give edits={folder.path} to use its tags and hints in place of this run's."
            )
        return edits, first

    def truth(self, collection: Collection) -> Truth | None:
        settings = self.run.settings
        try:
            if path := self.path("truth"):
                return open_truth(path, collection.legend, collection.videos, collection.tags, collection.complete)
            if self.run.metrics and settings.get("dataset"):
                return load_dataset(settings["dataset"], split=settings.get("split")).truth
        except CoparseError as error:
            console.print(f"{error}\nThe run's truth cannot be read, so it is left out.")
        return None

    @property
    def model(self) -> Model:
        return Model.open(self.run.path)

    @property
    def _tags(self) -> dict[str, frozenset[int] | None]:
        """As the user gave them: a run adds the labels that only its hints name."""
        coined, records = set(self.run.settings.get("coined", ())), self.run.records
        return {name: None if each.tags is None else frozenset(each.tags) - coined for name, each in records.items()}

    def _first(self, folder: EditsFolder, hints: FirstHints) -> Edits:
        edits = Edits(self.run.legend, self._tags, {})
        hints = self.path("hints") if hints is None else hints
        if hints is None and self.run.settings.get("hints"):
            raise CoparseError(f"{self.run.path} had hints that were given in Python. Give them again, as hints=.")
        if isinstance(hints, str | Path):
            if not Path(hints).expanduser().exists():
                raise CoparseError(f"{hints}: held the run's hints, and is no longer there. Say where, with hints=.")
            return folder.with_hint_files(edits, Path(hints))
        for name, each in (hints or {}).items():
            if name not in folder.videos:
                raise CoparseError(f'hints=: the run has no video named "{name}".')
            check_hints(folder.videos[name], listed := list(each), edits.legend, folder.complete)
            edits = edits.with_hints(folder.videos[name], listed)
        return edits
