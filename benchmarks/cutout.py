"""Cutouts of $COPARSE_DATA/scribbles beside OpenCV's GrabCut: F from the given strokes, time, and a robot user.

While F is under 0.95, the robot takes the largest connected area of missed or of wrongly taken pixels. It draws one
round dab of the right kind at that area's deepest point, of radius 8 pixels or as much as fits in the area.
"""

import argparse
import os
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import torch
from PIL import Image
from scipy.ndimage import distance_transform_edt

from benchmarks.clips import DATA
from coparse.assist.cutout.api import Cutout, cutout
from coparse.assist.cutout.strokes import BACKGROUND, OBJECT
from coparse.assist.cutout.topology import Unsatisfiable
from coparse.media.images import read_image
from coparse.system.progress import console

GOAL, RADIUS, MOST_DABS = 0.95, 8, 20
Cutter = Callable[[np.ndarray], np.ndarray]  # all the strokes so far, to a mask


def f_measure(mask: np.ndarray, truth: np.ndarray) -> float:
    """truth is 255 on the object, and 128 where it is not scored."""
    return 2 * (mask & (truth == 255)).sum() / ((mask & (truth != 128)).sum() + (truth == 255).sum())


def eulerseg(picture: np.ndarray, **options: object) -> Cutter:
    result: Cutout | None = None

    def cut(strokes: np.ndarray) -> np.ndarray:
        nonlocal result
        result = result.add(strokes) if result else cutout(picture, strokes, precision="fp32", device="cpu", **options)
        return result.mask

    return cut


def grabcut(picture: np.ndarray) -> Cutter:
    """Five rounds, from each pixel probably being of its nearest stroke's kind; then one more round after each dab."""
    labels, models = np.zeros(picture.shape[:2], np.uint8), (np.zeros((1, 65)), np.zeros((1, 65)))
    cv2.setRNGSeed(0)

    def cut(strokes: np.ndarray) -> np.ndarray:
        if first := not labels.any():
            nearer = distance_transform_edt(strokes != OBJECT) < distance_transform_edt(strokes != BACKGROUND)
            labels[:] = np.where(nearer, cv2.GC_PR_FGD, cv2.GC_PR_BGD)
        labels[strokes == OBJECT], labels[strokes == BACKGROUND] = cv2.GC_FGD, cv2.GC_BGD
        cv2.grabCut(picture, labels, None, *models, *((5, cv2.GC_INIT_WITH_MASK) if first else (1, cv2.GC_EVAL)))
        return labels % 2 == 1

    return cut


def dab(strokes: np.ndarray, mask: np.ndarray, truth: np.ndarray) -> np.ndarray:
    areas = []
    for kind, wrong in ((OBJECT, ~mask & (truth == 255)), (BACKGROUND, mask & (truth == 0))):
        if wrong.any():
            parts = cv2.connectedComponents(wrong.view(np.uint8))[1]
            areas.append((kind, parts == np.bincount(parts[wrong]).argmax()))
    kind, area = max(areas, key=lambda each: each[1].sum())
    depth = cv2.distanceTransform(np.pad(area, 1).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)[1:-1, 1:-1]
    _, deepest, _, centre = cv2.minMaxLoc(depth)
    return cv2.circle(strokes.copy(), centre, min(RADIUS, int(deepest) - 1), kind, cv2.FILLED)


def robot(cut: Cutter, strokes: np.ndarray, mask: np.ndarray, truth: np.ndarray) -> tuple[int, bool]:
    """The dabs drawn, and whether they reached the goal. A picture that fails counts as the most dabs."""
    for dabs in range(MOST_DABS):
        if f_measure(mask, truth) >= GOAL:
            return dabs, True
        strokes = dab(strokes, mask, truth)
        try:
            mask = cut(strokes)
        except Unsatisfiable:
            break
    return MOST_DABS, f_measure(mask, truth) >= GOAL


def load(root: Path) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    for path in sorted((root / "images").iterdir()):
        strokes, truth = (Image.open(root / folder / f"{path.stem}.png") for folder in ("strokes", "truth"))
        yield read_image(path)[0], np.array(strokes), np.array(truth.convert("L"))


def main() -> None:
    methods = {
        "grabcut": grabcut,
        "default": eulerseg,
        "euler=1": partial(eulerseg, euler=1),
        "seconds=0": partial(eulerseg, seconds=0),
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--methods", nargs="+", choices=methods, default=list(methods))
    parser.add_argument("--robot", nargs="*", choices=methods, default=["grabcut", "default"])
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    os.environ["COPARSE_THREADS"], console.quiet = "1", True
    cases = list(load(DATA / "scribbles"))
    eulerseg(cases[0][0])(cases[0][1])  # load the network
    print("            mean F  tuned on  held out  median s  to first row  dabs  reached")
    medians = []
    for name in arguments.methods:
        scores, times, efforts = [], [], []
        for picture, strokes, truth in cases:
            start, cut = time.process_time(), methods[name](picture)
            mask = cut(strokes)
            times.append(time.process_time() - start)
            scores.append(f_measure(mask, truth))
            if name in arguments.robot:
                efforts.append(robot(cut, strokes, mask, truth))
        medians.append(np.median(times))
        means = "".join(f"{np.mean(part):>10.3f}" for part in (scores, scores[::2], scores[1::2]))
        effort = "{:>6.2f}{:>9.0%}".format(*np.mean(efforts, axis=0)) if efforts else ""
        print(f"{name:<9}{means}{medians[-1]:>9.2f}{medians[-1] / medians[0]:>13.2f}x{effort}", flush=True)


if __name__ == "__main__":
    main()
