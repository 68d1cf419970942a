"""Find the videos that a user points at, and name them."""

import os
from collections.abc import Container, Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from coparse.annotations.naming import path_key
from coparse.checks import is_run
from coparse.errors import CoparseError
from coparse.media.sampling import Sampling
from coparse.media.video import Video
from coparse.system.files import VIDEO_SUFFIXES, is_image, listing
from coparse.system.text import existing

Videos = str | Path | np.ndarray | Sequence[str | Path] | Mapping[str, str | Path | np.ndarray]
Found = Iterator[tuple[str, Path | np.ndarray]]


def find_videos(videos: Videos, sampling: Sampling, stills: bool = False, skip: Container[Path] = ()) -> list[Video]:
    """Name each video by its path under the folder given, without its extension. Nothing is decoded.

    Images directly in that folder, or beside video files, are stills. Any other folder of images is one video,
    unless stills is set. The resolved folders in skip, and the folders of earlier runs, are passed over.
    """
    found: dict[str, Video] = {}
    for name, source in _named(videos, stills, skip):
        if "\\" in name or "\0" in name or {"", ".", ".."} & set(name.split("/")) or name[1:3] == ":/":
            raise CoparseError(f'"{name}" cannot name a video, since it names the folder of its masks. Rename it.')
        video = Video(name, source, sampling)
        if (other := found.setdefault(path_key(name), video)) is not video:
            one, two = (each.source if isinstance(each.source, Path) else each.name for each in (other, video))
            raise CoparseError(f'{one} and {two} would both be named "{name}", and share their masks. Rename one.')
    if not found:
        where = videos if isinstance(videos, str | Path) else "videos="
        raise CoparseError(f"{where}: holds no videos or images. Give a video file, or a folder of them.")
    return list(found.values())


def _named(videos: Videos, stills: bool, skip: Container[Path]) -> Found:
    if isinstance(videos, np.ndarray):
        yield "video", videos
    elif isinstance(videos, Mapping):
        for name, source in videos.items():
            yield str(name), _path(source) if isinstance(source, str | Path) else np.asarray(source)
    elif isinstance(videos, str | Path) and (root := _path(videos)).is_dir():
        yield from _walk(root, root, stills, skip)
    else:
        paths = [_path(path) for path in ([videos] if isinstance(videos, str | Path) else videos)]
        root = Path(os.path.commonpath([path.parent for path in paths] or [Path()]))
        for path in paths:
            yield from _walk(path, root, stills, skip) if path.is_dir() else [(_name(path, root), path)]


def _walk(folder: Path, root: Path, stills: bool, skip: Container[Path]) -> Found:
    try:
        paths = listing(folder)
    except OSError as error:
        raise CoparseError(f"{folder}: cannot be listed ({error.strerror}). Check its permissions.") from error
    folders = {path for path in paths if path.is_dir()}
    files = {path for path in paths if path.suffix.lower() in VIDEO_SUFFIXES} - folders
    images = set(filter(is_image, paths))
    if images and not (stills or files or folder == root):
        yield folder.relative_to(root).as_posix(), folder
    else:
        files |= images
    for path in paths:
        if path in files:
            yield _name(path, root), path
        elif path in folders and path.resolve() not in skip and not _loops(path) and not _is_output(path):
            yield from _walk(path, root, stills, skip)


def _is_output(folder: Path) -> bool:
    """A run, whole or stopped, a sweep, or an export."""
    exports = "metainfo.json", "labelmap.txt", "annotations/instances_default.json", "annotations/instances_train.json"
    return is_run(folder) or any((folder / mark).exists() for mark in (".coparse-sweep.jsonl", *exports))


def _loops(folder: Path) -> bool:
    return folder.is_symlink() and any(folder.samefile(parent) for parent in folder.parents)


def _name(path: Path, root: Path) -> str:
    return path.relative_to(root).with_suffix("").as_posix()


def _path(path: object) -> Path:
    if not isinstance(path, str | Path):
        raise CoparseError("videos= takes a path, a list of paths, or a mapping from names to paths or arrays.")
    return Path(os.path.normpath(existing(path, "videos=").absolute()))
