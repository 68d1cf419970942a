"""The `outdoors` clips, and harder ones constructed from them."""

import csv
import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np

from coparse.media.video import Video

DATA = Path(os.environ.get("COPARSE_DATA", "data")).resolve()
OUTDOORS = DATA / "outdoors"
WINDOW = (216, 288)  # every clip has a corner of this size that its object never enters


@dataclass(frozen=True)
class Clip:
    frames: np.ndarray  # (n, h, w, 3)
    truth: np.ndarray  # (n, h, w) bool: the main object
    thing: str  # its tag


def outdoors() -> dict[str, Clip]:
    clips = {}
    for name, (thing,) in tags("objects.csv").items():
        frames = [frame.pixels for frame in Video(name, OUTDOORS / "videos" / f"{name}.mp4").frames()]
        truth = [cv2.imread(str(path), 0) > 127 for path in sorted((OUTDOORS / "objects" / name).glob("*.png"))]
        clips[name] = Clip(np.stack(frames), np.stack(truth), thing)
    return clips


def tags(table: str | Path) -> dict[str, list[str]]:
    with (OUTDOORS / table).open() as file:
        return {Path(row["video"]).stem: row["tags"].split(", ") for row in csv.DictReader(file)}


def grey(clip: Clip) -> Clip:
    return _each(clip, lambda frame: cv2.cvtColor(cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB))


def dark(clip: Clip) -> Clip:
    """Grey, at a fifth of the brightness, with noise."""
    random = np.random.default_rng(0)
    return _each(grey(clip), lambda frame: _noisy(frame / 5, random))


def small(clip: Clip) -> Clip:
    """The object at a third of its size, crossing a fixed view of its own scenery."""
    random, (height, width) = np.random.default_rng(0), clip.truth.shape[1:]
    top, left = _empty_corner(clip)
    scenery = clip.frames[0, top : top + WINDOW[0], left : left + WINDOW[1]]
    scenery = np.tile(np.block([[[scenery], [scenery[:, ::-1]]], [[scenery[::-1]], [scenery[::-1, ::-1]]]]), (2, 2, 1))
    frames, truth = [], []
    for at, (frame, mask) in enumerate(zip(clip.frames, clip.truth, strict=True)):
        move = np.array([[1, 0, width // 4 + 3 * at], [0, 1, height // 3]], float)
        layer = cv2.resize(np.dstack([frame, 255 * np.uint8(mask)]), None, None, 1 / 3, 1 / 3, cv2.INTER_AREA)
        layer = cv2.warpAffine(layer, move, (width, height))
        cover = layer[..., 3:] / 255
        frames.append(_noisy(cover * layer[..., :3] + (1 - cover) * scenery[:height, :width], random))
        truth.append(cover[..., 0] > 0.5)
    return Clip(np.stack(frames), np.stack(truth), clip.thing)


def passing(clip: Clip) -> Clip:
    """A window that starts on empty scenery, pans to the object, and pans away again."""
    corner, frames, truth = np.array(_empty_corner(clip)), [], []
    for at, (frame, mask) in enumerate(zip(clip.frames, clip.truth, strict=True)):
        centre = (np.argwhere(mask).mean(axis=0) - np.array(WINDOW) / 2).clip(0, np.subtract(mask.shape, WINDOW))
        way = np.clip(1.6 - 4.4 * abs(at / (len(clip.frames) - 1) - 0.5), 0, 1)
        top, left = (corner + way * (centre - corner)).astype(int)
        frames.append(frame[top : top + WINDOW[0], left : left + WINDOW[1]])
        truth.append(mask[top : top + WINDOW[0], left : left + WINDOW[1]])
    return Clip(np.stack(frames), np.stack(truth), clip.thing)


def _empty_corner(clip: Clip) -> tuple[int, int]:
    ever = clip.truth.sum(axis=0)
    corners = [(top, left) for top in (len(ever) - WINDOW[0], 0) for left in (0, ever.shape[1] - WINDOW[1])]
    return min(corners, key=lambda at: ever[at[0] : at[0] + WINDOW[0], at[1] : at[1] + WINDOW[1]].sum())


def _each(clip: Clip, change: Callable[[np.ndarray], np.ndarray]) -> Clip:
    return replace(clip, frames=np.stack([change(frame) for frame in clip.frames]))


def _noisy(frame: np.ndarray, random: np.random.Generator) -> np.ndarray:
    return (frame + 2 * random.standard_normal((*frame.shape[:2], 1), np.float32)).clip(0, 255).astype(np.uint8)
