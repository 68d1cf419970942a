"""Check random points one at a time."""

from pathlib import Path

from coparse.annotations.tag_lists import UNKNOWN
from coparse.errors import CoparseError
from coparse.exports.cover.survey import Answers, Estimate, Point, Survey
from coparse.exports.cover.table import PointTable
from coparse.results.run import Run

POINTS = "points.csv"  # in the run's folder. It is the user's file, so a new run there leaves it alone


class Checker:
    """Hands out a run's random points, and keeps the answers in a table that `coparse cover` reads.

        checker = Checker(run)
        point = checker.next()                        # the same until it is answered, also after a restart
        checker.record(point, checker.masked(point))  # confirm the mask's label, or give another id, or None

    Answers are never hints. One thread at a time may use a checker, and a new run needs a new one.
    """

    def __init__(self, run: Run, points: Path | str | None = None, seed: int = 0) -> None:
        self.run, self.survey = run, Survey(run)
        self.table = PointTable(self.survey, run.path / POINTS if points is None else Path(points).expanduser())
        self.table.check_appendable()
        self._series = self.survey.draw(seed)
        self._next = next(self._series)

    @property
    def answers(self) -> Answers:
        """The answers so far, in the order in which their points were first answered."""
        return self.table.answers

    def next(self) -> Point:
        """The first point with no answer. run.masks[point.video].frames[point.frame] has its frame's name and index."""
        while self._next in self.answers:
            if len(self.answers) >= sum(sum(video.pixels) for video in self.run.records.values()):
                raise CoparseError("Every pixel has been checked.")
            self._next = next(self._series)
        return self._next

    def masked(self, point: Point) -> int:
        """The label id that the mask has at a point."""
        return self.survey.masked(point)

    def record(self, point: Point, label: int | None) -> None:
        """Write a point's true label id to the disk: 0 for none of the labels, or None if it cannot be told.

        To correct an answer, record its point again.
        """
        if point not in self.table.listed and point != self.next():
            raise CoparseError(f"{point} was not drawn at random, and would bias the estimates. Answer the next one.")
        if label not in (None, 0, *self.run.legend.ids):
            raise CoparseError(f"The run has no label with the id {label}.")
        self.table.append([(point, UNKNOWN if label is None else self.run.labels[label])])

    def estimates(self) -> list[Estimate]:
        """Each label's cover in the whole collection, from the answers so far."""
        return self.survey.estimate(self.answers)
