"""`coparse foreground` on the motion set, beside OpenCV's KNN and MOG2. With --hints: do its hints help the main job?

F is pooled over the frames that have truth. Speeds are frames a second of CPU time, from the file to masks in memory;
"with its files" is the whole Python call. OpenCV's masks lose their shadows and get a 5x5 median filter.
"""

import argparse
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

import coparse
from benchmarks.clips import DATA
from coparse.annotations.masks import read_mask
from coparse.assist.foreground.api import Foreground
from coparse.assist.foreground.masks import moving
from coparse.media.video import Video

MOTION = DATA / "motion"
STRETCH = {"start": 280, "end": 408}  # frames of highway, for the main job

Masks = dict[str, np.ndarray]


def scores(masks: Masks, name: str) -> str:
    counts = np.zeros(3)
    for path in (MOTION / name).glob("*.png"):
        if path.stem in masks:
            truth, found = cv2.imread(str(path), cv2.IMREAD_GRAYSCALE), masks[path.stem] > 0
            counts += (found & (truth == 255)).sum(), (found & (truth <= 50)).sum(), (~found & (truth == 255)).sum()
    hit, false, missed = counts
    precision, recall = hit / max(hit + false, 1), hit / (hit + missed)
    return f"F {2 * hit / (2 * hit + false + missed):.3f}  precision {precision:.3f}  recall {recall:.3f}"


def masks_of(result: Foreground) -> Masks:
    return {name: result.mask(name) for name in result.shares}


def gosus(video: Video) -> Iterator[tuple[str, np.ndarray]]:
    settings = {name: coparse.foreground.__kwdefaults__[name] for name in ("rank", "lam", "step")}
    return ((frame.name, mask) for frame, mask in moving(video.frames(), **settings))


def opencv(create: Callable[[], cv2.BackgroundSubtractor], video: Video) -> Iterator[tuple[str, np.ndarray]]:
    model = create()
    for frame in video.frames():
        yield frame.name, cv2.medianBlur((model.apply(frame.pixels) == 255).astype(np.uint8), 5)


def compare(out: Path) -> None:
    methods = {
        "KNN": partial(opencv, cv2.createBackgroundSubtractorKNN),
        "MOG2": partial(opencv, cv2.createBackgroundSubtractorMOG2),
        "GOSUS": gosus,
    }
    next(gosus(Video("warm", np.zeros((3, 24, 32, 3), np.uint8))))  # numba compiles
    for name in ("highway", "waving-trees"):
        video, speeds = Video(name, MOTION / f"{name}.mp4"), []
        print(f"{name}, {video.size[1]}x{video.size[0]}")
        for method, run in methods.items():
            began = time.process_time()
            masks = dict(run(video))
            speeds.append(len(masks) / (time.process_time() - began))
            print(f"  {method:<15} {scores(masks, name)}  {speeds[-1]:5.0f} fps, {speeds[-1] / speeds[0]:.2f} of KNN's")
        began = time.process_time()
        result = coparse.foreground(MOTION / f"{name}.mp4", out)
        speed = len(result.shares) / (time.process_time() - began)
        print(f"  with its files  {scores(masks_of(result), name)}  {speed:5.0f} fps")


def hints(out: Path) -> None:
    video = Video("highway", MOTION / "highway.mp4")
    span = {name: video.times[index] for name, index in STRETCH.items()}
    found = coparse.foreground(video.path, out / "moving", label="car", **span)
    print(f"foreground alone  {scores(masks_of(found), video.name)}")
    sure = {path.stem: read_mask(path) for path in found.hints.glob("*/*.png")}
    print(f"its hints         {scores(sure, video.name)}")
    for title, given in (("tags", None), ("tags and hints", found.hints)):
        run = coparse.parse(video.path, ["car"], hints=given, report=False, cache=out / "cache", **span)
        masks = run.masks[video.name]
        print(f"{title:<17} {scores(dict(zip(masks.names, masks, strict=True)), video.name)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hints", action="store_true")
    run = hints if parser.parse_args().hints else compare
    cv2.setNumThreads(1)
    with TemporaryDirectory() as scratch, threadpool_limits(1, "blas"):
        run(Path(scratch))


if __name__ == "__main__":
    main()
