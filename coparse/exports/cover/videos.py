"""The table of each video's cover, counts and time of capture."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from coparse.errors import VideoError
from coparse.exports.sources import find_source
from coparse.media.captured import capture_time
from coparse.results.run import Run
from coparse.results.tables import write_table
from coparse.system.progress import console
from coparse.system.workers import parallel

HEADER = "video", "group", "captured", "frames", "label", "masks", "objects", "most_at_once"


def write_videos(path: Path, run: Run, groups: Mapping[str, Sequence[str]], moved_to: Path | None) -> None:
    """Write a row for each video and label, so that a label that is absent counts as 0 in a mean."""
    group_of = {video: group for group, videos in groups.items() for video in videos}

    def rows() -> Iterator[tuple[object, ...]]:
        for (name, video), captured in zip(run.records.items(), _capture_times(run, moved_to), strict=True):
            shares = dict(zip(video.labels, video.shares, strict=True))
            for at in run.legend.ids:
                label = run.labels[at]
                count = run.counts[name].get(label, (0, 0)) if name in run.counts and at in run.things else ("", "")
                yield name, group_of.get(name), captured, video.frames, label, round(shares.get(at, 0), 8), *count

    write_table(path, HEADER, rows())


def _capture_times(run: Run, moved_to: Path | None) -> list[str | None]:
    faults = []

    def read(name: str) -> str | None:
        try:
            time = run.records[name].source["source"] and capture_time(find_source(run, name, moved_to))
        except VideoError as error:
            faults.append(error)
            return None
        return time.isoformat(sep=" ") if time else None

    times = list(parallel(read, run.videos))
    if faults:
        console.print(
            f"{faults[0]}\nSo {len(faults):,} of the videos have no capture time. If they have moved, videos= names "
            "their folder."
        )
    return times
