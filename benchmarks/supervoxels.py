"""Supervoxels on SUNY-24, on one core: best-case scores and speed, beside LIBSVX's streamGBH.

Best case means that each supervoxel takes its commonest true label. LIBSVX is not run here. Its scores are constants,
and its time is taken as 54 times that of scikit-image's felzenszwalb, which is timed in this run.
"""

import time
from collections.abc import Sequence

import cv2
import numpy as np
from skimage.segmentation import felzenszwalb

from coparse.annotations.masks import VOID
from coparse.datasets.known import load_dataset
from coparse.settings import load_settings
from coparse.supervoxels.stream import Frame, Supervoxels, segment

LIBSVX_YARDSTICKS = 54
LIBSVX_COUNTS = (12, 48, 86, 221, 409, 1219)  # supervoxels a video, at its levels 15, 10, 8, 5, 3 and 0
LIBSVX_ACCURACIES = (77.7, 87.2, 89.3, 93.0, 94.3, 95.0)
LEVELS = (0, 1, 2, 3, 5, 8, 10, 11, 15)

Clip = tuple[list[Frame], list[np.ndarray]]  # frames with their flow, and truth


def load_clips() -> list[Clip]:
    collection, flow = load_dataset("suny24"), cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
    clips = []
    for video in collection.videos:
        frames = list(video.frames())
        grey = [cv2.cvtColor(frame.pixels, cv2.COLOR_RGB2GRAY) for frame in frames]
        flows = [None] + [flow.calc(grey[t], grey[t - 1], None) for t in range(1, len(grey))]
        truth = [collection.truth.mask(video.name, frame.name, frame.index) for frame in frames]
        clips.append(([(frame.pixels, motion) for frame, motion in zip(frames, flows, strict=True)], truth))
    return clips


def best_case(maps: Sequence[np.ndarray], truth: Sequence[np.ndarray]) -> np.ndarray:
    """One video's (predicted, true) confusion matrix over 256 ids."""
    votes = np.zeros((max(ids.max() for ids in maps) + 1) * 256, np.int64)
    for ids, mask in zip(maps, truth, strict=True):
        ids = cv2.resize(ids, mask.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
        votes += np.bincount((ids * 256 + mask)[mask != VOID], minlength=len(votes))
    votes, confusion = votes.reshape(-1, 256), np.zeros((256, 256), np.int64)
    np.add.at(confusion, votes.argmax(1), votes)
    return confusion


def measure(name: str, clips: list[Clip], settings: Supervoxels, flow: bool) -> tuple[float, float]:
    """Print one row, and give its mean count and its accuracy. The yardstick is timed in turn with each video."""
    list(segment(clips[0][0][:12], settings))  # compile
    confusion, counts, ours, yardstick = np.zeros((256, 256), np.int64), [], 0.0, 0.0
    for frames, truth in clips:
        start = time.process_time()
        maps = list(segment(frames if flow else ((pixels, None) for pixels, _ in frames), settings))
        middle = time.process_time()
        for pixels, _ in (sample := frames[::10]):
            felzenszwalb(pixels, scale=5, sigma=0.5, min_size=100)
        yardstick += (time.process_time() - middle) * len(frames) / len(sample)
        ours += middle - start
        confusion += best_case(maps, truth)
        counts.append(max(ids.max() for ids in maps) + 1)
    hits, true, predicted = np.diag(confusion), confusion.sum(0), confusion.sum(1)
    accuracy, miou = 100 * hits.sum() / true.sum(), 100 * np.mean(hits[true > 0] / (true + predicted - hits)[true > 0])
    print(
        f"{name:<22}{np.mean(counts):>7.0f}{max(counts):>6}{accuracy:>10.1f}{miou:>6.1f}"
        f"{1000 * ours / sum(len(frames) for frames, _ in clips):>10.2f}{ours / yardstick:>11.3f}"
        f"{LIBSVX_YARDSTICKS * yardstick / ours:>8.0f}x"
    )
    return float(np.mean(counts)), accuracy


def main() -> None:
    cv2.setNumThreads(1)
    clips = load_clips()
    felzenszwalb(clips[0][0][0][0])  # warm up
    print(f"{'':<22}a video  most  accuracy  mIoU  ms/frame  yardsticks  LIBSVX")
    default = Supervoxels(**load_settings().supervoxels)
    measure("default, given flow", clips, default, flow=True)
    measure("default, no flow", clips, default, flow=False)
    curve = [measure(f"streamGBH level {level}", clips, Supervoxels(26, level), flow=False) for level in LEVELS]
    counts, accuracies = np.array(sorted(curve)).T
    print("\nAccuracy at equal counts, interpolated in log count\na video   ours  LIBSVX  difference")
    for count, theirs in zip(LIBSVX_COUNTS, LIBSVX_ACCURACIES, strict=True):
        if counts[0] <= count <= counts[-1]:
            ours = np.interp(np.log(count), np.log(counts), accuracies)
            print(f"{count:>7}{ours:>7.1f}{theirs:>8.1f}{ours - theirs:>+12.1f}")


if __name__ == "__main__":
    main()
