"""The random points that the page checks, numbered in the order in which they were handed out."""

from dataclasses import asdict
from threading import Lock
from typing import Any

from coparse.editor.editor import Editor
from coparse.errors import CoparseError
from coparse.exports.cover.checking import Checker
from coparse.exports.cover.survey import Point


class Points:
    """The masks that are checked are the saved run's. An answer is never a hint."""

    def __init__(self, editor: Editor) -> None:
        self.editor, self._lock = editor, Lock()
        self._checker: Checker | None = None

    def ask(self, number: int | None) -> dict[str, Any]:
        """An earlier point, or else the next, with the estimates so far."""
        with self._lock:
            checker = self._current()
            answers, run = checker.answers, checker.run
            number = len(answers) if number is None else min(number, len(answers))
            point = self._point(number)
            height, width = checker.survey.size(point.video)
            return {
                "number": number,
                "answered": len(answers),
                "video": point.video,
                "index": run.masks[point.video].frames[point.frame].index,
                "at": {"x": (point.x + 0.5) / width, "y": (point.y + 0.5) / height},
                "masked": checker.masked(point),
                "answer": answers.get(point),
                "estimates": [asdict(estimate) for estimate in checker.estimates()],
                "table": str(checker.table.path),
            }

    def answer(self, number: int, label: int | None) -> None:
        with self._lock:
            checker = self._current()
            if number > len(checker.answers):
                raise CoparseError(f"Point {number + 1} has not been drawn yet. Load the page again.")
            checker.record(self._point(number), label)

    def _point(self, number: int) -> Point:
        checker = self._current()
        return list(checker.answers)[number] if number < len(checker.answers) else checker.next()

    def _current(self) -> Checker:
        if not self._checker or self._checker.run is not self.editor.run:
            self._checker = Checker(self.editor.run)
        return self._checker
