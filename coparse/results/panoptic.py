"""Score a run's objects against true ones: panoptic quality (Kirillov et al., 2019), counts, and tracks."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import product
from statistics import fmean
from typing import Any

import numpy as np

from coparse.annotations.masks import VOID
from coparse.media.images import resize_nearest

Segment = tuple[int, int]  # an object's id, or 0 for none, and its class or label


class InstanceTally:
    """The counts behind the scores of one video's objects.

    matches has the run's label for each class of the truth, as Tally.matches does.
    """

    def __init__(self, matches: Sequence[int | None]) -> None:
        self.matches = matches
        self.quality = np.zeros((len(matches), 2))  # by class: the matches' IoU, and TP + (FP + FN) / 2
        self.true_ids: dict[int, set[int]] = defaultdict(set)  # by class
        self.found_ids: dict[int, set[int]] = defaultdict(set)
        self._frames = Counter[tuple[int, int]]()  # that show a true id and a found one, where 0 stands for any
        self._overlaps: dict[tuple[int, int], float] = defaultdict(float)  # their IoU, added up over the frames

    def add(self, mask: np.ndarray, instances: np.ndarray, truth: np.ndarray, true_instances: np.ndarray) -> None:
        """Count a frame. The masks are uint8, the instances uint16, and all are resized to the truth."""
        shared = _overlaps(*(resize_nearest(each, truth.shape) for each in (true_instances, truth, instances, mask)))
        true, found, void = Counter[Segment](), Counter[Segment](), Counter[Segment]()
        for (one, other), pixels in shared.items():
            if one[0]:
                true[one] += pixels
            if other[0]:
                (void if one[1] == VOID else found)[other] += pixels
        matched = set()
        for (one, other), pixels in shared.items():
            if one[0] and other[0]:
                iou = pixels / (true[one] + found[other] - pixels)
                self._overlaps[one[0], other[0]] += iou
                if iou > 0.5 and self.matches[one[1]] == other[1]:
                    self.quality[one[1], 0] += iou
                    matched.add(other)
        for number, kind in true:
            self.quality[kind, 1] += 0.5
            self.true_ids[kind].add(number)
        for other in found | void:
            if other[1] in self.matches:
                kind = self.matches.index(other[1])
                self.found_ids[kind].add(other[0])
                excused = void[other] + shared.get(((0, kind), other), 0)  # on void, or on a crowd of its class
                self.quality[kind, 1] += 0.5 * (other in matched or excused <= (found[other] + void[other]) / 2)
        self._frames.update(product({0, *(one[0] for one in true)}, {0, *(other[0] for other in found)}))

    def track_scores(self) -> list[float]:
        """Each true object's J with the track that is paired with it, over the frames that show either, or else 0."""
        from scipy.optimize import linear_sum_assignment

        rows = {number: at for at, number in enumerate(sorted(set[int]().union(*self.true_ids.values())))}
        columns = {number: at for at, number in enumerate(sorted({other for _, other in self._overlaps}))}
        table, scores = np.zeros((len(rows), len(columns))), np.zeros(len(rows))
        for (one, other), total in self._overlaps.items():
            frames = self._frames[one, 0] + self._frames[0, other] - self._frames[one, other]
            table[rows[one], columns[other]] = total / frames
        pairs = linear_sum_assignment(table, maximize=True)
        scores[pairs[0]] = table[pairs]
        return scores.tolist()


def instance_scores(videos: Sequence[InstanceTally], classes: Sequence[str]) -> dict[str, Any]:
    """The scores in percent, over the classes that have a true object. There are none if no class has."""
    things = sorted({kind for video in videos for kind in video.true_ids})
    if not things:
        return {}
    quality = np.sum([video.quality for video in videos], axis=0)
    by_class = {classes[kind]: float(100 * quality[kind, 0] / quality[kind, 1]) for kind in things}
    counts = [
        (len(video.true_ids.get(kind, ())), len(video.found_ids.get(kind, ()))) for video in videos for kind in things
    ]
    return {
        "PQ": fmean(by_class.values()),
        "exactCounts": 100 * fmean(true == found for true, found in counts if true or found),
        "trackJ": 100 * fmean(score for video in videos for score in video.track_scores()),
        "PQByClass": by_class,
    }


def _overlaps(
    true_ids: np.ndarray, classes: np.ndarray, ids: np.ndarray, labels: np.ndarray
) -> Counter[tuple[Segment, Segment]]:
    """The pixels that each true segment shares with each found one. A true object has the class of most of it."""
    planes = [plane.ravel() for plane in (true_ids, classes, ids, labels)]
    changes = np.logical_or.reduce([plane[1:] != plane[:-1] for plane in planes])
    starts = np.flatnonzero(np.append(True, changes))  # masks have few runs
    values, which = np.unique(np.stack([plane[starts] for plane in planes], axis=1), axis=0, return_inverse=True)
    sizes = np.bincount(which.ravel(), np.diff(starts, append=classes.size)).astype(int)
    cells = list(zip(values.tolist(), sizes.tolist(), strict=True))
    votes: dict[int, Counter[int]] = defaultdict(Counter)
    for (number, kind, _, _), pixels in cells:
        if number and kind not in (0, VOID):
            votes[number][kind] += pixels
    shared = Counter[tuple[Segment, Segment]]()
    for (number, kind, found, label), pixels in cells:
        one = (number, votes[number].most_common(1)[0][0]) if number in votes and kind != VOID else (0, kind)
        shared[one, (found, label)] += pixels
    return shared
