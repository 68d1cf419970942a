"""The objects on one frame: their labels, boxes, sizes and confidences."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.ndimage import find_objects

from coparse.media.images import resize_nearest
from coparse.results.records import ObjectRecord

Window = tuple[slice, slice]


def regions(ids: np.ndarray) -> Iterator[tuple[int, Window, np.ndarray]]:
    """Yield each id over 0 of a (height, width) picture, the window that just holds it, and its pixels in that."""
    for number, window in enumerate(find_objects(ids), start=1):
        if window is not None:
            yield number, window, ids[window] == number


def measure_objects(
    instances: np.ndarray, mask: np.ndarray, planes: np.ndarray, labels: Sequence[int]
) -> tuple[np.ndarray, tuple[ObjectRecord, ...]]:
    """Return the instances as they are stored, and a record of each object. planes is (labels, h, w).

    An object takes the label that most of its labelled pixels have, and gives up its other pixels. So whatever changed
    the mask last, such as a hint or ignore=, the two pictures agree.
    """
    kept, objects = np.zeros_like(instances), []
    rows, columns = (
        resize_nearest(np.arange(cells, dtype=np.int32)[None], (1, pixels))[0]
        for cells, pixels in zip(planes.shape[1:], mask.shape, strict=True)
    )
    for number, (down, across), area in regions(instances):
        votes = np.bincount(mask[down, across][area], minlength=2)
        if not votes[label := int(votes[1:].argmax()) + 1]:
            continue
        area &= mask[down, across] == label
        kept[down, across][area] = number
        ys, xs = down.start + np.flatnonzero(area.any(axis=1)), across.start + np.flatnonzero(area.any(axis=0))
        box = [int(xs[0]), int(ys[0]), int(xs[-1]) + 1, int(ys[-1]) + 1]
        mass = planes[labels.index(label)][rows[down]][:, columns[across]][area].sum(dtype=np.int64)
        objects.append(ObjectRecord(number, label, box, int(votes[label]), int(mass)))
    return kept, tuple(objects)
