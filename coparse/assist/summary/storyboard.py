"""Write a summary: its frames, a short video, the times, and a page that needs no network."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import TypeVar
from urllib.parse import quote

from jinja2 import Environment, PackageLoader, StrictUndefined

from coparse.assist.summary.subshots import Subshot
from coparse.media.encode import VideoWriter
from coparse.media.pictures import shrink, write_picture
from coparse.media.sampling import Sampling
from coparse.media.video import Video
from coparse.system.progress import track

T = TypeVar("T")

REACH = 1.5  # the most seconds of a subshot that are played on either side of its frame
FILM_SIDE = 960


@dataclass(frozen=True)
class _Only(Sampling):
    """Just these frames, so that the others are never converted."""

    wanted: frozenset[int] = frozenset()

    def select(self, timed: Iterable[tuple[float, T]]) -> Iterator[tuple[int, float, T]]:
        for index, (time, item) in enumerate(islice(timed, max(self.wanted) + 1)):
            if index in self.wanted:
                yield index, time, item


def write_summary(folder: Path, video: Video, subshots: Sequence[Subshot], chosen: Sequence[Subshot]) -> None:
    seeks = _write_pictures(folder, video, chosen)
    with (folder / "summary.csv").open("w", newline="", encoding="utf-8") as file:
        table = csv.writer(file)
        table.writerow(["frame", "time", "first_frame", "last_frame", "start", "end", "fixated_frames"])
        for each in chosen:
            time, start, end = (f"{seconds:.3f}" for seconds in (each.time, each.start, each.end))
            table.writerow([each.index, time, each.first, each.last, start, end, each.fixated])
    loader = PackageLoader("coparse.assist.summary", ".")
    pages = Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    page = pages.get_template("storyboard.html").render(
        name=video.name,
        subshots=subshots,
        cards=[
            (each, quote(f"frames/{video.name}/{each.name}.jpg", errors="surrogateescape"), seeks[each.first])
            for each in chosen
        ],
        most=max(each.fixated for each in subshots),
        clock=clock,
    )
    (folder / "storyboard.html").write_text(page, encoding="utf-8", errors="backslashreplace")


def clock(seconds: float) -> str:
    minutes, tenths = divmod(round(10 * seconds), 600)
    hours, minutes = divmod(minutes, 60)
    return f"{hours}:{minutes:02d}:{tenths / 10:04.1f}" if hours else f"{minutes}:{tenths / 10:04.1f}"


def _write_pictures(folder: Path, video: Video, chosen: Sequence[Subshot]) -> dict[int, list[float]]:
    """Give the times of each subshot's frames in summary.mp4, by its first frame."""
    times = video.times
    owners: dict[int, Subshot] = {}
    for each in chosen:
        owners |= {at: each for at in range(each.first, each.last + 1) if abs(times[at] - each.time) <= REACH}
    seeks: dict[int, list[float]] = {}
    now = 0.0
    with VideoWriter(folder / "summary.mp4") as film:
        frames = replace(video, sampling=_Only(wanted=frozenset(owners))).frames()
        for frame in track(frames, "Writing the summary", len(owners)):
            seeks.setdefault(owners[frame.index].first, []).append(now)
            if frame.index == owners[frame.index].index:
                write_picture(folder / "frames" / video.name / f"{frame.name}.jpg", frame.pixels, 95)
            film.write(shrink(frame.pixels, FILM_SIDE), now)
            now += min(times[min(frame.index + 1, len(times) - 1)] - frame.time, REACH)
    return seeks
