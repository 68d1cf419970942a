"""Which videos an export holds out for validation."""

import hashlib
import os
from collections import Counter
from collections.abc import Mapping, Sequence, Set
from itertools import chain

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, milp

from coparse.checks import check_range
from coparse.errors import CoparseError
from coparse.exports.choosing import Chosen
from coparse.results.flags import FEW_PIXELS
from coparse.results.run import Run

NODES = 500  # that the solver may search. A limit on time would split the same run in different ways


def split_videos(run: Run, val: float) -> dict[str, str]:
    """Each video's subset: "train" or "val", or "" where there is no split.

    Every label keeps a video in training, and as many as can be get one in validation. The other places go by a digest
    of the name, so that a video mostly keeps its side when others are added.
    """
    check_range("val", val, 0, 1)
    if not val:
        return dict.fromkeys(run.videos, "")
    if val == 1 or len(run.videos) == 1:
        raise CoparseError(f"val={val} leaves no video to train on, since splits go by video. Lower it, or give val=0.")
    shown = _shown(run)
    order = sorted(shown, key=lambda video: hashlib.sha256(os.fsencode(video)).digest())
    left, subsets = Counter(chain.from_iterable(shown.values())), dict.fromkeys(run.videos, "train")
    wanted = min(max(round(val * len(shown)), 1), len(shown) - 1)
    for video in dict.fromkeys([*_covering(order, shown, left, wanted), *order]):
        if wanted and all(left[label] > 1 for label in shown[video]):
            left.subtract(shown[video])
            subsets[video], wanted = "val", wanted - 1
    if "val" not in subsets.values():
        raise CoparseError(
            f"val={val}: each video has a label that no other has, which training would lack. Give val=0."
        )
    return subsets


def missing_labels(run: Run, chosen: Chosen, subsets: Mapping[str, str], labels: Set[int]) -> dict[str, list[str]]:
    """For each side of a split, those of the labels that the run found, but that its chosen frames do not show."""
    shown, sides = _shown(run), {"train": set[int](), "val": set[int]()}
    for video, frames in chosen.items():
        ids = run.records[video].labels
        seen = {label for frame in frames for label, pixels in zip(ids, frame.pixels, strict=True) if pixels}
        with_objects = {each.label for frame in frames for each in frame.objects}
        sides[subsets[video]] |= (seen & shown[video] - run.things) | with_objects
    found = sorted(labels & set(chain.from_iterable(shown.values())))
    return {side: [run.labels[label] for label in found if label not in has] for side, has in sides.items()}


def _shown(run: Run) -> dict[str, frozenset[int]]:
    """Each video's labels. A thing counts where it has an object, and specks only if a label has nothing more."""
    clear = {}
    for name, video in run.records.items():
        large = {label for label, peak in zip(video.labels, video.peaks, strict=True) if label and peak >= FEW_PIXELS}
        clear[name] = (large - run.things) | set(video.counts)
    anywhere = set(chain.from_iterable(clear.values()))
    return {name: frozenset(clear[name] | (set(video.found) - anywhere)) for name, video in run.records.items()}


def _covering(
    order: Sequence[str], shown: Mapping[str, frozenset[int]], totals: Mapping[int, int], most: int
) -> list[str]:
    """At most that many videos, early in the order, that show the most labels and take no label's last video.

    This is maximum coverage as an integer program, with a variable for each set of labels and one for each label.
    """
    firsts = {shown[video]: video for video in reversed(order) if shown[video]}
    if not firsts:
        return []
    ranks = {video: rank for rank, video in enumerate(order, start=1)}
    has = np.array([[label in labels for labels in firsts] for label in totals], float)  # (labels, sets)
    count, sets = has.shape
    # All the ranks together weigh under half a label, and so does the gap at which the solver stops.
    lateness = np.array([ranks[video] for video in firsts.values()]) / (2 * len(order) * min(most, sets) + 1)
    limits = [
        LinearConstraint(np.hstack([has, -np.eye(count)]), lb=0),
        LinearConstraint(np.hstack([has, np.zeros((count, count))]), ub=np.subtract(list(totals.values()), 1)),
        LinearConstraint(np.append(np.ones(sets), np.zeros(count)), ub=most),
    ]
    costs, options = np.append(lateness, -np.ones(count)), {"node_limit": NODES, "mip_rel_gap": 0.4 / count}
    taken = milp(costs, constraints=limits, integrality=1, bounds=Bounds(0, 1), options=options).x
    return [] if taken is None else [video for video, x in zip(firsts.values(), taken, strict=False) if x > 0.5]
