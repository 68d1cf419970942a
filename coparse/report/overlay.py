"""The report's pictures of one video: a small film, and its least confident frames.

Each picture shows the frame beside a copy with its labels filled in. The report blends the two halves, so one file
serves every opacity and the halves cannot drift apart.
"""

import math
from contextlib import ExitStack
from pathlib import Path

import cv2
import numpy as np

from coparse.annotations.legend import Legend
from coparse.media.encode import VideoWriter
from coparse.media.images import resize_nearest
from coparse.media.pictures import shrink, write_picture
from coparse.media.video import Video
from coparse.paint.painted import Painted
from coparse.results.records import FrameRecord

SIDE = 480  # the longer side of each half, at most
FRAMES = 900  # a longer video is thinned to this many
DOUBTS = 4


class Overlay:
    """Gathers a video's frames in order, and writes files named after stem in folder."""

    def __init__(self, video: Video, legend: Legend, folder: Path, stem: str, stack: ExitStack) -> None:
        self.folder, self.stem, self._stack = folder, stem, stack
        self._palette = np.zeros((256, 1, 3), np.uint8)
        self._palette[: len(legend.colours), 0] = legend.colours
        self._stride = max(math.ceil(video.estimated_frames / FRAMES), 1)
        self._stretch = max(video.estimated_frames // (2 * DOUBTS), 1)
        self._doubts: dict[int, tuple[FrameRecord, Painted]] = {}  # the worst frame of each of the worst stretches
        self._first: tuple[np.ndarray, float] | None = None
        self._film: VideoWriter | None = None

    def shows(self, position: int) -> bool:
        """Whether the film has this frame. If the header promised too few, the stride doubles as the length does."""
        doublings = (position // self._stride // FRAMES).bit_length()
        return position % (self._stride << doublings) == 0

    def draw(self, painted: Painted) -> np.ndarray:
        """Return the two halves. Any thread may call this."""
        picture = shrink(painted.frame.pixels, SIDE)
        mask = resize_nearest(painted.mask, picture.shape[:2])
        filled = cv2.copyTo(cv2.applyColorMap(mask, self._palette), mask, picture.copy())
        pair = cv2.hconcat([picture, filled])
        return pair if len(pair) % 2 == 0 else np.concatenate([pair, pair[-1:]])  # as H.264 will have it

    def add(self, position: int, frame: FrameRecord, painted: Painted, pair: np.ndarray | None) -> None:
        """Take the next frame, with draw's picture of it if the film shows it."""
        stretch = position // self._stretch
        if stretch not in self._doubts or frame.confidence < self._doubts[stretch][0].confidence:
            self._doubts[stretch] = frame, painted
            self._doubts = dict(sorted(self._doubts.items(), key=lambda item: item[1][0].confidence)[:DOUBTS])
        if pair is None:
            return
        if self._first is None:  # a still needs no film
            self._first = pair, frame.time
            return
        if self._film is None:
            self._film = self._stack.enter_context(VideoWriter(self.folder / f"{self.stem}.mp4", quantiser=31))
            self._film.write(*self._first)
        self._film.write(pair, frame.time)

    def finish(self) -> tuple[str | None, dict[str, str]]:
        """Write the least confident frames. Return the film's file name, and theirs by frame name, worst first."""
        doubts = {}
        for rank, (frame, painted) in enumerate(self._doubts.values()):
            doubts[frame.name] = f"{self.stem}-{rank}.jpg"
            write_picture(self.folder / doubts[frame.name], self.draw(painted))
        return self._film.path.name if self._film else None, doubts
