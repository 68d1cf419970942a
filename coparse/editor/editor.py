"""`coparse.Editor`: a few verbs on a run that is open for correction."""

import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import cache, cached_property, partial
from pathlib import Path
from threading import RLock
from typing import TYPE_CHECKING, Any, cast

import numpy as np
from filelock import FileLock, Timeout

from coparse.annotations.drawings import Shape
from coparse.annotations.hints import Hint
from coparse.annotations.legend import means_nothing
from coparse.annotations.truth import Truth
from coparse.checks import check_names
from coparse.collection import Collection
from coparse.datasets.hinting import check_hints
from coparse.editor.edits import Edits, make_room
from coparse.editor.folder import EditsFolder
from coparse.editor.footage import Decoder, Footage
from coparse.editor.inputs import DIGEST, FirstHints, RunInputs
from coparse.editor.live import Live, Masks
from coparse.editor.objects import Objects, Seen
from coparse.errors import CoparseError, did_you_mean
from coparse.media.video import Video
from coparse.model import Model
from coparse.results.folder import RunFolder
from coparse.results.run import Run
from coparse.settings import Settings
from coparse.system.storage import storage_errors

if TYPE_CHECKING:
    from coparse.editor.engine import Engine

Points = Sequence[Sequence[float]]


class Editor:
    """Correct a run, and see any frame mended at once. The other frames and videos follow in the background.

        with coparse.Editor("runs/mine") as editor:
            editor.add_hint("pond", 12, "duck", points=[(310, 220)])
            mask, instances = editor.frame("pond", 12)
            editor.save()

    Each action is written at once to edits, by default the run's edits/, and is there when the run is next opened.
    videos and hints say where the run's videos and first hints are, if they have moved. options are device, precision
    and cache and, as with model=, any backbone or method that is not coparse's own. A frame is given by its number in
    the source. Any thread may call any method.
    """

    def __init__(
        self,
        run: Run | str | Path,
        *,
        edits: str | Path | None = None,
        videos: str | Path | None = None,
        hints: FirstHints = None,
        **options: Any,
    ) -> None:
        check_names(options, ("device", "precision", "cache", "backbone", "method", "edits", "videos", "hints"))
        self.run = Run.open(run.path, run.owner) if isinstance(run, Run) else Run.open(run)
        inputs, self._scratch = RunInputs(self.run), self.run.path / ".coparse" / "editor"
        self._lock, self._stamp = RLock(), self._run_stamp()
        self._undone: list[Edits] = []
        self.revision = 0  # counts the actions, undo and redo among them
        with ExitStack() as stack, storage_errors(run=self.run.path):
            stack.enter_context(self._holding())
            stack.callback((decoder := Decoder()).close)
            collection = inputs.collection(videos, decoder)
            self.videos = {video.name: cast(Footage, video) for video in collection.videos}
            path = Path(edits).expanduser().resolve() if edits else self.run.path / "edits"
            self.folder = EditsFolder(path, self.videos, tuple(self.run.failed), collection.complete)
            first, self._saved = inputs.edits(self.folder, hints, edits is not None)
            self._history = [first]
            start = partial(_engine, self.run, collection, self._saved, inputs.settings(options), inputs.model)
            self.live = Live(self.run, self._saved, collection, start, self._scratch)
            stack.callback(self.live.close)
            self.live.follow(first)
            self._held = stack.pop_all()

    def __enter__(self) -> "Editor":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Stop the background work, and let go of the run. Edits that were not saved stay on disk."""
        self._held.close()

    @property
    def edits(self) -> Edits:
        return self._history[-1]

    @property
    def labels(self) -> list[str]:
        """The label of each mask value, "unlabelled" first."""
        return list(self.edits.legend.names)

    @property
    def saved(self) -> bool:
        """Whether the run's folder shows all the edits."""
        return self._saved is not None and self._saved.digest == self.edits.digest

    @property
    def can_undo(self) -> bool:
        return len(self._history) > 1

    @property
    def can_redo(self) -> bool:
        return bool(self._undone)

    @cached_property
    def truth(self) -> Truth | None:
        return RunInputs(self.run).truth(self.edits.applied(self.live.collection))

    def hints(self, video: str) -> tuple[Hint, ...]:
        return self.edits.hints.get(self.video(video).name, ())

    def tags(self, video: str) -> list[str] | None:
        """A video's tags, with the labels of its hints, or None if they are not known."""
        return self.edits.names(self.edits.shown(self.video(video).name))

    def video(self, name: str) -> Footage:
        if name not in self.videos:
            raise CoparseError(f'The run has no video named "{name}".{did_you_mean(name, self.videos)}')
        return self.videos[name]

    def frame(self, video: str, frame: int) -> Masks:
        """A frame's mask and instances. It obeys its hints at once, roughly. After `wait`, it is what `save` writes."""
        return self.live.frame(self.edits, self.video(video).name, frame)

    def view(self, video: str, frame: int) -> None:
        """Say which frame is in view. It is made ready for a hint, and its video is painted before the others."""
        self.live.view(self.video(video).name, frame)

    def wait(self) -> dict[str, float]:
        """Let the background work finish, and return `changed`."""
        self.live.wait()
        return self.changed

    @property
    def changed(self) -> dict[str, float]:
        """For each video that is known so far to differ from the saved run, the share of its pixels that do."""
        return self.live.changed(self.edits)

    def add_hint(
        self,
        video: str,
        frame: int,
        label: str | None,
        *,
        points: Points | None = None,
        box: Sequence[float] | None = None,
        mask: np.ndarray | None = None,
        object: int | None = None,
    ) -> None:
        """Give a click or a stroke as (x, y) points, a tight box as (x0, y0, x1, y1), or a bool mask of the frame.

        A label that the run lacks is added, and None means "none of the labels". With object, an id that the frame
        shows, the hint adds to that object and names it or, with None, takes from it. It overrules earlier hints.
        """
        source = self.video(video)
        area = _area(source, points, box, mask)
        with self._lock:
            edits, at = self._with_label(self.edits, label)
            new = Hint.from_array(frame, at, area, box is not None and at > 0, "This hint")
            check_hints(source, [new], edits.legend, self.folder.complete and object is None)
            (new,) = edits.with_hints(source, [new]).hints[video]
            if object is None:
                self._set_hints(edits, video, [*make_room(self.hints(video), new), new])
            else:
                self._set_hints(edits, video, self._objects(video).joined(Seen(object, frame), new))

    def remove_hint(self, video: str, hint: Hint) -> None:
        """Remove one of `hints(video)`."""
        with self._lock:
            self._set_hints(self.edits, video, [each for each in self.hints(video) if each != hint])

    def rename(self, video: str, frame: int, object: int, label: str) -> None:
        """Give an object that the frame shows another label, through its whole track."""
        with self._lock:
            edits, at = self._with_label(self.edits, label)
            objects, seen = self._objects(video), Seen(object, frame)
            self._set_hints(edits, video, objects.renamed(seen, at) if at else objects.deleted(seen))

    def delete(self, video: str, frame: int, object: int) -> None:
        with self._lock:
            self._set_hints(self.edits, video, self._objects(video).deleted(Seen(object, frame)))

    def merge(self, video: str, frame: int, object: int, other_frame: int, other: int) -> None:
        """Make one object of two, with the first one's label. Each is given with a frame that shows it."""
        with self._lock:
            merged = self._objects(video).merged(Seen(object, frame), Seen(other, other_frame))
            self._set_hints(self.edits, video, merged)

    def split(self, video: str, frame: int, object: int) -> None:
        """Make an object's track another object from this frame on."""
        with self._lock:
            objects = self._objects(video)
            with self.live.stored(self.edits, video) as stored:
                earlier = [each for each in stored.run.frames(video) if each.index < frame]
            likely = [*(each for each in earlier if any(seen.id == object for seen in each.objects)), *earlier[-1:]]
            before = next((each.index for each in reversed(likely) if objects.shows(Seen(object, each.index))), None)
            self._set_hints(self.edits, video, objects.split(Seen(object, frame), before))

    def add_label(self, name: str) -> int:
        """Return its id. It is sought in the videos that get a tag or a hint for it, and in untagged ones."""
        with self._lock:
            edits, at = self._with_label(self.edits, name)
            self._act(edits)
            return at

    def set_tags(self, video: str, tags: Iterable[str] | None) -> None:
        """Replace a video's tags, adding any new labels. None says that they are unknown, and [] that it has none."""
        with self._lock:
            edits, ids = self.edits, set()
            for tag in [tags] if isinstance(tags, str) else tags or ():
                edits, at = self._with_label(edits, tag)
                ids |= {at} - {0}
            for hint in () if tags is None else self.hints(video):
                if hint.label and hint.label not in ids:
                    raise CoparseError(f'{hint.source} says "{self.labels[hint.label]}". Keep the tag, or remove that.')
            drawn = {hint.label for hint in self.hints(video)} - (edits.tags[video] or set())  # these need no tag
            own = None if tags is None else frozenset(ids - drawn)
            self._act(replace(edits, tags={**edits.tags, self.video(video).name: own}))

    def undo(self) -> bool:
        """Take back the last action since the editor was opened. Return whether there was one."""
        with self._lock:
            if done := self.can_undo:
                self.folder.write(self.edits, self._history[-2])
                self._undone.append(self._history.pop())
                self._announce()
            return done

    def redo(self) -> bool:
        with self._lock:
            if done := self.can_redo:
                self.folder.write(self.edits, self._undone[-1])
                self._history.append(self._undone.pop())
                self._announce()
            return done

    def save(self) -> Run:
        """Replace the run, whole or not at all, with what `infer` makes of the edits. Editing may go on meanwhile."""
        with self.live.paused():
            if self.saved:
                return self.run
            edits, path = self.edits, self.run.path
            self._check_replaceable()
            collection = replace(edits.applied(self.live.collection), truth=self.truth)
            hints = self.folder.path / "hints" if edits.hints else None
            inputs = self.run.settings | {"hints": hints, "edits": self.folder.path, DIGEST: edits.digest}
            draft, report = self._scratch / "saving" / path.name, (path / "report.html").exists()
            try:
                made = self.live.engine.run(collection, draft, self.live.fixed, report, inputs)
                if made.failed:
                    raise CoparseError("\n".join([*made.failed.values(), "The run was left as it was."]))
                self._check_replaceable()
                owner, self.run = self.run.owner, self.live.save(made, edits, path)
                self.run.owner, self._saved, self._stamp = owner, edits, self._run_stamp()
            finally:
                shutil.rmtree(draft.parent, ignore_errors=True)
            return self.run

    @contextmanager
    def _holding(self) -> Iterator[None]:
        """Hold the run against other editors, with an empty scratch folder."""
        try:
            held = FileLock(self._scratch.with_suffix(".lock"), thread_local=False).acquire(blocking=False)
        except Timeout:
            raise CoparseError(f"{self.run.path} is open in another review or editor. Use that, or close it.") from None
        with held:
            shutil.rmtree(self._scratch, ignore_errors=True)
            yield
            shutil.rmtree(self._scratch, ignore_errors=True)

    def _run_stamp(self) -> int:
        return (self.run.path / "run.json").stat().st_mtime_ns

    def _check_replaceable(self) -> None:
        RunFolder(self.run.path).check()
        if self._run_stamp() != self._stamp:
            raise CoparseError(f"Another run has replaced {self.run.path}. Open it again: your edits are on disk.")

    def _objects(self, video: str) -> Objects:
        return Objects(video, self.hints(video), cache(partial(self.frame, video)))

    def _with_label(self, edits: Edits, name: str | None) -> tuple[Edits, int]:
        """The edits with this label in their legend, and its id."""
        if name is None or ((at := edits.legend.id_of(name)) is None and means_nothing(name)):
            return edits, 0
        if at is not None:
            return edits, at
        if self.live.fixed:
            raise CoparseError(f'This run used model=, which takes no new label such as "{name}". Run it without.')
        if not any(map(str.isalnum, name)):
            raise CoparseError(f'"{name}" cannot name a label. Give a name with a letter or a digit.')
        legend = edits.legend.extended([name])
        return replace(edits, legend=legend), legend.id_of(name) or 0

    def _set_hints(self, edits: Edits, video: str, hints: Iterable[Hint]) -> None:
        edits = edits.with_hints(self.videos[video], hints)
        frames = {hint.frame for hint in {*edits.hints.get(video, ())} - {*self.hints(video)}}
        touched = [hint for hint in edits.hints.get(video, ()) if hint.frame in frames or hint.group is not None]
        check_hints(self.videos[video], touched, edits.legend, self.folder.complete)
        self._act(edits)

    def _act(self, edits: Edits) -> None:
        if edits.digest == self.edits.digest:
            return
        if self.folder.complete and (empty := [video for video in edits.tags if edits.shown(video) == frozenset()]):
            raise CoparseError(f'"{empty[0]}" needs a tag, since complete=true gives every pixel one.')
        self.folder.write(self.edits, edits)
        self._history.append(edits)
        self._undone.clear()
        self._announce()

    def _announce(self) -> None:
        self.revision += 1
        self.live.follow(self.edits)


def _engine(run: Run, collection: Collection, saved: Edits | None, settings: Settings, model: Model) -> "Engine":
    from coparse.editor.engine import Engine

    fingerprints = [video.source["fingerprint"] for video in run.records.values()]
    return Engine(saved.applied(collection) if saved else collection, bool(saved), settings, model, fingerprints)


def _area(video: Video, points: Points | None, box: Sequence[float] | None, mask: np.ndarray | None) -> np.ndarray:
    if sum(each is not None for each in (points, box, mask)) != 1:
        raise CoparseError("Give a hint as one of points=, box= and mask=.")
    if mask is not None:
        return mask
    fault = CoparseError("Give points= as [(x, y), ...] or box= as (x0, y0, x1, y1), in pixels within the frame.")
    try:
        array = np.array(points if box is None else np.reshape(box, (2, 2)), float)
    except (TypeError, ValueError) as error:
        raise fault from error
    if array.ndim != 2 or array.shape[1] != 2 or not (np.abs(array) < 1e6).all():
        raise fault
    kind = "rectangle" if box is not None else "linestrip" if len(array) > 1 else "point"
    if not (area := Shape("", "", kind, array).draw(video.size)).any():
        raise fault
    return area
