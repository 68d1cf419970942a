"""Whole commands, report included, against the per-frame baseline and each other. Name sections to run only those."""

import argparse
import os
from collections.abc import Callable, Sequence
from itertools import islice
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
import torch
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.flop_counter import FlopCounterMode

from benchmarks.clips import DATA, OUTDOORS
from benchmarks.films import SOURCES, film, films
from benchmarks.meter import Cost, measure
from benchmarks.per_frame import PerFrame
from benchmarks.table import show
from coparse.datasets.known import load_dataset
from coparse.describe.cache import load
from coparse.describe.patches import Patches
from coparse.describe.prototypes import CROPS_PER_KEYFRAME, PROTOTYPES
from coparse.media.video import Video
from coparse.settings import load_settings
from coparse.system.devices import choose_dtype
from coparse.system.progress import console
from coparse.system.workers import cores

TAGS = "tags=[bird,water,plant,wall]"


class Bench:
    def __init__(self, scratch: Path, options: Sequence[str]) -> None:
        self.scratch, self.options = scratch, options

    def main(self) -> None:
        """From an empty cache, and again after a change."""
        suny, outdoors = load_dataset("suny24").videos, [Video(path.stem, path) for path in SOURCES]
        self.infer("cache=warm", f"videos={SOURCES[0]}", "end=0.1", TAGS)  # numba compiles once

        _, again, figures = self.against_baseline("suny24", suny, "dataset=suny24")
        one, four = (self.infer("-m", *again, f"select.n={values}").seconds for values in ("5", "5,10,20,40"))
        show("SUNY-24", figures | {"s for a further sweep job": (four - one) / 3})

        own = f"videos={OUTDOORS / 'videos'}", f"tags={OUTDOORS / 'tags.csv'}"
        first, again, figures = self.against_baseline("outdoors", outdoors, *own)
        table, seconds = self.scratch / "tags.csv", []
        for word in ("swan", "cygnet", "waterfowl"):
            table.write_text((OUTDOORS / "tags.csv").read_text().replace("bird, water, plant", f"{word}, water, plant"))
            seconds.append(self.infer(*again, f"tags={table}").seconds)
        show("outdoors", figures | {"with a new word": first / median(seconds), "at worst": first / max(seconds)})

    def against_baseline(
        self, name: str, videos: Sequence[Video], *arguments: str
    ) -> tuple[float, list[str], dict[str, float]]:
        """Give the first run's seconds in the default precision, the arguments that reuse its cache, and figures."""
        frames = [frame.pixels for video in videos for frame in islice(video.frames(), 5)]
        count, figures = sum(video.estimated_frames for video in videos), {}
        cpu = torch.device("cpu")
        default = "bf16" if choose_dtype("auto", cpu) == torch.bfloat16 else "fp32"
        for precision in dict.fromkeys([default, "fp32"]):
            figures[f"{precision} baseline s"] = count * PerFrame(choose_dtype(precision, cpu)).seconds_a_frame(frames)
            cost = self.infer(*arguments, f"cache={name}-{precision}", f"precision={precision}")
            figures[f"{precision} s"] = cost.seconds
        first, cache = figures[f"{default} s"], self.scratch / f"{name}-{default}"
        again = [*arguments, f"cache={cache}"]
        figures["times the fp32 baseline"] = figures["fp32 baseline s"] / first
        figures["baseline's network FLOP over ours"] = count * _flop_ratio(frames[0], cache)
        reruns = [self.infer(*again, f"select.lam={lam}").seconds for lam in (0.5, 2, 4)]
        figures["times quicker with a new λ"] = first / median(reruns)
        return first, again, figures

    def start(self) -> None:
        table = self.scratch / "wrong.csv"
        table.write_text("video,tags\nswan.mp4,bird\n")
        wrong = self.infer(f"videos={OUTDOORS / 'videos'}", f"tags={table}", status=1)
        demo = self.infer("cache=demo")
        show("Start", {"--help s": self.infer("--help").seconds, "tag error s": wrong.seconds, "demo s": demo.seconds})

    def scale(self) -> None:
        short, long = (film(self.scratch / f"{count}.mp4", count) for count in (300, 3000))
        few, many = films(self.scratch / "few", 5, 20), films(self.scratch / "many", 50, 20)
        for title, inputs in (("300 and 3,000 frames", (short, long)), ("5 and 50 videos", (few, many))):
            one, ten = (self.infer(f"videos={path}", TAGS, f"cache=cache-{path.stem}") for path in inputs)
            figures = {"s": ten.seconds, "time ratio": ten.seconds / one.seconds, "GB": ten.gigabytes}
            show(title, figures | {"memory ratio": ten.gigabytes / one.gigabytes})
        size = sum(path.stat().st_size for path in (self.scratch / "cache-3000").rglob("*.zip"))
        show("Cache", {"GB for an hour at 25 frames a second": size / 3000 * 25 * 3600 / 1e9})

    def throughput(self) -> None:
        """For a large machine: two clips of 854x480 for each core, and then one long video."""
        self.infer("cache=warm", f"videos={film(self.scratch / 'warm.mp4', 20)}", TAGS)
        count = 2 * cores()
        farm, lone = films(self.scratch / "farm", count, 500), film(self.scratch / "lone.mp4", 4000)
        for path, frames in ((farm, count * 500), (lone, 4000)):
            cost = self.infer(f"videos={path}", TAGS, f"cache=cache-{path.stem}")
            show(f"{frames} frames in {path.name}", {"s": cost.seconds, "frames a second": frames / cost.seconds})

    def infer(self, *arguments: str, status: int = 0) -> Cost:
        return measure(["infer", *arguments, *self.options], self.scratch, status)


def _flop_ratio(frame: np.ndarray, cache: Path) -> float:
    """The baseline's arithmetic for one frame, over ours for all the keyframes and crops in a cache."""
    model = PerFrame()

    def flop(work: Callable[[], object]) -> int:
        with sdpa_kernel(SDPBackend.MATH), FlopCounterMode(display=False) as counter:
            work()
        return counter.get_total_flops()

    grids = [load(path, Patches).shape for path in cache.rglob("patches-*.zip")]
    keyframe = flop(lambda: model.backbone(torch.zeros(1, 3, 14 * grids[0][1], 14 * grids[0][2])))
    crop = flop(lambda: model.tower(torch.zeros(1, 3, 224, 224)))
    head = flop(lambda: model.tower.embed(torch.zeros(PROTOTYPES, 768)))
    crops = load_settings().describe.crops
    ours = sum(keys * keyframe + min(crops, CROPS_PER_KEYFRAME * keys) * crop + head for keys, _, _ in grids)
    return flop(lambda: model([frame], torch.zeros(5, 768))) / ours


def main() -> None:
    sections = ("main", "start", "scale", "throughput")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help=f"{', '.join(sections)}; and any options for infer.py")
    words, console.quiet = parser.parse_args().words, True
    os.environ["COPARSE_DATA"] = str(DATA)
    with TemporaryDirectory() as scratch:
        bench = Bench(Path(scratch), [word for word in words if "=" in word])
        for section in [word for word in words if "=" not in word] or sections[:-1]:
            getattr(bench, section)()


if __name__ == "__main__":
    main()
