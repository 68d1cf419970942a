"""Render one video or still."""

from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np

from coparse.exports.render.areas import enlarged
from coparse.exports.render.effects import Effect
from coparse.exports.render.hiding import Hidden, hide, hide_all_but
from coparse.exports.render.selection import Bracket, Selection, bracketed
from coparse.media.encode import FINISHED, WITH_ALPHA, VideoWriter
from coparse.media.pictures import write_picture
from coparse.media.playback import read_playback
from coparse.media.video import Frame, Video
from coparse.system.workers import cores, parallel

T = TypeVar("T")

AHEAD = 6  # frames that are being drawn, which at 4K are large


class Check(NamedTuple):
    """Frames worth checking by eye: their first and last numbers in the source, and their seconds in the new file."""

    video: str
    first: int
    last: int
    start: float
    end: float
    reason: str


@dataclass(frozen=True)
class Film:
    """source has every frame that is rendered, labelled or not. With safe, more than the masks is hidden."""

    source: Video
    selection: Selection
    effect: Effect
    invert: bool
    safe: bool
    sound: bool

    @property
    def file_name(self) -> str:
        cutout, path = self.effect.name == "cutout", self.source.path
        if not self.source.still:
            return f"{self.source.name}.{(WITH_ALPHA if cutout else FINISHED).container}"
        photograph = path and path.suffix.lower() in (".jpg", ".jpeg", ".jfif")
        return f"{self.source.name}.{'jpg' if photograph and not cutout else 'png'}"

    def write(self, folder: Path, advance: Callable[[float], None]) -> list[Check]:
        path, checks = folder / self.file_name, _Checks(self.source.name)
        if self.source.still:
            for frame, picture, reason in self._drawn(lambda picture: picture):
                write_picture(path, picture, quality=95)
                checks.add(frame, reason)
                advance(1)
            return checks.found
        encoding = replace(WITH_ALPHA if self.effect.name == "cutout" else FINISHED, threads=cores())
        playback = read_playback(self.source.path, self.sound) if self.source.path and not self.source.images else None
        with (
            VideoWriter(path, encoding=encoding, playback=playback) as writer,
            closing(self._drawn(encoding.frame)) as drawn,
        ):
            for frame, converted, reason in drawn:
                writer.write(converted, frame.time)
                checks.add(frame, reason)
                advance(1)
        return checks.found

    def _drawn(self, convert: Callable[[np.ndarray], T]) -> Generator[tuple[Frame, T, str | None], None, None]:
        def exact(bracket: Bracket) -> tuple[Frame, T, None]:
            mask, area, *_ = self.selection.read(bracket.nearest)
            return (
                bracket.frame,
                convert(self.effect.apply(bracket.frame.pixels, ~area if self.invert else area, mask)),
                None,
            )

        def hidden(each: Hidden) -> tuple[Frame, T, str | None]:
            area = enlarged(each.area, self.source.size)
            return each.frame, convert(self.effect.apply(each.frame.pixels, area)), each.reason

        brackets = bracketed(self.source.frames(), self.selection.run.frames(self.source.name))
        if not self.safe:
            return parallel(exact, brackets, AHEAD)
        return parallel(hidden, (hide_all_but if self.invert else hide)(self.selection, brackets), AHEAD)


class _Checks:
    """Joins the frames that have one reason into stretches, which a single frame without it does not break."""

    def __init__(self, video: str) -> None:
        self.video, self.found = video, list[Check]()
        self._latest: dict[str, int] = {}
        self._origin: float | None = None

    def add(self, frame: Frame, reason: str | None) -> None:
        self._origin = frame.time if self._origin is None else self._origin
        if reason is None:
            return
        time, at = round(frame.time - self._origin, 3), self._latest.get(reason)
        if at is not None and frame.index - self.found[at].last <= 2:
            self.found[at] = self.found[at]._replace(last=frame.index, end=time)
        else:
            self._latest[reason] = len(self.found)
            self.found.append(Check(self.video, frame.index, frame.index, time, time, reason))
