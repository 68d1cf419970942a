"""The default method's accuracy on things, scenery, parts and special fields. Name some sets to run only those."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
from PIL import Image

import coparse
from benchmarks import sets
from benchmarks.clips import DATA, OUTDOORS
from benchmarks.table import parser_for, publish
from coparse.collection import Collection
from coparse.datasets.own import gather
from coparse.results.davis import boundary_f, jaccard
from coparse.results.doubt import rank
from coparse.results.run import Run
from coparse.results.tally import Tally

RIDERS = ("bmx-bumps", "horsejump-low", "motocross-bumps")
LANGUAGES = {
    "English": ("cow, grass, fence", "swan, water", "dog, grass", "boat, water, sky"),
    "German": ("Kuh, Gras, Zaun", "Schwan, Wasser", "Hund, Gras", "Boot, Wasser, Himmel"),
    "Russian": ("корова, трава, забор", "лебедь, вода", "собака, трава", "лодка, вода, небо"),
    "Chinese": ("牛, 草, 栅栏", "天鹅, 水", "狗, 草", "船, 水, 天空"),
}
THINGS = ("voc", "voc_untagged", "voc_codes", "action", "riders", "crowds", "outdoors", "languages")
ROWS = (*THINGS, "leaves", "underwater", "clothing", "crops", "suny24", "msrc21")


class Bench:
    """With folds, each set is labelled with the weights that were fitted without it."""

    def __init__(self, folds: Path | None, out: Path | None, **options: Any) -> None:
        self.folds, self.out, self.options = folds, out, options

    def rows(self, name: str) -> dict[str, Any]:
        """Figures by their rows' titles."""
        return getattr(self, name.partition("/")[0], self.stills)(name)

    def run(self, name: str, collection: Collection | None = None, title: str = "") -> Run:
        options, key = dict(self.options), name.partition("/")[0]
        if self.folds:
            left_out = {"_target_": "benchmarks.fit.LeftOut", "file": str(self.folds), "others": True, "matching": True}
            options["method"] = left_out | {"key": "outdoors" if key == "crowds" else key} | options.get("method", {})
        out = self.out and self.out / (title or key)
        return coparse.parse(
            dataset=replace(collection or sets.load(name), truth=None), out=out, report=False, **options
        )

    def stills(self, name: str, run: Run | None = None) -> dict[str, Any]:
        run, collection = run or self.run(name), sets.load(name)
        caught, error = confidence_scores(run, collection)
        figures = {"mIoU": mean_iou(run.masks, collection), "calibration error": error, "doubted fifth": caught}
        return {f"`{name}` {score}": value for score, value in figures.items()}

    def voc(self, name: str) -> dict[str, Any]:
        run, collection, exact = self.run(name), sets.load(name), []
        for video in run.videos:
            truth, mask = collection.truth.mask(video, video, 0), run.masks[video][0]
            true_ids, ids = np.array(Image.open(DATA / "voc/instances" / f"{video}.png")), run.instances[video][0]
            for tag in collection.tags[video]:
                exact.append(len(set(true_ids[truth == tag]) - {0, 255}) == len(set(np.unique(ids[mask == tag])) - {0}))
        return self.stills(name, run) | {"`voc` counts exactly right, %": 100 * fmean(exact)}

    def voc_untagged(self, name: str) -> dict[str, Any]:
        collection = sets.load("voc")
        run = self.run("voc", replace(collection, tags={}), name)
        return {"`voc` mIoU, `labels=` alone": mean_iou(run.masks, collection)}

    def voc_codes(self, name: str) -> dict[str, Any]:
        collection = sets.coded(sets.load("voc"))
        return {"`voc` mIoU, codes for names": mean_iou(self.run("voc", collection, name).masks, collection)}

    def action(self, name: str) -> dict[str, Any]:
        return action_scores(self.run(name))

    def riders(self, name: str) -> dict[str, Any]:
        """Each riding clip is labelled, with no tags, by a model of the two others."""
        action, found = sets.load("action"), 0
        for clip in RIDERS:
            others = tuple(video for video in action.videos if video.name in RIDERS and video.name != clip)
            model = self.run("action", replace(action, videos=others), name)
            run = coparse.parse(DATA / f"action/videos/{clip}.mp4", model=model, cache=self.options["cache"])
            found += has_rider(run, clip)
        return {"`action` riders found by `model=`, of 3": found}

    def crowds(self, name: str) -> dict[str, Any]:
        run, js = self.run(name), []
        for video in run.videos:
            truth, ids = marked(name, run, video), run.instances[video]
            chosen = np.bincount(ids[0][truth[0]], minlength=2)[1:].argmax() + 1
            js.append(fmean(jaccard(frame == chosen, true) for frame, true in zip(ids, truth, strict=True)))
        return {"`crowds` J of one id": fmean(js), "crowds by clip": js}

    def outdoors(self, name: str) -> dict[str, Any]:
        figures = {}
        for table in ("tags", "objects"):
            run = self.run(name, gather(OUTDOORS / "videos", OUTDOORS / f"{table}.csv"), f"{name}-{table}")
            scores = coparse.evaluate(run, OUTDOORS / "objects")
            figures |= {
                f"`outdoors` object IoU, `{table}.csv`": scores["objectIoU"],
                f"{table} by clip": list(scores["objectIoUByVideo"].values()),
            }
        return figures

    def languages(self, name: str) -> dict[str, Any]:
        """Four `outdoors` clips with their tags in each language: the mean IoU of each one's first tag."""
        figures, clips = {}, ("cows", "blackswan", "dog", "boat")
        for language, lists in LANGUAGES.items():
            tags = {clip: each.split(", ") for clip, each in zip(clips, lists, strict=True)}
            run = self.run("outdoors", gather({clip: OUTDOORS / f"videos/{clip}.mp4" for clip in tags}, tags), language)
            figures[f"Object IoU, tags in {language}"] = fmean(
                jaccard(
                    np.hstack(list(run.masks[clip])) == run.legend.id_of(own[0]),
                    np.hstack(marked("outdoors", run, clip)),
                )
                for clip, own in tags.items()
            )
        return figures

    def suny24(self, name: str) -> dict[str, Any]:
        scores = coparse.evaluate(self.run(name), dataset="suny24")
        return {f"SUNY-24 {each}": scores[each] for each in ("mIoU", "aveAcc", "VC8")}

    def msrc21(self, name: str) -> dict[str, Any]:
        named, figures = sets.load(name), {}
        for title, collection in (("", named), (", codes for names", sets.coded(named))):
            scores = tally(self.run(name, collection, f"msrc21{title}"), collection).result()
            figures |= {f"MSRC-21 {each}{title}": scores[each] for each in ("aveAcc", "mIoU")}
        return figures


def action_scores(run: Run) -> dict[str, Any]:
    js, fs = [], []
    for video in run.videos:
        pairs = list(zip(run.masks[video], marked("action", run, video), strict=True))
        js.append(fmean(jaccard(mask > 0, true) for mask, true in pairs))
        fs.append(fmean(boundary_f(mask > 0, true) for mask, true in pairs))
    riders = sum(has_rider(run, video) for video in RIDERS)
    return {"`action` J": fmean(js), "`action` F": fmean(fs), "`action` riders found, of 3": riders, "by clip": js}


def has_rider(run: Run, video: str) -> int:
    pairs = zip(run.masks[video], marked("action", run, video), strict=True)
    return int(
        0.08 <= np.mean(np.concatenate([mask[true] for mask, true in pairs]) == run.labels.index("person")) <= 0.75
    )


def confidence_scores(run: Run, collection: Collection) -> tuple[float, float]:
    """On stills: the wrong pixels in the most doubted fifth, of the most that a fifth can hold, and the calibration.

    That is the mean gap, over ten bins of confidence, between a label's confidence in a picture and its precision.
    """
    wrong, pairs = {}, []
    for video in run.videos:
        truth, mask, record = collection.truth.mask(video, video, 0), run.masks[video][0], run.records[video]
        wrong[video] = ((mask != truth) & (truth != 255)).mean()
        for label, confidence in zip(record.labels[1:], record.confidences[1:], strict=True):
            if len(true := truth[(mask == label) & (truth != 255)]):
                pairs.append((confidence, (true == label).mean()))
    fifth, (confidences, precisions) = len(wrong) // 5, np.transpose(pairs)
    caught = sum(wrong[place.video] for place in rank(run, fifth)) / sum(sorted(wrong.values())[-fifth:])
    gaps = np.bincount((10 * confidences).astype(int).clip(max=9), confidences - precisions)
    return caught, 100 * np.abs(gaps).sum() / len(pairs)


def marked(name: str, run: Run, video: str) -> list[np.ndarray]:
    truth = sets.Marked(DATA / name.partition("/")[0] / "objects")
    return [truth.mask(video, frame.name, frame.index) > 0 for frame in run.frames(video)]


def tally(run: Run, collection: Collection) -> Tally:
    total = Tally(collection.truth.names, run.legend)
    for video in run.videos:
        total.cut()
        total.add(run.masks[video][0], collection.truth.mask(video, video, 0))
    return total


def mean_iou(masks: Mapping[str, Sequence[np.ndarray]], collection: Collection) -> float:
    """Over the classes in the truth of some stills. With incomplete tags 0 is one of them, as in VOC's own protocol."""
    counts = np.zeros((256, 256))
    for video in masks:
        truth, mask = collection.truth.mask(video, video, 0), masks[video][0]
        counts += np.bincount(256 * truth.ravel().astype(int) + mask.ravel(), minlength=256**2).reshape(256, 256)
    counts = counts[:255, :255]
    present = counts.sum(axis=1) > 0
    return 100 * float(
        (counts.diagonal()[present] / (counts.sum(axis=0) + counts.sum(axis=1) - counts.diagonal())[present]).mean()
    )


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("sets", nargs="*", default=ROWS, help=f"{', '.join(ROWS)}. msrc21/8 is every eighth picture")
    parser.add_argument("--out", type=Path, help="a folder in which to keep the runs")
    column = parser.add_mutually_exclusive_group()
    column.add_argument("--folds", type=Path, help="from benchmarks.fit: leave each set out of the weights")
    column.add_argument("--quality", default="balanced")
    column.add_argument("--alone", action="store_true", help="without the other videos and matching")
    given = parser.parse_args()
    method = {"others": False, "matching": False} if given.alone else {}
    bench = Bench(given.folds, given.out, cache=given.cache, quality=given.quality, method=method)
    title = "Left out" if given.folds else "Alone" if given.alone else f"`{given.quality}`"
    for name in given.sets:
        for row, figure in bench.rows(name).items():
            publish(row, {title: figure})


if __name__ == "__main__":
    main()
