"""What simulated hints gain, as Markdown. Name some sections to run only those."""

import argparse
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import starmap
from pathlib import Path
from statistics import fmean, median
from typing import Any

import cv2
import numpy as np

from benchmarks import sets
from benchmarks.table import parser_for, publish, show
from coparse.annotations.hints import Hint
from coparse.collection import Collection
from coparse.media.images import resize_nearest
from coparse.media.video import Video
from coparse.pipeline.stages import Pipeline
from coparse.results.davis import jaccard
from coparse.results.tally import Tally
from coparse.settings import load_settings
from coparse.system.devices import library_threads
from coparse.system.workers import parallel

FIELDS = ("leaves", "crops", "underwater", "clothing")
LENGTH, DIRECTIONS = 40, 16  # of a stroke, which is one pixel wide

Hints = Mapping[str, Sequence[Hint]]
Draw = Callable[[np.ndarray, int, str], Iterator[Hint]]  # from a class's (frames, h, w) true area, its id and its name


def strokes(area: np.ndarray, label: int, name: str) -> Iterator[Hint]:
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


class Session:
    """A collection that has been learned from its tags, and whose hints then change, as in the editor."""

    def __init__(self, collection: Collection, **options: Any) -> None:
        self.pipeline, self.videos = Pipeline(collection, load_settings(**options)), collection.videos
        for video in self.videos:
            self.pipeline.describer.describe(video, lambda _: None)
        bags = list(self.pipeline.sample(self.videos).values())
        self.learned = self.pipeline.labeller.learn(bags, self.pipeline.task).tensors

    def give(self, hints: Hints, learn: bool = True) -> None:
        self.pipeline.collection = replace(self.pipeline.collection, hints=hints)
        if learn:
            self.learned = self.pipeline.learn_hints(self.learned, self.videos)

    def masks(self, video: Video) -> list[np.ndarray]:
        return [painted.mask for painted in self.pipeline.paint(video, self.learned)]

    def firsts(self, videos: Sequence[Video]) -> dict[Video, np.ndarray]:
        """The masks of some pictures."""
        return dict(zip(videos, parallel(lambda video: self.masks(video)[0], videos), strict=True))

    def truth(self, video: Video) -> np.ndarray:
        """A picture's, with 255 on what is not scored."""
        collection = self.pipeline.collection
        truth = collection.truth.mask(video.name, video.name, 0)
        return np.where((truth == 0) & collection.complete, 255, truth)

    def confusion(self, video: Video, mask: np.ndarray) -> np.ndarray:
        pairs = 256 * self.truth(video).astype(int) + mask
        return np.bincount(pairs.ravel(), minlength=256**2).reshape(256, 256)[:255, :255]


def mean_iou(confusion: np.ndarray) -> float:
    true, right = confusion.sum(axis=1), confusion.diagonal()
    return 100 * float((right[true > 0] / (true + confusion.sum(axis=0) - right)[true > 0]).mean())


def click(truth: np.ndarray, mask: np.ndarray) -> tuple[int, Hint] | None:
    """The size of a picture's largest error, and a click with the true label on its deepest point."""
    errors = []
    for label in np.unique(truth[(truth != mask) & (truth != 255)]):
        _, pieces, stats, _ = cv2.connectedComponentsWithStats(((truth == label) & (mask != label)).view(np.uint8))
        errors.append((int(stats[1:, 4].max()), label, pieces == stats[1:, 4].argmax() + 1))
    if not errors:
        return None
    size, label, error = max(errors, key=lambda each: each[0])
    depth = cv2.distanceTransform(np.pad(error, 1).view(np.uint8), cv2.DIST_L2, 3)[1:-1, 1:-1]
    return size, Hint.from_array(0, label, (np.arange(depth.size) == depth.argmax()).reshape(depth.shape))


class Bench:
    def __init__(self, arguments: argparse.Namespace) -> None:
        self.arguments, self.options = arguments, {"cache": arguments.cache, "method": arguments.method}

    def masks(self) -> None:
        """The whole truth of four pictures, and mIoU on the others."""
        for name in self.arguments.sets:
            session, hints = Session(sets.load(name), **self.options), {}
            for video in (session.videos[len(session.videos) * quarter // 4] for quarter in range(4)):
                truth = session.truth(video)
                hints[video.name] = tuple(Hint.from_array(0, at, truth == at) for at in np.unique(truth) if at != 255)
            others, figures = [video for video in session.videos if video.name not in hints], {}
            for title, given in (("Tags alone", {}), ("With hints", hints)):
                session.give(given)
                figures[title] = mean_iou(sum(starmap(session.confusion, session.firsts(others).items())))
            publish(f"`{name}` mIoU, four masks", figures)

    def clicks(self) -> None:
        """One click at a time, in the largest error of some pictures. Each is also scored on its own picture."""
        curves, harmful = {}, []
        for name in self.arguments.sets:
            session, hints, last = Session(sets.load(name), **self.options), dict[str, tuple[Hint, ...]](), None
            videos, curves[name] = session.videos[:: max(len(session.videos) // self.arguments.pictures, 1)], []
            for _ in range(self.arguments.clicks + 1):
                session.give(dict(hints))
                masks = session.firsts(videos)
                counts = {video: session.confusion(video, mask) for video, mask in masks.items()}
                curves[name].append(mean_iou(sum(counts.values())))
                harmful += [mean_iou(counts[last[0]]) < last[1] - 1] if last else []
                errors = {video: found for video in videos if (found := click(session.truth(video), masks[video]))}
                video = max(errors, key=lambda video: errors[video][0])
                hints[video.name], last = (
                    (*hints.get(video.name, ()), errors[video][1]),
                    (video, mean_iou(counts[video])),
                )
            show(name, {"mIoU by clicks": curves[name]})
            ends = {"Tags alone": curves[name][0], "With hints": curves[name][-1]}
            publish(f"`{name}` mIoU, {self.arguments.clicks} clicks", ends)
        publish("Clicks that cost their picture over a point", {"With hints": f"{sum(harmful)} of {len(harmful)}"})
        if self.arguments.plot:
            plot(curves, self.arguments.plot)

    def crowds(self) -> None:
        """One box under a new name on the first frame, and J of that name over the clip."""
        plain, js, waits = sets.load("crowds"), [], []
        legend, truth = plain.legend.extended(["Bella"]), sets.truth_of("crowds", plain)
        label = legend.id_of("Bella")
        tags = {video: own | {label} for video, own in plain.tags.items()}
        session = Session(replace(plain, legend=legend, tags=tags), **self.options)
        for video in plain.videos:
            marked = [truth.mask(video.name, video.frame_name(at), at) > 0 for at in video.indices()]
            box = np.outer(marked[0].any(axis=1), marked[0].any(axis=0))
            session.give({video.name: (Hint.from_array(0, label, box, box=True),)}, learn=False)
            session.pipeline.warm_up(video, session.learned, 0)
            start = time.process_time()
            session.pipeline.sketch(video, session.learned, 0)
            waits.append(time.process_time() - start)
            js.append(
                fmean(jaccard(mask == label, true) for mask, true in zip(session.masks(video), marked, strict=True))
            )
        publish("`crowds` J, one box under a new name", {"With hints": fmean(js)})
        show("crowds", {"J by clip": js, "CPU seconds for a warm sketch": median(waits)})

    def scribbles(self, draw: Draw = strokes) -> None:
        """SUNY-24, scored on the frames that have no hint."""
        suny = sets.load("suny24")
        session, hints, figures = Session(suny, **self.options), simulate(suny, draw), {}
        for title, given in (("Tags alone", {}), ("With hints", hints)):
            session.give(given)
            tally = Tally(suny.truth.names, suny.legend)
            for video in suny.videos:
                for at, mask in zip(video.indices(), session.masks(video), strict=True):
                    if all(hint.frame != at for hint in hints[video.name]):
                        tally.add(mask, suny.truth.mask(video.name, video.frame_name(at), at))
            figures[title] = tally.result()["mIoU"]
        publish(f"SUNY-24 mIoU, {draw.__name__}", figures)

    def boxes(self) -> None:
        self.scribbles(boxes)


def plot(curves: Mapping[str, Sequence[float]], path: Path) -> None:
    from matplotlib.figure import Figure

    axes = (figure := Figure(figsize=(6, 3.5), layout="constrained")).subplots()
    for name, curve in curves.items():
        axes.plot(curve, marker=".", label=name)
    axes.set(xlabel="clicks", ylabel="mIoU", ylim=(0, 100))
    axes.xaxis.get_major_locator().set_params(integer=True)
    axes.legend()
    figure.savefig(path)


def main() -> None:
    sections = ("masks", "crowds", "scribbles", "clicks", "boxes")
    parser = parser_for(__doc__)
    parser.add_argument("sections", nargs="*", help=", ".join(sections))
    parser.add_argument("--sets", nargs="+", default=FIELDS, choices=sets.PICTURES, help="for masks and clicks")
    parser.add_argument("--clicks", type=int, default=20)
    parser.add_argument("--pictures", type=int, default=8, help="about how many of a set are clicked on and scored")
    parser.add_argument("--plot", type=Path, help="a file for the clicks' curves. It needs matplotlib")
    parser.add_argument("--method", default="coparse")
    arguments = parser.parse_args()
    with library_threads(1):
        for section in arguments.sections or sections:
            getattr(Bench(arguments), section)()


if __name__ == "__main__":
    main()
