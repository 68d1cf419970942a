"""Whole commands, report included, against the per-frame baseline and each other. Name sections to run only those."""

import argparse
import os
import subprocess
import sys
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
import torch
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.flop_counter import FlopCounterMode

import coparse
from benchmarks.accuracy import show
from benchmarks.clips import OUTDOORS
from benchmarks.per_frame import PerFrame
from coparse.datasets.known import load_dataset
from coparse.describe.looks import CROPS_PER_KEYFRAME, LOOKS
from coparse.devices import choose_dtype
from coparse.media.encode import VideoWriter
from coparse.media.video import Video
from coparse.networks.vocabulary import WORDS
from coparse.progress import console
from coparse.settings import load_settings
from coparse.workers import cores, parallel

TAGS = "tags=[bird,water,plant,wall]"
# A child's peak memory starts at its parent's, so a small process stands between.
METER = """import resource, subprocess, sys, time
start = time.perf_counter()
status = subprocess.call(sys.argv[1:])
print(status, time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


@dataclass(frozen=True)
class Cost:
    seconds: float
    gigabytes: float  # peak memory


class Bench:
    def __init__(self, scratch: Path, options: Sequence[str]) -> None:
        self.scratch, self.options = scratch, options

    def main(self) -> None:
        """From an empty cache, and again after a change."""
        suny, fastest = load_dataset("suny24").videos, choose_dtype("auto", torch.device("cpu"))
        outdoors = [Video(path.stem, path) for path in sorted((OUTDOORS / "videos").iterdir())]
        own = f"videos={OUTDOORS / 'videos'}", f"tags={OUTDOORS / 'tags.csv'}"
        self.infer("cache=warm", f"videos={outdoors[0].path}", "end=0.1", TAGS)  # numba compiles once
        for title, videos, arguments in (("SUNY-24", suny, ["dataset=suny24"]), ("outdoors", outdoors, own)):
            frames = [frame.pixels for video in videos for frame in islice(video.frames(), 5)]
            count, figures = sum(video.estimated_frames for video in videos), {}
            for dtype in dict.fromkeys([fastest, torch.float32]):
                name, baseline = (
                    "bf16" if dtype == torch.bfloat16 else "fp32",
                    count * PerFrame(dtype).seconds_a_frame(frames),
                )
                figures[f"{name} baseline s"] = baseline
                figures[f"{name} s"] = self.infer(*arguments, f"cache={title}-{name}", f"precision={name}").seconds
            name = "bf16" if fastest == torch.bfloat16 else "fp32"
            first, again = figures[f"{name} s"], (*arguments, f"cache={title}-{name}")
            figures["times the fp32 baseline"] = figures["fp32 baseline s"] / first
            figures["baseline's network FLOP over ours"] = count * _flop_ratio(
                frames[0], self.scratch / f"{title}-{name}"
            )
            figures["times quicker with a new λ"] = first / self.infer(*again, "select.lam=2").seconds
            if title == "outdoors":
                table = self.scratch / "tags.csv"
                table.write_text(
                    (OUTDOORS / "tags.csv").read_text().replace("bird, water, plant", "swan, water, plant")
                )
                figures["with a new word"] = first / self.infer(*again, f"tags={table}").seconds
            else:
                one, four = (self.infer("-m", *again, f"select.n={values}").seconds for values in ("5", "5,10,20,40"))
                figures["s for a further sweep job"] = (four - one) / 3
            show(title, figures)

    def start(self) -> None:
        table = self.scratch / "wrong.csv"
        table.write_text("video,tags\nswan.mp4,bird\n")
        wrong = self.infer(f"videos={OUTDOORS / 'videos'}", f"tags={table}", status=1)
        demo = self.infer("cache=demo")
        show("Start", {"--help s": self.infer("--help").seconds, "tag error s": wrong.seconds, "demo s": demo.seconds})

    def scale(self) -> None:
        short, long = (self.film(f"{count}.mp4", count) for count in (300, 3000))
        few, many = self.folder("few", 5, 20), self.folder("many", 50, 20)
        for title, inputs in (("300 and 3,000 frames", (short, long)), ("5 and 50 videos", (few, many))):
            one, ten = (self.infer(f"videos={path}", TAGS, f"cache=cache-{path.stem}") for path in inputs)
            figures = {"s": ten.seconds, "time ratio": ten.seconds / one.seconds, "GB": ten.gigabytes}
            show(title, figures | {"memory ratio": ten.gigabytes / one.gigabytes})
        size = sum(path.stat().st_size for path in (self.scratch / "cache-3000").rglob("*.npz"))
        show("Cache", {"GB for an hour at 25 frames a second": size / 3000 * 25 * 3600 / 1e9})

    def inputs(self) -> None:
        """Other shapes of input, through both interfaces."""
        cases = {
            "1080p, 150 frames": (self.film("hd.mp4", 150, (1920, 1080)), TAGS),
            "4K, 150 frames": (self.film("4k.mp4", 150, (3840, 2160)), TAGS),
            "portrait, 150 frames": (self.film("portrait.mp4", 150, (720, 1280)), TAGS),
            "100 tags, 150 frames": (self.film("tags.mp4", 150), f"tags=[{','.join(WORDS[:100])}]"),
        }
        for number, (title, (path, tags)) in enumerate(cases.items()):
            first, again = (self.infer(f"videos={path}", tags, f"cache=cache-{number}") for _ in range(2))
            start = time.perf_counter()
            coparse.parse(path, tags[6:-1].split(","), cache=self.scratch / f"cache-{number}")
            figures = {"s": first.seconds, "GB": first.gigabytes, "again s": again.seconds}
            show(title, figures | {"again in Python s": time.perf_counter() - start})

    def throughput(self) -> None:
        """For a large machine: two clips of 854x480 for each core, and then one long video."""
        self.infer("cache=warm", f"videos={self.film('warm.mp4', 20)}", TAGS)
        count = 2 * cores()
        for path, frames in ((self.folder("farm", count, 500), count * 500), (self.film("lone.mp4", 4000), 4000)):
            cost = self.infer(f"videos={path}", TAGS, f"cache=cache-{path.stem}")
            show(f"{frames} frames in {path.name}", {"s": cost.seconds, "frames a second": frames / cost.seconds})

    def infer(self, *arguments: str, status: int = 0) -> Cost:
        command = [sys.executable, str(Path(__file__).parents[1] / "infer.py"), *arguments, *self.options]
        done = subprocess.run([sys.executable, "-c", METER, *command], cwd=self.scratch, capture_output=True, text=True)
        (self.scratch / "log").write_text(done.stderr + done.stdout)
        result, seconds, peak = map(float, done.stdout.split()[-3:])
        if result != status:
            sys.exit(f"{' '.join(command)} failed:\n{done.stderr}")
        return Cost(seconds, peak * (1 if sys.platform == "darwin" else 1024) / 1e9)

    def film(self, name: str, count: int, size: tuple[int, int] = (854, 480), skip: int = 0) -> Path:
        """One long shot: a real clip, played forwards and backwards. skip makes its content differ from another's."""
        sources = sorted((OUTDOORS / "videos").iterdir())
        source = sources[skip % len(sources)]
        frames = [cv2.resize(frame.pixels, size) for frame in Video("source", source).frames()]
        return _write(self.scratch / name, islice(cycle(frames + frames[-2:0:-1]), skip, skip + count))

    def folder(self, name: str, videos: int, frames: int) -> Path:
        list(parallel(lambda number: self.film(f"{name}/{number}.mp4", frames, skip=number), range(videos)))
        return self.scratch / name


def _write(path: Path, frames: Iterable[np.ndarray]) -> Path:
    with VideoWriter(path) as writer:
        for at, frame in enumerate(frames):
            writer.write(frame, at / 25)
    return path


def _flop_ratio(frame: np.ndarray, cache: Path) -> float:
    """The baseline's arithmetic for one frame, over ours for all the keyframes and crops in a cache."""
    model = PerFrame()

    def flop(work) -> int:
        with sdpa_kernel(SDPBackend.MATH), FlopCounterMode(display=False) as counter:
            work()
        return counter.get_total_flops()

    grids = [np.load(path)["scales"].shape[:3] for path in cache.rglob("patches-*.npz")]
    keyframe = flop(lambda: model.backbone(torch.zeros(1, 3, 14 * grids[0][1], 14 * grids[0][2])))
    crop, head = (
        flop(lambda: model.tower(torch.zeros(1, 3, 224, 224))),
        flop(lambda: model.tower.embed(torch.zeros(LOOKS, 768))),
    )
    crops = load_settings().describe.crops
    ours = sum(keys * keyframe + min(crops, CROPS_PER_KEYFRAME * keys) * crop + head for keys, _, _ in grids)
    return flop(lambda: model([frame], torch.zeros(5, 768))) / ours


def main() -> None:
    sections = ("main", "start", "scale", "inputs", "throughput")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help=f"{', '.join(sections)}; and any options for infer.py")
    words, console.quiet = parser.parse_args().words, True
    os.environ["COPARSE_DATA"] = str(OUTDOORS.parent)
    with TemporaryDirectory() as scratch:
        bench = Bench(Path(scratch), [word for word in words if "=" in word])
        for section in [word for word in words if "=" not in word] or sections[:-1]:
            getattr(bench, section)()


if __name__ == "__main__":
    main()
