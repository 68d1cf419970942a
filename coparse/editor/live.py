"""The masks that the edits give: any frame on demand, and all the rest in a thread that follows each action."""

import shutil
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import count
from pathlib import Path
from threading import Condition, Lock, RLock, Thread
from typing import TYPE_CHECKING, NamedTuple, TypeVar

import numpy as np

from coparse.collection import Collection
from coparse.editor.edits import Edits
from coparse.errors import CoparseError, VideoError
from coparse.media.video import Video
from coparse.paint.painted import Painted
from coparse.results.objects import measure_objects
from coparse.results.records import FrameRecord
from coparse.results.run import Run
from coparse.results.scores import to_planes
from coparse.system.progress import Step, progress, watched

if TYPE_CHECKING:
    from coparse.editor.engine import Engine, Tensors

T = TypeVar("T")

LESSONS = 8  # that are remembered, so that undo need not learn again
SETTLE = 0.2  # seconds after an action in which the frame in view has the machine to itself
LOOK = 0.4  # seconds for which a frame is in view before it is made ready


class Masks(NamedTuple):
    """(height, width) uint8 label ids, and uint16 object ids or None where the run finds no objects."""

    mask: np.ndarray
    instances: np.ndarray | None


@dataclass(frozen=True, eq=False)
class Lesson:
    """What was learned about some labels. Without tensors, it is what the run had learned when it was opened."""

    names: tuple[str, ...]
    tensors: "Tensors | None" = None


@dataclass(frozen=True)
class Stored:
    """A run that holds a video's masks, what they were painted from, and the share that differs from the saved run."""

    run: Run
    basis: object
    changed: float = 0.0
    frames: dict[int, FrameRecord] = field(default_factory=dict)

    def masks(self, video: str, index: int) -> Masks:
        if not self.frames:
            self.frames.update({frame.index: frame for frame in self.run.frames(video)})
        if (frame := self.frames.get(index)) is None:
            raise CoparseError(f'Frame {index} of "{video}" is not among those that were labelled.')
        instances = self.run.read_instances(video, frame) if self.run.records[video].instances else None
        return Masks(self.run.read_mask(video, frame), instances)


class Live:
    """Any thread may use it. saved are the edits that the run shows, if known. A run with model= learns nothing."""

    def __init__(
        self, run: Run, saved: Edits | None, collection: Collection, start: Callable[[], "Engine"], scratch: Path
    ) -> None:
        self.collection, self.videos = collection, {video.name: video for video in collection.videos}
        self.fixed = bool(run.settings.get("model"))
        self.step: Step | None = None
        self.error: BaseException | None = None
        self._start, self._scratch, self._numbers = start, scratch, count()
        self._engine: Engine | None = None
        self._lesson = Lesson(run.legend.names)
        self._lessons = {saved.digest: self._lesson} if saved else {}
        self._previews: dict[str, Stored] = {}
        self._starting, self._learning, self._painting, self._files = Lock(), Lock(), RLock(), RLock()
        self._working, self._news = Lock(), Condition()
        self._edits: Edits | None = None  # the latest, and those that the thread has caught up with
        self._done: Edits | None = None
        self._view: tuple[str, int] | None = None
        self._unprepared = self._paused = self._closed = False
        self._rest_on(run, saved)
        self._thread = Thread(target=self._follow, name="coparse-editor", daemon=True)
        self._thread.start()

    @property
    def engine(self) -> "Engine":
        with self._starting:
            self._engine = self._engine or self._start()
            return self._engine

    @property
    def busy(self) -> bool:
        return self._done is not self._edits

    def changed(self, edits: Edits) -> dict[str, float]:
        with self._files:
            differing = [name for name in self._previews if self._saved[name].basis != self.basis(edits, name)]
            return {name: share for name in differing if (share := self._previews[name].changed)}

    def save(self, made: Run, edits: Edits, path: Path) -> Run:
        """Put a run that was made from these edits in the place of the saved one, while nobody reads that."""
        with self._learning, self._files:
            run = made.save(path)
            self._remember(edits, self.engine.learned_in(run))
            self._rest_on(run, edits)
            return run

    def follow(self, edits: Edits) -> None:
        with self._news:
            self._edits, self.error = edits, None
            self._news.notify_all()

    def view(self, video: str, index: int) -> None:
        with self._news:
            self._view, self._unprepared = (video, index), True
            self._news.notify_all()

    def wait(self) -> None:
        with self._news:
            self._news.wait_for(lambda: not self.busy)
        if self.error:
            raise self.error

    def close(self) -> None:
        with self._news:
            self._closed = True
            self._news.notify_all()
        self._thread.join()
        if self._engine:
            self._engine.close()

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Have the machine, and the scratch folder, without the thread."""
        self._paused = True
        try:
            with self._working:
                yield
        finally:
            with self._news:
                self._paused = False
                self._news.notify_all()

    @contextmanager
    def stored(self, edits: Edits, video: str) -> Iterator[Stored]:
        """The video's latest whole masks, which stay on disk within the block. They may lag behind the edits."""
        with self._files:
            saved = self._saved[video]
            yield saved if saved.basis == self.basis(edits, video) else self._previews.get(video, saved)

    def is_current(self, edits: Edits, video: str) -> bool:
        """Whether all that the edits teach has been learned, and the whole video painted with it."""
        with self.stored(edits, video) as stored:
            return (self.fixed or edits.digest in self._lessons) and stored.basis == self.basis(edits, video)

    def basis(self, edits: Edits, video: str) -> object:
        """All that a video's masks depend on."""
        lesson = self._lessons.get(edits.digest, self._lesson)
        return lesson, edits.legend.names, edits.shown(video), edits.hints.get(video, ())

    def frame(self, edits: Edits, video: str, index: int) -> Masks:
        with self.stored(edits, video) as stored:
            if stored.basis == self.basis(edits, video):
                return stored.masks(video, index)
        painted = self._on_frame(self.engine.sketch, edits, video, index)
        if painted.instances is None:
            return Masks(painted.mask, None)
        stored_form, _ = measure_objects(painted.instances, painted.mask, to_planes(painted.scores), painted.labels)
        return Masks(painted.mask, stored_form)

    def _rest_on(self, run: Run, saved: Edits | None) -> None:
        self._saved = {name: Stored(run, saved and self.basis(saved, name)) for name in run.videos}
        self._saved_digest = saved and saved.digest
        for name in list(self._previews):
            self._drop(name)

    def _learn(self, edits: Edits) -> Lesson:
        with self._learning:
            if not self.fixed and edits.digest not in self._lessons:
                self._remember(edits, self.engine.learn(edits.applied(self.collection)))
            self._lesson = self._lessons.get(edits.digest, self._lesson)
            return self._lesson

    def _remember(self, edits: Edits, tensors: "Tensors") -> None:
        """Where nothing new was learned the lesson stays the same one, and no other video is painted again."""
        lesson = self._lessons.get(edits.digest, self._lesson)
        if lesson.names != edits.legend.names or not self.engine.same(tensors, self._tensors(lesson)):
            lesson = Lesson(edits.legend.names, tensors)
        kept = {*list(self._lessons)[-LESSONS:], self._saved_digest}
        self._lessons = {key: each for key, each in self._lessons.items() if key in kept} | {edits.digest: lesson}
        self._lesson = lesson

    def _tensors(self, lesson: Lesson) -> "Tensors":
        return self.engine.first if lesson.tensors is None else lesson.tensors

    def _subject(self, edits: Edits, video: str, lesson: Lesson) -> "tuple[Collection, Video, Tensors]":
        return edits.applied(self.collection), self.videos[video], self._tensors(lesson)

    def _on_frame(self, work: Callable[..., T], edits: Edits, video: str, index: int) -> T:
        """Work on one frame with what was learned last, unless that knows other labels."""
        with watched(partial(self._note, None)):
            if (lesson := self._lessons.get(edits.digest, self._lesson)).names != edits.legend.names:
                lesson = self._learn(edits)
            with self._painting:
                return work(*self._subject(edits, video, lesson), index)

    def _follow(self) -> None:
        while True:
            with self._news:
                self._news.wait_for(lambda: self._closed or (not self._paused and (self.busy or self._unprepared)))
                if self._closed:
                    return
                if self._news.wait(SETTLE if self.busy else LOOK) or not (edits := self._edits):
                    continue
                behind, self._unprepared = self.busy, self._unprepared and self.busy
            try:
                with self._working, watched(partial(self._note, edits)):
                    if behind:
                        self._catch_up(edits)
                    elif self._view:
                        self._on_frame(self.engine.warm_up, edits, *self._view)
            except CancelledError:
                continue
            except Exception as error:  # it reaches whoever waits
                self.error = error
            with self._news:
                self._done, self.step = edits, None
                self._news.notify_all()

    def _note(self, edits: Edits | None, step: Step) -> None:
        """Stop background work on edits that are outdated. Work for a frame that is asked for has none."""
        if self._closed or (edits and (self._edits is not edits or self._paused)):
            raise CancelledError
        self.step = step

    def _catch_up(self, edits: Edits) -> None:
        """Learn, and paint what that or an action has outdated. The video in view is always the next."""
        with self._painting:  # a frame that someone waits for comes first
            pass
        lesson = self._learn(edits)
        outdated = (video for video in self.videos if not self.is_current(edits, video))
        behind = dict.fromkeys(sorted(outdated, key=lambda video: video not in edits.hints))
        with progress("Painting", sum(self._saved[name].run.records[name].frames for name in behind)) as advance:
            while behind:
                video = self._view[0] if self._view and self._view[0] in behind else next(iter(behind))
                try:
                    self._repaint(edits, video, lesson, advance)
                except VideoError as error:
                    self.error = error
                del behind[video]

    def _repaint(self, edits: Edits, video: str, lesson: Lesson, advance: Callable[[float], None]) -> None:
        from coparse.pipeline.writer import RunWriter

        folder, saved, changes = self._scratch / str(next(self._numbers)), self._saved[video], []
        signature = self.engine.signature(*self._subject(edits, video, lesson))
        with self._files:
            for kept in (self._saved, self._previews) if signature else ():
                if (stored := kept.get(video)) and stored.run.records[video].signature == signature:
                    kept[video] = replace(stored, basis=self.basis(edits, video))
                    advance(stored.run.records[video].frames)
                    return

        def compared(frames: Iterator[Painted]) -> Iterator[Painted]:
            for painted in frames:
                advance(1)
                with self._painting:
                    changes.append(np.mean(painted.mask != saved.masks(video, painted.frame.index).mask))
                yield painted

        try:
            with (
                RunWriter(folder, edits.legend).begin() as writer,
                closing(self.engine.painter(*self._subject(edits, video, lesson)).frames()) as frames,
            ):
                writer.write_video(self.videos[video], edits.shown(video), compared(frames), False, signature)
                run = writer.finish(settings={}, weights={}, failed={}, report=False)
        except BaseException:
            shutil.rmtree(folder, ignore_errors=True)
            raise
        with self._files:
            self._drop(video)
            self._previews[video] = Stored(run, self.basis(edits, video), float(np.mean(changes)))

    def _drop(self, video: str) -> None:
        if preview := self._previews.pop(video, None):
            shutil.rmtree(preview.run.path, ignore_errors=True)
