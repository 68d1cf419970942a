"""Random points on a run's frames, and the cover that their true labels imply."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import count
from typing import NamedTuple

import numpy as np

from coparse.checks import check_whole
from coparse.exports.cover.inference import alone, powered, weigh
from coparse.results.run import Run


class Point(NamedTuple):
    """A pixel, from 0 at the top left of the upright frame. frame is a position in run.masks[video]."""

    video: str
    frame: int
    x: int
    y: int


Answers = Mapping[Point, int | None]  # each point's true label id, or None where the user could not tell


@dataclass(frozen=True)
class Estimate:
    """A label's cover, as a share from 0 to 1, with its 95% interval. group is None for the whole collection.

    masks is the share that the masks alone give, and points_low and points_high the interval of the points alone. With
    no points, cover is None and the intervals run from 0 to 1.
    """

    group: str | None
    label: str
    videos: int
    points: int
    cover: float | None
    low: float
    high: float
    masks: float
    points_low: float
    points_high: float


class Survey:
    """Cover is a label's share of a frame, averaged over a video's labelled frames and then over the videos."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self._mask = lru_cache(maxsize=32)(lambda video, frame: run.masks[video][frame])
        self._sizes: dict[str, tuple[int, int]] = {}
        self._masked: dict[Point, int] = {}

    def size(self, video: str) -> tuple[int, int]:
        if video not in self._sizes:
            self._sizes[video] = self._mask(video, 0).shape
        return self._sizes[video]

    def masked(self, point: Point) -> int:
        """The label id that the mask has at a point."""
        if point not in self._masked:
            self._masked[point] = int(self._mask(point.video, point.frame)[point.y, point.x])
        return self._masked[point]

    def draw(self, seed: int = 0) -> Iterator[Point]:
        """An endless series of random points, of which any first part is a fair sample.

        Each round visits every video once, and a video's frames all have their turn before any has a second. The
        points do not depend on the masks, so they stay valid when the run is made again.
        """
        check_whole("seed", seed, 0)
        videos, random = self.run.videos, np.random.default_rng(seed)
        waiting: dict[str, list[int]] = {video: [] for video in videos}
        for _ in count():
            for video in (videos[at] for at in random.permutation(len(videos))):
                waiting[video] = waiting[video] or random.permutation(self.run.records[video].frames).tolist()
                y, x = random.integers(self.size(video)).tolist()
                yield Point(video, waiting[video].pop(), x, y)

    def estimate(self, answers: Answers, groups: Mapping[str, Sequence[str]] | None = None) -> list[Estimate]:
        """Every label's cover in the whole collection, and then in each group of videos."""
        known = {
            point: answers[point] for point in sorted(answers) if answers[point] is not None
        }  # a mask is read once
        parts = [(None, self.run.videos), *(groups or {}).items()]
        return [estimate for group, videos in parts for estimate in self._estimate(known, group, videos)]

    def _estimate(self, answers: Answers, group: str | None, videos: Sequence[str]) -> Iterator[Estimate]:
        records, shares = [self.run.records[video] for video in videos], np.zeros(len(self.run.labels))
        for record in records:
            shares[record.labels] += np.divide(record.shares, len(records))
        numbers = {video: number for number, video in enumerate(videos)}
        rows = [(numbers[p.video], p.frame, self.masked(p), true) for p, true in answers.items() if p.video in numbers]
        video, frame, masked, true = np.array(rows, int).reshape(-1, 4).T
        weights = weigh(video, frame, np.array([record.frames for record in records])) if rows else None
        for label in (0, *self.run.legend.ids):
            share = min(float(shares[label]), 1.0)
            cover, low, high = powered(true == label, masked == label, share, weights) if weights else (None, 0.0, 1.0)
            plain = alone(true == label, weights)[1:] if weights else (0.0, 1.0)
            yield Estimate(group, self.run.labels[label], len(videos), len(rows), cover, low, high, share, *plain)
