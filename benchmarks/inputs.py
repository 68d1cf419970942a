"""The inputs of benchmarks/features.py. Each writes its files into a folder, and gives the options that name them."""

import csv
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from PIL import Image

from benchmarks import clips
from benchmarks.clips import DATA, OUTDOORS
from benchmarks.films import SIZE, SOURCES, film, films
from coparse.media.images import Size
from coparse.media.video import Video
from coparse.networks.vocabulary import WORDS
from coparse.training.lmsun import find_examples

Options = dict[str, Any]

HIGHWAY = DATA / "motion" / "highway.mp4"
HINT_EVERY = 78  # frames, after which a clip of 40 that is played to and fro is at its start again


@dataclass(frozen=True)
class Film:
    count: int
    size: Size = SIZE
    source: Path | None = None
    tags: tuple[str, ...] = ("bird", "water", "plant", "wall")

    def __str__(self) -> str:
        tags = f", {len(self.tags)} tags" if self.tags != Film.tags else ""
        return f"{self.count:,} frames at {self.size[1]}x{self.size[0]}{tags}"

    def build(self, folder: Path) -> None:
        film(folder / "film.mp4", self.count, self.size, self.source)
        (folder / "hints").mkdir()
        (folder / "hints.csv").write_text("video,tags\nfilm,bird\n")
        for index in range(0, self.count, HINT_EVERY) if self.size == SIZE else ():
            shutil.copy(OUTDOORS / "objects" / SOURCES[0].stem / "000000.png", folder / "hints" / f"{index:06d}.png")

    def options(self, folder: Path) -> Options:
        return {"videos": folder / "film.mp4", "tags": list(self.tags)}

    def read(self, folder: Path) -> None:
        _decode(folder / "film.mp4")


@dataclass(frozen=True)
class Films:
    """Tiny, and described coarsely, so that what is timed is the cost of their number."""

    count: int

    def __str__(self) -> str:
        return f"{self.count} clips of 3 frames at 214x120, `describe.patches=108 text=false objects.find=false`"

    def build(self, folder: Path) -> None:
        tags, paths = clips.tags("tags.csv"), films(folder / "films", self.count, 3, (120, 214)).iterdir()
        rows = [(path.name, ", ".join(tags[path.stem.partition("-")[2]])) for path in paths]
        with (folder / "tags.csv").open("w", newline="") as file:
            csv.writer(file).writerows([("video", "tags"), *rows])

    def options(self, folder: Path) -> Options:
        return {
            "videos": folder / "films",
            "tags": folder / "tags.csv",
            "describe": {"patches": 108},
            "text": False,
            "objects": {"find": False},
        }

    def read(self, folder: Path) -> None:
        for path in (folder / "films").iterdir():
            _decode(path)


@dataclass(frozen=True)
class Photo:
    """A picture of the scribbles set with its strokes, both enlarged to count rows."""

    count: int

    def __str__(self) -> str:
        return f"a photo of {self.count * 4 // 3}x{self.count}"

    def build(self, folder: Path) -> None:
        for name, source in (("photo.jpg", "images/person1.jpg"), ("strokes.png", "strokes/person1.png")):
            Image.open(DATA / "scribbles" / source).resize((self.count * 4 // 3, self.count)).save(folder / name)

    def options(self, folder: Path) -> Options:
        return {"image": folder / "photo.jpg", "strokes": folder / "strokes.png"}

    def read(self, folder: Path) -> None:
        for path in self.options(folder).values():
            Image.open(path).load()


@dataclass(frozen=True)
class Scenes:
    """Some of LM+SUN, a tenth of it for validation."""

    count: int

    def __str__(self) -> str:
        return f"{self.count} images, `network.epochs=2 network.views=1`"

    def build(self, folder: Path) -> None:
        examples = find_examples(DATA / "lmsun")[0][: self.count]
        for part in ("Images", "LabelsSemantic"):
            (folder / part).mkdir()
        for number, (image, labels) in enumerate(examples):
            shutil.copy(image, folder / "Images" / f"{number}.jpg")
            shutil.copy(labels, folder / "LabelsSemantic" / f"{number}.mat")
        (folder / "TestSet1.txt").write_text("".join(f"{number}.jpg\n" for number in range(0, self.count, 10)))

    def options(self, folder: Path) -> Options:
        return {"data": folder, "network": {"epochs": 2, "views": 1}}

    def read(self, folder: Path) -> None:
        for path in (folder / "Images").iterdir():
            Image.open(path).load()


Input = Film | Films | Photo | Scenes

INPUTS: dict[str, Input] = {
    "small": Film(40),
    "long": Film(1000),
    "4k": Film(75, (2160, 3840)),
    "portrait": Film(100, (1280, 720)),
    "tags": Film(100, tags=tuple(WORDS[:100])),
    "few": Films(8),
    "many": Films(500),
    "road": Film(150, (240, 320), HIGHWAY),
    "long-road": Film(3000, (240, 320), HIGHWAY),
    "4k-road": Film(75, (2160, 3840), HIGHWAY),
    "photo": Photo(450),
    "large-photo": Photo(3000),
    "scenes": Scenes(20),
    "more-scenes": Scenes(100),
}


def _decode(path: Path) -> None:
    for _ in Video(path.stem, path).frames():
        pass
