"""Match the tags that a user gives, in any form, to the videos that were found."""

import os
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path, PurePosixPath

from coparse.annotations.legend import UNLABELLED, Legend, fold
from coparse.annotations.naming import VideoNames, path_key
from coparse.annotations.tag_lists import EMPTY, UNKNOWN, unescaped
from coparse.annotations.tags import Entry, entry, read_tags
from coparse.errors import CoparseError
from coparse.media.video import Video
from coparse.system.progress import console
from coparse.system.text import existing

Tags = str | Path | Mapping[str, str | Iterable[str]] | Iterable[str] | None

PLACEHOLDERS = {"none", "nothing", "empty", "null", "n/a", "#n/a", "na", "nan", "unknown"}


def listed_entries(tags: Tags, video_column: str, tags_column: str) -> list[Entry] | None:
    """The rows of a table or a mapping, or None if the tags name no videos."""
    if isinstance(tags, Mapping):
        return [entry("tags=", video, value) for video, value in tags.items()]
    if isinstance(tags, Path) or (isinstance(tags, str) and tags != "folders" and _is_path(tags)):
        return read_tags(existing(tags, "tags="), video_column, tags_column)
    return None


def implied_entries(tags: Tags, videos: Sequence[Video]) -> list[Entry]:
    """Tags from each video's folders, or the same tags for all."""
    if tags != "folders":
        return [] if tags is None else [entry("tags=", video.name, tags) for video in videos]
    entries = []
    for video in videos:
        path = PurePosixPath(video.name)
        folders = path.parts[:-1] or (path.parts if video.path and video.path.is_dir() else ())
        if not folders:
            raise CoparseError(f'tags=folders, but "{video.name}" is in no folder under videos=. Move it into one.')
        entries.append(entry(str(video.path), video.name, [folder.replace("_", " ") for folder in folders]))
    return entries


def match(entries: Sequence[Entry], videos: Sequence[Video], picked: bool) -> dict[str, dict[str, str] | None]:
    """Each listed video's tags with where each was given, or None if they are marked as not known.

    With picked, the user chose these files out of a folder, and rows for its other files are passed over.
    """
    names = VideoNames({video.name: video.path for video in videos})
    folders = {video.path.parent for video in videos if video.path} if picked else set()
    beside = VideoNames({str(path): path for folder in folders for path in folder.iterdir()})
    tags: dict[str, dict[str, str]] = {}
    lost = []
    for row in entries:
        if (video := names.find(row.video, row.where)) is not None:
            tags.setdefault(video, {}).update(dict.fromkeys(row.tags, row.where))
        elif beside.find(row.video, row.where) is None:
            lost.append(row)
    if lost:
        _refuse_lost(lost, videos, names, folders)
    for video, given in tags.items():
        for tag, where in given.items():
            if tag in (EMPTY, UNKNOWN) and len(given) > 1:
                raise CoparseError(f'{where}: "{video}" has both "{tag}" and other tags. Keep one or the other.')
            if fold(tag) == UNLABELLED:
                raise CoparseError(f'{where}: "{tag}" is the name of id 0. For a video that shows no label, write "-".')
    return {
        video: None if UNKNOWN in given else {unescaped(tag): at for tag, at in given.items() if tag != EMPTY}
        for video, given in tags.items()
    }


def note_placeholders(given: Mapping[str, Mapping[str, str] | None], declared: Legend) -> None:
    """Say so where a video's only tag is a word such as "none", unless a legend or a model has that label."""
    lone = [(tag, where) for tags in given.values() if tags and len(tags) == 1 for tag, where in tags.items()]
    if doubtful := [(tag, where) for tag, where in lone if fold(tag) in PLACEHOLDERS and declared.id_of(tag) is None]:
        tag, where = doubtful[0]
        more = f" {len(doubtful) - 1} more videos have such a tag." if len(doubtful) > 1 else ""
        console.print(
            f'{where}: "{tag}" is taken as a label to look for. If the video shows no label, write "{EMPTY}". '
            f'If it is not known what it shows, write "{UNKNOWN}".{more}'
        )


def _is_path(text: str) -> bool:
    """tags=sky is a tag, but a mistyped file's name must never become one."""
    return any(mark in text for mark in "./\\") or os.path.exists(text)  # noqa: PTH110 (Path raises for a long text)


def _refuse_lost(lost: Sequence[Entry], videos: Sequence[Video], names: VideoNames, picked_from: set[Path]) -> None:
    """Raise for rows that name no video, unless each is the path of a file under a folder above the picked ones."""
    frame_folders = {video.path for video in videos if video.path and video.path.is_dir()}
    above = {root for folder in picked_from for root in (folder, *folder.parents)}
    names_in = cache(_names_in)

    def path_of(row: Entry) -> PurePosixPath:
        return PurePosixPath(row.video.replace("\\", "/"))

    def is_in(row: Entry, folders: Iterable[Path]) -> bool:
        return any(path_key(path_of(row).name) in names_in(folder) for folder in folders)

    lost = [row for row in lost if not is_in(row, {root / path_of(row).parent for root in above} - frame_folders)]
    if not lost:
        return
    row = lost[0]
    if is_in(row, frame_folders):
        advice = " It is one frame of a folder. If those pictures are unrelated, give stills=true."
    elif picked_from:
        advice = names.nearest(row.video) + " If it lies elsewhere, write its folder too, or give videos= all of them."
    else:
        advice = names.nearest(row.video) or " Correct or remove the row."
    more = f" {len(lost) - 1} more rows have no video either." if len(lost) > 1 else ""
    raise CoparseError(f'{row.where}: no video named "{row.video}".{advice}{more}')


def _names_in(folder: Path) -> set[str]:
    """What a folder holds, with and without the extensions."""
    try:
        return {path_key(name) for path in folder.iterdir() for name in (path.name, path.stem)}
    except OSError:
        return set()
