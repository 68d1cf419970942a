"""Groups of videos, such as sites, from a column of the tag table."""

from pathlib import Path

from coparse.annotations.legend import fold
from coparse.annotations.table import read_table
from coparse.errors import CoparseError
from coparse.exports.sources import video_names
from coparse.results.run import Run
from coparse.system.files import natural_key


def read_groups(run: Run, path: Path, column: str) -> dict[str, list[str]]:
    """Each group's videos. Every video of the run needs a group, and rows for other videos are passed over."""
    video_column, names = str(run.settings.get("video_column", "video")), video_names(run)
    spellings: dict[str, str] = {}
    group_of: dict[str, str] = {}
    for row in read_table(path, (video_column, column), "Give group= one of its headings, or tags= another table."):
        video = names.find(row.get(video_column), row.where)
        if video is not None and (text := row.get(column)):
            group = spellings.setdefault(fold(text), text)
            if group_of.setdefault(video, group) != group:
                raise CoparseError(
                    f'{row.where}: puts "{video}" in "{group}", but it is in "{group_of[video]}". Keep one.'
                )
    groups: dict[str, list[str]] = {group: [] for group in sorted(spellings.values(), key=natural_key)}
    for video in run.videos:
        if video not in group_of:
            raise CoparseError(f'{path}: gives no "{column}" for "{video}". Fill it in for every video.')
        groups[group_of[video]].append(video)
    return groups
