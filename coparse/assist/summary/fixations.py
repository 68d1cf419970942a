"""Where the gaze rests, frame by frame."""

from collections.abc import Iterator

import numpy as np

RADIUS = 0.03  # of the picture's sides: 2 to 3 degrees for a wearable's scene camera
SHORTEST = 0.1  # seconds
LONGEST_GAP = 0.1  # seconds without a sample. A blink takes longer, and so ends a fixation


def find_fixations(points: np.ndarray, times: np.ndarray) -> np.ndarray:
    """Number the fixations from 0, and give each frame its own, or -1. points is (frames, 2), with NaN for gaps."""
    fixations = np.full(len(points), -1)
    lasting = (run for run in _runs(points, times) if times[run[1]] - times[run[0]] >= SHORTEST - 1e-3)
    for number, (first, last) in enumerate(lasting):
        fixations[first : last + 1] = number
    return fixations


def _runs(points: np.ndarray, times: np.ndarray) -> Iterator[tuple[int, int]]:
    """The first and last frame of each run of points that stay near the run's mean."""
    known = np.flatnonzero(~np.isnan(points[:, 0]))
    if len(known) < 2:
        return
    gap = max(LONGEST_GAP, 1.5 * np.median(np.diff(times[known])))  # a table may have a row for only some frames
    first = last = known[0]
    centre, count = points[first], 1
    for frame in known[1:]:
        if times[frame] - times[last] > gap or np.hypot(*(points[frame] - centre)) > RADIUS:
            yield first, last
            first, count = frame, 0
        last, count = frame, count + 1
        centre = centre + (points[frame] - centre) / count
    yield first, last
