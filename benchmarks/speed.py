"""How whole commands grow with their input, and what a rerun costs. Name some sections to run only those."""

import json
import os
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np

from benchmarks import sets
from benchmarks.clips import DATA
from benchmarks.films import film, films, pan
from benchmarks.meter import Cost, measure
from benchmarks.table import parser_for, publish
from coparse.results.run import Run
from coparse.system.workers import cores, parallel

TAGS = "tags=[bird,water,plant,wall]"


class Bench:
    def __init__(self, scratch: Path, options: Sequence[str], frames: int) -> None:
        self.scratch, self.options, self.length = scratch, options, frames
        self.infer("cache=warm", "quality=fast", "end=0.1")  # numba compiles once

    def videos(self) -> None:
        """Pans over pictures of voc, with their tags. Then one of them gets a hint, and another loses a tag."""
        voc, folder = sets.load("voc"), self.scratch / "pans"
        chosen = [voc.videos[at] for at in np.random.default_rng(0).permutation(len(voc.videos))[:100]]
        list(parallel(lambda each: pan(folder / f"{each.name}.mp4", each.frame(0).pixels, self.length), chosen))
        tags = {each.name: [voc.legend.names[tag] for tag in sorted(voc.tags[each.name])] for each in chosen}

        def run(count: int, *options: str) -> Cost:
            (self.scratch / "tags.json").write_text(json.dumps(dict(list(tags.items())[:count])))
            videos = ",".join(f"pans/{name}.mp4" for name in list(tags)[:count])
            return self.infer(
                f"videos=[{videos}]", "tags=tags.json", f"cache=cache-{count}", f"out=run-{count}", *options
            )

        few, first = run(10), run(100)
        grown("100 videos, against 10", few, first)
        name = next(name for name in tags if len(tags[name]) > 1)
        rows, columns = np.nonzero(
            cv2.resize(voc.truth.mask(name, name, 0), (854, 480), interpolation=cv2.INTER_NEAREST)
            == voc.legend.id_of(tags[name][0])
        )
        corners = [[int(columns.min()), int(rows.min())], [int(columns.max()), int(rows.max())]]
        (hints := self.scratch / "hints" / name).mkdir(parents=True)
        box = {"label": tags[name][0], "shape_type": "rectangle", "points": corners}
        (hints / "000000.json").write_text(json.dumps({"shapes": [box], "imageHeight": 480, "imageWidth": 854}))
        for change in ("hint", "tag"):
            if change == "tag":
                tags[[each for each in tags if len(tags[each]) > 1][1]].pop()
            before, seconds = Run.open(self.scratch / "run-100").records, run(100, "hints=hints").seconds
            after = Run.open(self.scratch / "run-100").records
            print(sum(before[each].signature != after[each].signature for each in after), "videos were painted again.")
            publish(
                f"100 videos again, after one's {change}",
                {"Seconds": seconds, "Times as fast": first.seconds / seconds},
            )

    def frames(self) -> None:
        short, long = (film(self.scratch / f"{count}.mp4", count) for count in (128, 1280))
        grown(
            "1,280 frames, against 128",
            *(self.infer(f"videos={path}", TAGS, f"cache={path.stem}") for path in (short, long)),
        )

    def objects(self) -> None:
        """A pan over a wall of 20 panels, of which some show a cow."""
        cow, costs = cv2.resize(sets.load("outdoors").videos[2].frame(0).pixels[60:440, 200:700], (170, 120)), []
        for count in (2, 20):
            panels = np.array([cow if at < count else np.full_like(cow, 128) for at in range(20)])
            path = pan(
                self.scratch / f"{count}-cows.mp4", np.vstack([np.hstack(row) for row in np.split(panels, 4)]), 40
            )
            costs.append(self.infer(f"videos={path}", "tags=[cow]", f"cache={path.stem}", "out=cows"))
            print(Run.open(self.scratch / "cows").counts)
        grown("20 objects, against 2", *costs)

    def memory(self) -> None:
        """Long enough for each core to hold a whole span."""
        for title, size in (("1080p", (1080, 1920)), ("4K", (2160, 3840))):
            path = film(self.scratch / f"{title}.mp4", 128 * cores(), size)
            cost = self.infer(f"videos={path}", TAGS, f"cache={title}")
            publish(f"256 frames at {title}", {"Seconds": cost.seconds, "Peak GB": cost.gigabytes})

    def throughput(self) -> None:
        """For a large machine: two clips of 854x480 for each core, and then one long video."""
        count = 2 * cores()
        farm, lone = films(self.scratch / "farm", count, 500), film(self.scratch / "lone.mp4", 4000)
        for path, frames in ((farm, count * 500), (lone, 4000)):
            cost = self.infer(f"videos={path}", TAGS, f"cache=cache-{path.stem}")
            publish(
                f"{frames} frames in {path.name}", {"Seconds": cost.seconds, "Frames a second": frames / cost.seconds}
            )

    def infer(self, *arguments: str) -> Cost:
        return measure(["infer", *arguments, *self.options], self.scratch)


def grown(title: str, one: Cost, ten: Cost) -> None:
    ratios = {"Time ratio": ten.seconds / one.seconds, "Memory ratio": ten.gigabytes / one.gigabytes}
    publish(title, {"Seconds": ten.seconds, "Peak GB": ten.gigabytes} | ratios)


def main() -> None:
    sections = ("videos", "frames", "objects", "memory", "throughput")
    parser = parser_for(__doc__)
    parser.add_argument("words", nargs="*", help=f"{', '.join(sections)}; and any options for infer.py")
    parser.add_argument("--frames", type=int, default=24, help="of each of the 100 videos")
    given = parser.parse_args()
    os.environ["COPARSE_DATA"] = str(DATA)
    with TemporaryDirectory() as scratch:
        bench = Bench(Path(scratch), [word for word in given.words if "=" in word], given.frames)
        for section in [word for word in given.words if "=" not in word] or sections[:-1]:
            getattr(bench, section)()


if __name__ == "__main__":
    main()
