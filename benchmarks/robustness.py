"""The default method on inputs that its weights were not fitted on. Name some sections to run only those."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
from PIL import Image

import coparse
from benchmarks import clips
from benchmarks.clips import OUTDOORS, Clip
from benchmarks.table import parser_for, publish
from coparse.results.run import Run


class Bench:
    def __init__(self, **options: Any) -> None:
        self.options = options | {"report": False}

    def photos(self) -> None:
        """Those pictures of the scribbles set that show one main thing, each with its one tag, and no strokes."""
        folder, tags = clips.DATA / "scribbles", clips.tags(Path(__file__).with_name("photos.csv").resolve())
        run = coparse.parse({name: folder / "images" / f"{name}.jpg" for name in tags}, tags, **self.options)
        ious = []
        for name in tags:
            truth = np.array(Image.open(folder / "truth" / f"{name}.png").convert("L"))
            found, true = (run.masks[name][0] > 0) & (truth != 128), truth == 255
            ious.append(100 * (found & true).sum() / (found | true).sum())
        publish("Photographs: object IoU", {"Result": fmean(ious)})

    def false(self) -> None:
        """One more tag on each clip of outdoors: a foreign one, or another clip's object."""
        things = {name: thing for name, (thing,) in clips.tags("objects.csv").items()}
        kinds, shares = sorted(set(things.values())), []
        borrowed = {name: kinds[(kinds.index(thing) + 1) % len(kinds)] for name, thing in things.items()}
        for table in ("tags.csv", "objects.csv"):
            for false in (dict.fromkeys(things, "giraffe"), borrowed):
                tags = {name: [*own, false[name]] for name, own in clips.tags(table).items()}
                run = coparse.parse(OUTDOORS / "videos", tags, **self.options)
                shares += [100 * fmean(map(np.mean, taken(run, name, false[name]))) for name in things]
        publish("A false tag: % of the worst clip", {"Result": max(shares)})

    def absent(self) -> None:
        passing = {name: clips.passing(clip) for name, clip in clips.outdoors().items()}
        run = self.run(passing)
        shares = [
            100 * mask.mean()
            for name, clip in passing.items()
            for mask, truth in zip(taken(run, name, clip.thing), clip.truth, strict=True)
            if not truth.any()
        ]
        publish("An object out of view: % of the worst frame", {"Result": max(shares)})

    def traps(self) -> None:
        """Constructed clips that resemble a camera trap's, each with one tag."""
        real = clips.outdoors()
        for title, change in (("Dark and grey", clips.dark), ("Small", clips.small)):
            changed = {name: change(clip) for name, clip in real.items()}
            publish(f"{title}: object IoU", {"Result": object_iou(self.run(changed), changed)})

    def run(self, some: Mapping[str, Clip]) -> Run:
        videos, tags = {name: clip.frames for name, clip in some.items()}, {name: [some[name].thing] for name in some}
        return coparse.parse(videos, tags, **self.options)


def taken(run: Run, video: str, label: str) -> Sequence[np.ndarray]:
    return [mask == run.labels.index(label) for mask in run.masks[video]]


def object_iou(run: Run, some: Mapping[str, Clip]) -> float:
    found = ((np.stack(taken(run, name, clip.thing)), clip.truth) for name, clip in some.items())
    return fmean(100 * (mask & truth).sum() / (mask | truth).sum() for mask, truth in found)


def main() -> None:
    sections = ("photos", "false", "absent", "traps")
    parser = parser_for(__doc__)
    parser.add_argument("sections", nargs="*", default=sections, help=", ".join(sections))
    given = parser.parse_args()
    for section in given.sections:
        getattr(Bench(cache=given.cache), section)()


if __name__ == "__main__":
    main()
