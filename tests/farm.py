"""A small collection for whole runs: flat colours, which the tiny backbone tells apart, named by their tags alone."""

import sys
from pathlib import Path
from unittest.mock import patch

import numpy as np

import coparse
from tests.clips import BALL, GRASS, SKY, write_clip, write_frames
from tests.tiny import TINY, TinyBackbone

COLOURS = {"ball": BALL, "grass": GRASS, "sand": (225, 205, 130), "sky": SKY}
LABELS = ["unlabelled", *COLOURS]
TAGS = {  # above, below, and what crosses them
    "beach": ("sky", "sand", "ball"),
    "dune": ("sky", "sand"),
    "lawn": ("grass", "sand", "ball"),
    "meadow": ("sky", "grass"),
    "pitch": ("grass", "grass", "ball"),
}
OPTIONS = {"backbone": TINY, "text": False, "classifier": "none", "describe": {"patches": 48}, "device": "cpu"}
OPTIONS["objects"] = {"find": False}
ARGUMENTS = [f"backbone._target_={TINY['_target_']}", "backbone.name=null", "text=false", "classifier=none"]
ARGUMENTS += ["describe.patches=48", "objects.find=false", "device=cpu", "cache=cache"]
FARM = ["videos=clips", "tags=tags.csv", "complete=true"]


def film(tags, frames=4, size=(48, 64)):
    """(frames, h, w, 3) pixels, and the (frames, h, w) positions in LABELS of what they show."""
    (height, width), (above, below, *crossing) = size, [LABELS.index(tag) for tag in tags]
    ids = np.full((frames, height, width), above, np.uint8)
    ids[:, height // 2 :] = below
    for index in range(frames if crossing else 0):
        left = width // 8 + index % (width // 2)
        ids[index, height // 4 : 3 * height // 4, left : left + width // 3] = crossing[0]
    return np.array([(0, 0, 0), *COLOURS.values()], np.uint8)[ids], ids


def lay_out(root):
    for name, tags in TAGS.items():
        pixels, ids = film(tags)
        write_clip(root / "clips" / f"{name}.mp4", pixels)
        write_frames(root / "truth" / name, ids)
    (root / "tags.csv").write_text("video,tags\n" + "".join(f'{name},"{",".join(TAGS[name])}"\n' for name in TAGS))
    return root


def add(name, tags):
    with Path("tags.csv").open("a", encoding="utf-8") as table:
        print(f'{name},"{",".join(tags)}"', file=table)


def parse(videos="clips", tags="tags.csv", **options):
    return coparse.parse(videos, tags, **OPTIONS | {"complete": True, "cache": "cache", "report": False} | options)


def command(*arguments):
    """Run the command line in this process, and return what it exits with: 0, or else its message."""
    from coparse.cli.main import main

    with patch.object(sys, "argv", ["coparse", *map(str, arguments)]):
        try:
            main()
        except SystemExit as stop:
            return stop.code or 0
    return 0


def infer(*arguments):
    flags = [each for each in arguments if str(each).startswith("-")]
    return command("infer", *flags, *ARGUMENTS, "report=false", *(each for each in arguments if each not in flags))


def masks(run):
    """Every mask file's bytes, by its path in the run's folder."""
    folder = Path(getattr(run, "path", run))
    found = {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.glob("masks/**/*.png")}
    assert found
    return found


def accuracy(run, video, ids):
    found = np.stack(list(run.masks[video]))
    assert found.shape == ids.shape
    return (found == ids).mean()


def stored(cache="cache"):
    """When each file of the cache was written."""
    return {path: path.stat().st_mtime_ns for path in Path(cache).glob("coparse-videos/*/*.zip")}


class Counting(TinyBackbone):
    """Adds a dot to images.log, in the current folder, for each image that it sees."""

    def forward(self, images):
        with Path("images.log").open("a") as log:
            log.write("." * len(images))
        return super().forward(images)


class Exact(TinyBackbone):
    """Its weights have the same hash on any machine, where random numbers may differ in their last bit."""

    def __init__(self):
        super().__init__()
        for weights in self.parameters():
            weights.data = (16 * weights.data).round().int() / 16
