"""Tables that open safely in a spreadsheet."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from coparse.results.run import Run


def write_table(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Write a CSV file. Text that a spreadsheet would run as a formula gets an apostrophe before it."""
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        table = csv.writer(file)
        table.writerow(map(inert, header))
        table.writerows(map(inert, row) for row in rows)


def write_cover(run: Run, path: Path) -> None:
    """Write a row for each label that each frame could have taken."""
    write_table(path, ("video", "frame", "time", "label", "pixels", "share", "confidence"), _cover_rows(run))


def _cover_rows(run: Run) -> Iterator[tuple[object, ...]]:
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
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def uninert(text: str) -> str:
    """A cell's text without the apostrophe that inert put before it."""
    return text[1:] if text == inert(text[1:]) else text
