"""Score predicted masks against true ones, frame by frame, in constant memory."""

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np

from coparse.annotations.legend import Legend
from coparse.annotations.masks import VOID
from coparse.media.images import resize_nearest

WINDOWS = (8, 16)
HEADLINE: tuple[str, ...] = ("mIoU", "aveAcc", "pixelAcc", "mAP", "VC8", "VC16", "aveAccWithVoid", "objectIoU")
HEADLINE += ("PQ", "exactCounts", "trackJ")  # where the truth and the run have objects


class Tally:
    """The counts behind every score.

    classes names the truth's values, as Truth.names does: 0 says that no label is right there. Such pixels belong to no
    class, but count against a label that takes them. Each class is matched to the legend's label of that name or alias.
    """

    def __init__(self, classes: Sequence[str], legend: Legend) -> None:
        self.classes, self.labels = tuple(classes), legend.names
        self.matches = [None, *(legend.id_of(name) or None for name in classes[1:])]
        self.frames = self.ranked_frames = 0
        self.counts = np.zeros((len(classes) + 1, len(self.labels)), np.int64)  # the last row is void
        self.ranks = np.zeros((len(classes), 2, 256), np.int64)  # by a class's score: its own pixels, and all
        self.steady = np.zeros((len(WINDOWS), 2), np.int64)  # pixels with steady truth, and with both steady
        self._last: tuple[np.ndarray, ...] | None = None

    def add(
        self, mask: np.ndarray, truth: np.ndarray, scores: np.ndarray | None = None, labels: Sequence[int] = ()
    ) -> None:
        """Count a frame that directly follows the last one; call cut() first if it does not.

        mask and truth are uint8, of any sizes. scores is (h, w, len(labels)) uint8, and only mAP needs it.
        """
        mask = resize_nearest(mask, truth.shape)
        rows = np.minimum(truth, np.full_like(truth, len(self.classes)))
        counts = _histogram(rows, mask, self.counts.shape)
        if counts.sum() != truth.size:
            raise ValueError(f"the mask holds the value {mask.max()}, but there are {len(self.labels)} labels")
        self.counts += counts
        self.frames += 1
        self._follow(mask, truth)
        if scores is not None:
            self._rank(rows, counts[:-1].sum(axis=1), {label: scores[..., i] for i, label in enumerate(labels)})

    def cut(self) -> None:
        """Say that the next frame starts another video, or follows a gap."""
        self._last = None

    def merge(self, other: "Tally") -> None:
        """Take in the counts of other videos."""
        self.frames += other.frames
        self.ranked_frames += other.ranked_frames
        self.counts += other.counts
        self.ranks += other.ranks
        self.steady += other.steady

    def result(self) -> dict[str, Any]:
        """Return the scores in percent, with None for any that is undefined."""
        scored, void = self.counts[:-1], self.counts[-1] + self.counts[0]
        classes, right = {}, 0
        for row, (name, label) in enumerate(zip(self.classes, self.matches, strict=True)):
            if row and (pixels := int(scored[row].sum())):
                hits, claimed = (0, 0) if label is None else (int(scored[row, label]), int(scored[:, label].sum()))
                right += hits
                classes[name] = {
                    "pixels": pixels,
                    "accuracy": _percent(hits, pixels),
                    "IoU": _percent(hits, pixels + claimed - hits),
                    "AP": _average_precision(*self.ranks[row]) if self.ranked_frames == self.frames else None,
                }
        accuracies = [scores["accuracy"] for scores in classes.values()]
        return {
            "mIoU": _mean([scores["IoU"] for scores in classes.values()]),
            "aveAcc": _mean(accuracies),
            "pixelAcc": _percent(right, scored[1:].sum()),
            "mAP": _mean([scores["AP"] for scores in classes.values()]),
            **{f"VC{window}": _percent(both, true) for window, (true, both) in zip(WINDOWS, self.steady, strict=True)},
            "aveAccWithVoid": _mean([*accuracies, _percent(void[0], void.sum())]),
            "frames": self.frames,
            "classes": classes,
            "confusion": self._confusion(),
        }

    def _confusion(self) -> dict[str, list]:
        """Rows are the classes present. Columns are their labels, any others that were predicted, then unlabelled."""
        rows = np.flatnonzero(self.counts[:-1].sum(axis=1))
        others = np.flatnonzero(self.counts[:-1].sum(axis=0)).tolist()
        columns = [*filter(None, dict.fromkeys([*(self.matches[row] for row in rows), *others])), 0]
        return {
            "truth": [self.classes[row] for row in rows],
            "predicted": [self.labels[column] for column in columns],
            "pixels": self.counts[rows][:, columns].tolist(),
        }

    def _rank(self, rows: np.ndarray, pixels: np.ndarray, planes: dict[int, np.ndarray]) -> None:
        """rows is the truth, pixels counts each class in it, and planes has each label's scores."""
        self.ranked_frames += 1
        weights = None
        for row, label in enumerate(self.matches):
            if label in planes and pixels[row]:
                counts = _histogram(rows, resize_nearest(planes[label], rows.shape), (len(self.classes), 256))
                self.ranks[row] += counts[row], counts.sum(axis=0)
            elif label in planes:  # of many classes most are absent, and their scores need not be enlarged
                if weights is None:
                    weights = _pixels_under(planes[label].shape, rows < len(self.classes))
                self.ranks[row, 1] += np.bincount(planes[label].ravel(), weights.ravel(), 256).astype(np.int64)
        unranked = [label not in planes for label in self.matches]
        self.ranks[unranked, 0, 0] += pixels[unranked]
        self.ranks[unranked, 1, 0] += pixels.sum()

    def _follow(self, mask: np.ndarray, truth: np.ndarray) -> None:
        """Keep, for each pixel, how many frames back its truth has been steady, and both its truth and its label."""
        runs = np.zeros((2, *truth.shape), np.uint8)
        if self._last is not None and self._last[1].shape == truth.shape:
            last_mask, last_truth, last_runs = self._last
            same = (truth == last_truth) & (truth != VOID)
            runs[0], runs[1] = same, same & (mask == last_mask)
            runs *= last_runs + (last_runs < max(WINDOWS))
            self.steady += [[np.count_nonzero(run >= window - 1) for run in runs] for window in WINDOWS]
        self._last = mask.copy(), truth.copy(), runs


def _histogram(first: np.ndarray, second: np.ndarray, bins: Sequence[int]) -> np.ndarray:
    """Count pairs of values, leaving out those past the bins. OpenCV counts in float32, which is exact to 2**24."""
    rows, ranges = 2**24 // first.shape[1], (0, bins[0], 0, bins[1])
    counts = np.zeros(bins, np.int64)
    for top in range(0, len(first), rows):
        pair = first[top : top + rows], second[top : top + rows]
        counts += cv2.calcHist(pair, (0, 1), None, bins, ranges).reshape(bins).astype(np.int64)
    return counts


def _pixels_under(shape: Sequence[int], area: np.ndarray) -> np.ndarray:
    """For each cell of a plane of this shape, how many of an area's pixels resize_nearest gives its value."""
    borders = []
    for cells, pixels in zip(shape, area.shape, strict=True):
        owners = resize_nearest(np.arange(cells, dtype=np.int32)[None], (1, pixels))[0]
        borders.append(owners.searchsorted(np.arange(cells + 1)))
    sums = cv2.integral(area.view(np.uint8))[np.ix_(*borders)]
    return np.diff(np.diff(sums, axis=0), axis=1)


def _average_precision(own: np.ndarray, everyone: np.ndarray) -> float:
    """The precision at each score, weighted by the recall that it adds. Pixels with equal scores come in together."""
    own, everyone = own[::-1], everyone[::-1]
    return float(100 * (own * (own.cumsum() / everyone.cumsum().clip(1))).sum() / own.sum())


def _percent(part: float, whole: float) -> float | None:
    return float(100 * part / whole) if whole else None


def _mean(values: Sequence[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return sum(known) / len(known) if known else None
