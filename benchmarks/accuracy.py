"""Every accuracy figure of the default method, as Markdown. Name some sections to run only those."""

import argparse
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import fmean, median
from typing import Any

import numpy as np
from PIL import Image

import coparse
from benchmarks import clips
from benchmarks.clips import OUTDOORS, Clip
from benchmarks.per_frame import PerFrame
from benchmarks.sets import coded
from benchmarks.table import show
from coparse.collection import Collection
from coparse.datasets.known import load_dataset
from coparse.datasets.own import gather
from coparse.media.sampling import Sampling
from coparse.pipeline.stages import Pipeline
from coparse.results.run import Run
from coparse.results.tally import Tally
from coparse.settings import load_settings
from coparse.system.devices import choose_device, choose_dtype
from coparse.system.progress import console

ABLATIONS: dict[str, dict[str, Any]] = {
    "text=false": {"text": False},
    "classifier=none": {"classifier": "none"},
    "method.others=false": {"method": {"others": False}},
    "method.matching=false": {"method": {"matching": False}},
    "select.objective=sum": {"select": {"objective": "sum"}},
    "paint.refine=false": {"paint": {"refine": False}},
}


class Bench:
    def __init__(self, **options: Any) -> None:
        self.options = options | {"report": False}

    def main(self) -> None:
        suny = self.scores(load_dataset("suny24"))
        show("SUNY-24", suny, "mIoU", "aveAcc", "aveAccWithVoid", "pixelAcc", "mAP", "VC8", "VC16")
        for table in ("tags.csv", "objects.csv"):
            show(f"outdoors, {table}", self.scores(outdoors(table)), "objectIoU", "objectIoUByVideo")

    def msrc(self) -> None:
        named = load_dataset("msrc21")
        for title, collection in (("MSRC-21", named), ("MSRC-21, names hidden", coded(named))):
            show(title, self.scores(collection), "aveAcc", "pixelAcc", "mIoU")

    def photos(self) -> None:
        """Those pictures of the scribbles set that show one main thing, each with its one tag, and no strokes."""
        folder, tags = clips.DATA / "scribbles", clips.tags(Path(__file__).with_name("photos.csv").resolve())
        run = coparse.parse({name: folder / "images" / f"{name}.jpg" for name in tags}, tags, **self.options)
        ious = []
        for name in tags:
            truth = np.array(Image.open(folder / "truth" / f"{name}.png").convert("L"))
            found, true = (run.masks[name][0] > 0) & (truth != 128), truth == 255
            ious.append(100 * (found & true).sum() / (found | true).sum())
        show("Photographs", {"objectIoU": fmean(ious), "median": median(ious)})

    def incomplete(self) -> None:
        """False tags, objects that come and go, and codes for names."""
        real = clips.outdoors()
        things = sorted({clip.thing for clip in real.values()})
        borrowed = {name: things[(things.index(clip.thing) + 1) % len(things)] for name, clip in real.items()}
        for table in ("tags.csv", "objects.csv"):
            for kind, false in (("foreign", dict.fromkeys(real, "giraffe")), ("true of another clip", borrowed)):
                tags = {name: [*own, false[name]] for name, own in clips.tags(table).items()}
                run = coparse.parse(OUTDOORS / "videos", tags, **self.options)
                worst = max(100 * fmean(map(np.mean, taken(run, name, false[name]))) for name in real)
                show(f"{table} and a false tag, {kind}", {"% of the worst clip": worst})
        passing = {name: clips.passing(clip) for name, clip in real.items()}
        run = self.run(passing)
        shares = [
            100 * mask.mean()
            for name, clip in passing.items()
            for mask, truth in zip(taken(run, name, clip.thing), clip.truth, strict=True)
            if not truth.any()
        ]
        figures = {"frames": len(shares), "mean %": fmean(shares), "% of the worst frame": max(shares)}
        show("Object out of view", figures | {"objectIoU": object_iou(run, passing)})
        show("outdoors, objects.csv, names hidden", self.scores(coded(outdoors("objects.csv"))), "objectIoU")

    def traps(self) -> None:
        """Constructed clips that resemble a camera trap's, each with one tag."""
        real = clips.outdoors()
        for change in (clips.grey, clips.dark, clips.stamped, clips.small):
            changed = {name: change(clip) for name, clip in real.items()}
            show(change.__name__, {"objectIoU": object_iou(self.run(changed), changed)})

    def ablations(self) -> None:
        sets = {"SUNY-24 mIoU": load_dataset("suny24"), "outdoors objectIoU": outdoors("tags.csv")}
        sets["MSRC-21 hidden mIoU"] = coded(load_dataset("msrc21"))
        for title, options in ABLATIONS.items():
            show(title, {name: self.scores(each, **options)[name.split()[-1]] for name, each in sets.items()})

    def baseline(self) -> None:
        """The per-frame baseline, on each video's first 16 frames of SUNY-24 and every eighth frame of outdoors."""
        model = PerFrame(choose_dtype("auto", choose_device("cpu")))
        suny = load_dataset("suny24", sampling=Sampling(end=16 / 25))
        total = Tally(suny.truth.names, suny.legend)
        for tally in self._per_frame(model, suny, 1).values():
            total.merge(tally)
        show("Per frame: SUNY-24, 16 frames a video", total.result(), "mIoU", "aveAcc", "VC8")
        run, ours = coparse.parse(dataset="suny24", **self.options), Tally(suny.truth.names, suny.legend)
        for name in run.videos:
            ours.cut()
            for frame in run.masks[name].frames[:16]:
                ours.add(run.read_mask(name, frame), suny.truth.mask(name, frame.name, frame.index))
        show("coparse, on the same frames", ours.result(), "mIoU", "aveAcc", "VC8")
        tallies, things = self._per_frame(model, outdoors("tags.csv"), 8), clips.tags("objects.csv")
        ious = [tally.result()["classes"][things[name][0]]["IoU"] for name, tally in tallies.items()]
        show("Per frame: outdoors, tags.csv", {"objectIoU": fmean(ious)})

    def scores(self, collection: Collection, **options: Any) -> dict[str, Any]:
        return coparse.parse(dataset=collection, **self.options | options).metrics

    def run(self, some: Mapping[str, Clip]) -> Run:
        videos, tags = (
            {name: get(clip) for name, clip in some.items()} for get in (lambda c: c.frames, lambda c: [c.thing])
        )
        return coparse.parse(videos, tags, **self.options)

    def _per_frame(self, model: PerFrame, collection: Collection, stride: int) -> dict[str, Tally]:
        words, tallies = Pipeline(collection, load_settings(cache=self.options["cache"])).words, {}
        for video in collection.videos:
            frames, ids = list(video.frames())[::stride], np.array(sorted(collection.tags[video.name]), np.uint8)
            tally = tallies[video.name] = Tally(collection.truth.names, collection.legend)
            for frame, mask in zip(frames, model([frame.pixels for frame in frames], words[ids.tolist()]), strict=True):
                tally.add(ids[mask], collection.truth.mask(video.name, frame.name, frame.index))
        return tallies


def outdoors(table: str) -> Collection:
    return gather(OUTDOORS / "videos", OUTDOORS / table, truth=OUTDOORS / "objects")


def taken(run: Run, video: str, label: str) -> Sequence[np.ndarray]:
    return [mask == run.labels.index(label) for mask in run.masks[video]]


def object_iou(run: Run, some: Mapping[str, Clip]) -> float:
    found = ((np.stack(taken(run, name, clip.thing)), clip.truth) for name, clip in some.items())
    return fmean(100 * (mask & truth).sum() / (mask | truth).sum() for mask, truth in found)


def main() -> None:
    sections = ("main", "msrc", "photos", "incomplete", "traps", "ablations", "baseline")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", help=", ".join(sections))
    parser.add_argument("--quality", default="balanced")
    parser.add_argument("--cache", help="the cache's folder")
    arguments, console.quiet = parser.parse_args(), True
    bench = Bench(quality=arguments.quality, cache=arguments.cache)
    for section in arguments.sections or sections:
        getattr(bench, section)()


if __name__ == "__main__":
    main()
