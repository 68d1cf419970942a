"""Read a run's frames again from its videos, where it found them or where they have moved to."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path, PureWindowsPath

import numpy as np

from coparse.annotations.naming import VideoNames
from coparse.errors import CoparseError, VideoError
from coparse.exports.choosing import Chosen
from coparse.media.video import Video
from coparse.results.records import FrameRecord
from coparse.results.run import Run

Pictured = tuple[str, FrameRecord, np.ndarray | None]  # a video's name, one of its frames, and the frame's pixels


def with_pixels(run: Run, chosen: Chosen, moved_to: Path | None) -> Iterator[Pictured]:
    """Stream the chosen frames. Every source is checked against its fingerprint before the first is decoded."""
    sources = find_sources(run, chosen, moved_to, " images=false exports the masks alone.")
    for name, frames in chosen.items():
        decoded = sources.pop(name).frames()
        for frame in frames:
            pixels = next((found.pixels for found in decoded if found.index == frame.index), None)
            if pixels is None:
                raise CoparseError(f'Video "{name}" no longer has frame {frame.name}. Run again.')
            yield name, frame, pixels


def video_names(run: Run) -> VideoNames:
    """Finds a run's videos by the names that users give them."""
    sources = {name: record.source["source"] for name, record in run.records.items()}
    return VideoNames({name: source and Path(source) for name, source in sources.items()} | dict.fromkeys(run.failed))


def find_sources(run: Run, names: Iterable[str], moved_to: Path | None, advice: str = "") -> dict[str, Video]:
    try:
        return {name: find_source(run, name, moved_to) for name in names}
    except VideoError as error:
        raise CoparseError(f"{error}\nIf the videos have moved, videos= names their folder.{advice}") from error


def find_source(run: Run, name: str, moved_to: Path | None) -> Video:
    """Try each tail of the recorded path under moved_to, the longest first. A lone video may be moved_to itself."""
    record, lone = run.records[name].source, len(run.videos) == 1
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
