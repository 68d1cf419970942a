"""Read a run's frames again from its videos, where it found them or where they have moved to."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np

from coparse.errors import CoparseError, VideoError
from coparse.exports.choosing import Chosen
from coparse.media.video import Video
from coparse.results.records import FrameRecord
from coparse.results.run import Run

Pictured = tuple[str, FrameRecord, np.ndarray | None]  # a video's name, one of its frames, and the frame's pixels


def with_pixels(run: Run, chosen: Chosen, moved_to: Path | None) -> Iterator[Pictured]:
    """Stream the chosen frames. Every source is checked against its fingerprint before the first is decoded."""
    try:
        sources = {name: _find(run.records[name].source, moved_to, len(run.videos) == 1) for name in chosen}
    except VideoError as error:
        raise CoparseError(
            f"{error}\nIf the videos have moved, videos= names their folder. images=false exports the masks alone."
        ) from error
    for name, frames in chosen.items():
        decoded = sources.pop(name).frames()
        for frame in frames:
            pixels = next((found.pixels for found in decoded if found.index == frame.index), None)
            if pixels is None:
                raise CoparseError(f'Video "{name}" no longer has frame {frame.name}. Run again.')
            yield name, frame, pixels


def _find(record: Mapping[str, Any], moved_to: Path | None, lone: bool) -> Video:
    """Try each tail of the recorded path under moved_to, the longest first. A lone video may be moved_to itself."""
    if moved_to is None or record["source"] is None:
        return Video.from_record(record)
    parts = PureWindowsPath(record["source"]).parts[1:]  # it splits at either slash, whatever system made the run
    places = [moved_to.joinpath(*parts[start:]) for start in range(len(parts))]
    present = [place for place in places if place.exists()]
    if lone and (moved_to.is_file() or not present):
        present.append(moved_to)
    for place in present:
        with suppress(VideoError):
            return Video.from_record({**record, "source": place})
    if present:
        raise VideoError(f'{present[0]}: is not the same as "{record["name"]}" was in the run. Give the original.')
    raise VideoError(f'{moved_to}: does not hold "{record["name"]}", which was {record["source"]}.')
