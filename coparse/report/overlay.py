"""The report's files for one video: a film, its least confident frames, and a script with the regions of them all."""

import json
import math
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np

from coparse.annotations.legend import Legend
from coparse.media.encode import VideoWriter
from coparse.media.pictures import shrink, write_picture
from coparse.media.video import Video
from coparse.paint.painted import Painted
from coparse.report.regions import card, pack_regions
from coparse.results.records import FrameRecord, VideoRecord

SIDE = 960  # the film's longer side, at most
STILL_SIDE = 1920
FRAMES = 900  # a longer video is thinned to this many
DOUBTS = 4
DELIVER = "document.currentScript.data="  # a page that is opened from disk can load a script, but cannot fetch


class Overlay:
    """Gathers a video's frames in order, and writes files named after stem in folder."""

    def __init__(self, video: Video, legend: Legend, folder: Path, stem: str, stack: ExitStack) -> None:
        self.folder, self.stem, self._legend, self._stack = folder, stem, legend, stack
        self._stride = max(math.ceil(video.estimated_frames / FRAMES), 1)
        self._stretch = max(video.estimated_frames // (2 * DOUBTS), 1)
        self._doubts: dict[int, tuple[FrameRecord, Painted]] = {}  # the worst frame of each of the worst stretches
        self._first: tuple[np.ndarray, float] | None = None
        self._film: VideoWriter | None = None
        folder.mkdir(parents=True, exist_ok=True)
        self._script = stack.enter_context((folder / f"{stem}.js").open("w"))
        self._script.write(f"{DELIVER}[")

    def shows(self, position: int) -> bool:
        """Whether the film has this frame. If the header promised too few, the stride doubles as the length does."""
        doublings = (position // self._stride // FRAMES).bit_length()
        return position % (self._stride << doublings) == 0

    def draw(self, painted: Painted) -> tuple[np.ndarray, str]:
        """Return the film's picture, and its regions. Any thread may call this."""
        return shrink(painted.frame.pixels, SIDE), pack_regions(painted.mask, painted.instances, SIDE)

    def add(self, position: int, frame: FrameRecord, painted: Painted, drawn: tuple[np.ndarray, str] | None) -> None:
        """Take the next frame, with what draw made of it if the film shows it."""
        stretch = position // self._stretch
        if stretch not in self._doubts or frame.confidence < self._doubts[stretch][0].confidence:
            self._doubts[stretch] = frame, painted
            self._doubts = dict(sorted(self._doubts.items(), key=lambda item: item[1][0].confidence)[:DOUBTS])
        if drawn is None:
            return
        picture, regions = drawn
        if self._first is None:  # a still needs no film
            self._first = picture, frame.time
        else:
            if self._film is None:
                self._film = self._stack.enter_context(VideoWriter(self.folder / f"{self.stem}.mp4", quantiser=31))
                self._film.write(*self._first)
            self._film.write(picture, frame.time)
        self._note({"index": frame.index, "film": frame.time - self._first[1], "regions": regions})

    def finish(self) -> tuple[str | None, dict[str, str]]:
        """Write the least confident frames. Return the film's file name, and theirs by frame name, worst first."""
        doubts = {}
        for rank, (frame, painted) in enumerate(self._doubts.values()):
            path, pixels = self.folder / f"{self.stem}-{rank}.jpg", painted.frame.pixels
            self._note(write_still(path, frame.index, pixels, painted.mask, painted.instances))
            doubts[frame.name] = path.name
            if not rank:
                write_picture(self.folder / f"{self.stem}-card.jpg", card(pixels, painted.mask, self._legend))
        self._script.write("]")
        return self._film.path.name if self._film else None, doubts

    def _note(self, frame: dict[str, Any]) -> None:
        print(json.dumps(frame), end=",\n", file=self._script)


def stem_of(video: VideoRecord) -> str | None:
    """What a video's files in report/ are named after, if it has any."""
    return next((Path(picture).name.partition("-")[0] for picture in video.doubts.values()), None)


def files_of(video: VideoRecord) -> list[str]:
    """The names of all that a video's Overlay wrote."""
    stem = stem_of(video)
    return [f"{stem}.js", f"{stem}-card.jpg", *video.doubts.values(), *filter(None, [video.overlay])]


def write_still(
    path: Path, index: int, pixels: np.ndarray, mask: np.ndarray, instances: np.ndarray | None
) -> dict[str, Any]:
    """Write one frame as a picture, and return what the viewer needs to show it."""
    write_picture(path, shrink(pixels, STILL_SIDE))
    return {"index": index, "picture": path.name, "regions": pack_regions(mask, instances, STILL_SIDE)}
