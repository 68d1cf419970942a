"""What takes too long for one request: saving, exports and videos. One runs at a time, and can be stopped."""

from collections.abc import Callable
from concurrent.futures import CancelledError
from itertools import count
from pathlib import Path
from threading import Event, Lock, Thread
from typing import Any

import coparse
from coparse.checks import check_choice
from coparse.errors import CoparseError
from coparse.exports.dataset import FORMATS
from coparse.exports.render.effects import EFFECTS
from coparse.review.requests import Export, Render, Task
from coparse.review.session import Session
from coparse.system.progress import Step, console, watched

LISTED = 100  # of a task's files


class Tasks:
    """Each task saves first, and writes under the run's exports/. videos is where the sources have moved to."""

    def __init__(self, session: Session, videos: str | Path | None) -> None:
        self.session, self.videos, self.folder = session, videos, session.editor.run.path / "exports"
        self.state: dict[str, Any] | None = None
        self._numbers, self._starting, self._stop = count(1), Lock(), Event()
        self._thread: Thread | None = None

    def start(self, task: Task) -> None:
        work = self._work(task)
        with self._starting:
            if self.state and self.state["running"]:
                raise CoparseError(f"The {self.state['task']} is still under way. Wait for it, or stop it.")
            self._stop.clear()
            self.state = {"number": next(self._numbers), "task": task.task, "running": True, "step": None}
            self._thread = Thread(target=self._run, args=(self.state, work), name="coparse-task")
            self._thread.start()

    def stop(self) -> None:
        self._stop.set()
        if self._thread:
            self._thread.join()

    def _run(self, state: dict[str, Any], work: Callable[[], Path | None]) -> None:
        def note(step: Step) -> None:
            if self._stop.is_set():
                raise CancelledError
            state["step"] = step

        outcome: dict[str, Any] = {}
        try:
            with watched(note):
                self.session.editor.save()
                if out := work():
                    files = [out] if out.is_file() else sorted(path for path in out.rglob("*") if path.is_file())
                    listed = [path.relative_to(self.folder).as_posix() for path in files[:LISTED]]
                    outcome = {"out": str(out), "files": listed}
        except CancelledError:
            outcome = {"stopped": True}
        except Exception as error:  # it is shown on the page
            outcome = {"error": str(error)}
            if not isinstance(error, CoparseError):
                console.print_exception()
        self.state = state | outcome | {"running": False}

    def _work(self, task: Task) -> Callable[[], Path | None]:
        options: dict[str, Any] = task.model_dump(exclude={"task"}) | {"videos": self.videos}
        name, suffix = str(task.task), ""
        if isinstance(task, Export):
            check_choice("format", task.format, *FORMATS)
            name, suffix = task.format, ".zip"
        elif isinstance(task, Render):
            check_choice("effect", task.effect, *EFFECTS)
            name, options["only"] = task.effect, None if task.only is None else [self.session.name(task.only)]

        def work() -> Path | None:
            if task.task == "save":
                return None
            out = next(path for number in count(1) if not (path := self.folder / f"{name}-{number}{suffix}").exists())
            getattr(coparse, task.task)(self.session.editor.run, out=out, **options)
            return out

        return work
