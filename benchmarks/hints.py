"""The mIoU that simulated scribbles and boxes gain on SUNY-24, on the frames that have no hint."""

import argparse
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import cv2
import numpy as np

import coparse
from coparse.annotations.hints import Hint
from coparse.collection import Collection
from coparse.datasets.known import load_dataset
from coparse.media.images import resize_nearest
from coparse.networks.classes import kind_of
from coparse.results.run import Run
from coparse.results.tally import Tally
from coparse.system.progress import console

LENGTH, DIRECTIONS = 40, 16  # of a stroke, which is one pixel wide

Hints = Mapping[str, Sequence[Hint]]
Draw = Callable[[np.ndarray, int, str], Iterator[Hint]]  # from a class's (frames, h, w) true area, its id and its name


def scribble(area: np.ndarray, label: int, name: str) -> Iterator[Hint]:
    """One straight stroke through the deepest point of the class, on the frame where it is largest."""
    frame = int(area.sum(axis=(1, 2)).argmax())
    depth = cv2.distanceTransform(np.pad(area[frame], 1).astype(np.uint8), cv2.DIST_L2, 5)
    centre, strokes = np.array(np.unravel_index(depth.argmax(), depth.shape)), []
    for angle in np.arange(DIRECTIONS) * np.pi / DIRECTIONS:
        stroke = np.zeros(depth.shape, bool)
        for sign in (1, -1):
            for step in range(LENGTH // 2):
                point = tuple((centre + sign * step * np.array([np.sin(angle), np.cos(angle)])).round().astype(int))
                if not depth[point]:
                    break
                stroke[point] = True
        strokes.append(stroke)
    yield Hint.from_array(frame, label, max(strokes, key=lambda stroke: depth[stroke].sum())[1:-1, 1:-1])


def boxes(area: np.ndarray, label: int, name: str) -> Iterator[Hint]:
    """A tight box round each connected piece of the class, on the middle frame."""
    frame = len(area) // 2
    for left, top, width, height, _ in cv2.connectedComponentsWithStats(area[frame].astype(np.uint8))[2][1:]:
        box = np.zeros(area.shape[1:], bool)
        box[top : top + height, left : left + width] = True
        yield Hint.from_array(frame, label, box, box=True)


def object_boxes(area: np.ndarray, label: int, name: str) -> Iterator[Hint]:
    """The same, but not for scenery."""
    return boxes(area, label, name) if kind_of(name) == "object" else iter(())


def simulate(collection: Collection, draw: Draw) -> dict[str, tuple[Hint, ...]]:
    """Hints for every tag of every video. This is the only way by which truth reaches a prediction."""
    truth, names, hints = collection.truth, collection.legend.names, {}
    for video in collection.videos:
        true = np.stack(
            [resize_nearest(truth.mask(video.name, video.frame_name(at), at), video.size) for at in video.indices()]
        )
        tags = sorted(collection.tags[video.name])
        areas = ((true == truth.names.index(names[tag]), tag, names[tag]) for tag in tags)
        hints[video.name] = tuple(hint for each in areas for hint in draw(*each))
    return hints


def score(run: Run, collection: Collection, hints: Hints) -> dict[str, Any]:
    tally = Tally(collection.truth.names, collection.legend)
    for name in run.videos:
        for frame in run.masks[name].frames:
            if all(hint.frame != frame.index for hint in hints[name]):
                tally.add(run.read_mask(name, frame), collection.truth.mask(name, frame.name, frame.index))
    return tally.result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("methods", nargs="*", default=["coparse", "max_margin"])
    parser.add_argument("--cache", help="the cache's folder")
    arguments, console.quiet = parser.parse_args(), True
    suny = load_dataset("suny24")
    simulated = {draw.__name__: simulate(suny, draw) for draw in (scribble, boxes, object_boxes)}

    print("| Method | Hints | How many | Frames scored | mIoU without | With | Gain |\n" + "|---" * 7 + "|")
    for method in arguments.methods:
        options = {"method": method, "cache": arguments.cache, "report": False}
        plain = coparse.parse(dataset=replace(suny, truth=None), **options)
        for kind, hints in simulated.items():
            hinted = coparse.parse(dataset=replace(suny, truth=None, hints=hints), **options)
            before, after = (score(run, suny, hints) for run in (plain, hinted))
            figures = f"{before['mIoU']:.1f} | {after['mIoU']:.1f} | {after['mIoU'] - before['mIoU']:+.1f}"
            print(
                f"| {method} | {kind} | {sum(map(len, hints.values()))} | {after['frames']} | {figures} |", flush=True
            )


if __name__ == "__main__":
    main()
