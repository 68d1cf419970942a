"""Tables that open safely in a spreadsheet."""

import csv
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from coparse.annotations.naming import spelt
from coparse.annotations.tag_lists import EMPTY, UNKNOWN, joined
from coparse.results.records import Count
from coparse.results.run import Run
from coparse.results.tracks import Detection


def write_table(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Write a CSV file. Text that a spreadsheet would run as a formula gets an apostrophe before it."""
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        table = csv.writer(file)
        table.writerow(map(inert, header))
        table.writerows(map(inert, row) for row in rows)


def write_tables(run: Run) -> None:
    """Write a run's tables into its folder. One that sought no objects has no tracks and no counts."""
    cover = "video", "frame", "time", "label", "pixels", "share", "confidence"
    write_table(run.path / "cover.csv", cover, _cover_rows(run))
    write_tags(run.path / "tags.csv", {**run.tags, **dict.fromkeys(run.failed)})  # tags= needs a row for each
    if run.instances:
        counts = ((video, label, *count) for video, each in run.counts.items() for label, count in each.items())
        write_table(run.path / "counts.csv", ("video", "label", *Count._fields), counts)
        write_table(run.path / "tracks.csv", ("video", *Detection._fields), _track_rows(run))


def write_tags(path: Path, tags: Mapping[str, Sequence[str] | None]) -> None:
    """Write a table that tags= reads. None is for a video whose tags are not known."""
    names = (f"./{name}" if inert(name) != name else name for name in map(spelt, tags))
    cells = (UNKNOWN if each is None else joined(each) for each in tags.values())
    write_table(path, ("video", "tags"), zip(names, cells, strict=True))


def _track_rows(run: Run) -> Iterator[tuple[object, ...]]:
    for video, tracks in run.tracks.items():
        for row in tracks:
            yield video, *row._replace(time=round(row.time, 4), confidence=round(row.confidence, 4))


def _cover_rows(run: Run) -> Iterator[tuple[object, ...]]:
    """A row for each label that each frame could have taken."""
    for video in run.records.values():
        unscored = sorted(set(video.tags or ()) - set(video.labels))
        for frame in run.frames(video.name):
            place = video.name, frame.name, round(frame.time, 4)
            measured = zip(video.labels, frame.pixels, frame.shares, frame.confidences, strict=True)
            for label, pixels, share, confidence in measured:
                yield *place, run.labels[label], pixels, round(share, 8), confidence and round(confidence, 4)
            for label in unscored:
                yield *place, run.labels[label], 0, 0.0, None


def inert(cell: object) -> object:
    is_formula = isinstance(cell, str) and cell != EMPTY and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if is_formula else cell


def uninert(text: str) -> str:
    """A cell's text without the apostrophe that inert put before it."""
    return text[1:] if text == inert(text[1:]) else text
