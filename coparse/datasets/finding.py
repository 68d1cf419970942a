"""Find the videos that a user points at, and name them."""

import os
import re
from collections.abc import Container, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from coparse.annotations.naming import path_key
from coparse.checks import is_run
from coparse.errors import CoparseError
from coparse.media.sampling import Sampling
from coparse.media.video import Video
from coparse.system.files import VIDEO_SUFFIXES, is_image, listing
from coparse.system.progress import console
from coparse.system.text import existing

Videos = str | Path | np.ndarray | Sequence[str | Path] | Mapping[str, str | Path | np.ndarray]
Found = Iterator[tuple[str, Path | np.ndarray]]

ANNOTATIONS = {".csv", ".json", ".tsv", ".xlsx", ".yaml", ".yml"}  # tags, legends and hints may lie among the videos
PROXIES = {".lrf", ".lrv"}  # the small copies that DJI and GoPro cameras keep of each video
EXPORTED = "Model-labelled by coparse"  # what an export says of itself
NAMED = 5  # files that a note names


def find_videos(videos: Videos, sampling: Sampling, stills: bool = False, skip: Container[Path] = ()) -> list[Video]:
    """Name each video by its path under the folder given, without its extension. Other files are named in a note.

    Images directly in that folder, or beside video files, are stills. Any other folder of images is one video,
    unless stills is set. The resolved folders in skip, and the folders of earlier runs, are passed over.
    """
    found: dict[str, Video] = {}
    others: list[Path] = []
    named = list(_named(videos, stills, skip, others))
    _note_passed_over(others)
    for name, source in _part_live_photos(named):
        if "\\" in name or "\0" in name or {"", ".", ".."} & set(name.split("/")) or name[1:3] == ":/":
            raise CoparseError(f'"{name}" cannot name a video, since it names the folder of its masks. Rename it.')
        if any(len(os.fsencode(part)) > 255 for part in name.split("/")):
            raise CoparseError(f'"{name}" is over 255 bytes, too long to name the folder of its masks. Shorten it.')
        video = Video(name, source, sampling)
        if (other := found.setdefault(path_key(name), video)) is not video:
            one, two = (each.source if isinstance(each.source, Path) else each.name for each in (other, video))
            raise CoparseError(f'{one} and {two} would both be named "{name}", and share their masks. Rename one.')
    if not found:
        where = videos if isinstance(videos, str | Path) else "videos="
        raise CoparseError(f"{where}: holds no videos or images. Give a video file, or a folder of them.")
    return list(found.values())


def note_sequence(folder: str | Path, videos: Sequence[Video]) -> None:
    """Say so if the pictures directly in the folder were read as stills, though they are numbered as frames are."""
    top = [video for video in videos if "/" not in video.name and video.path and not video.path.is_dir()]
    patterns = {re.sub(r"\d+", "0", video.name) for video in top}
    if len(top) > 1 and len(patterns) == 1 and all(video.still for video in top):
        console.print(
            f"{folder}: its {len(top)} numbered pictures are read as unrelated stills. If they are the frames of one "
            f"video, give 'videos=[{folder}]'. If not, stills=true hides this note."
        )


def _note_passed_over(paths: Sequence[Path]) -> None:
    if paths:
        more = f" and {len(paths) - NAMED} more" if paths[NAMED:] else ""
        console.print(
            f"Passed over {len(paths)} {'files' if paths[1:] else 'file'} (no video or picture that can be read, or a "
            f"copy of another video): {', '.join(map(str, paths[:NAMED]))}{more}."
        )


def _part_live_photos(named: Sequence[tuple[str, Path | np.ndarray]]) -> Found:
    """A video file that has the name of a still keeps its extension."""
    stills = {path_key(name) for name, source in named if isinstance(source, Path) and is_image(source)}
    for name, source in named:
        if isinstance(source, Path) and path_key(name) in stills and source.is_file() and not is_image(source):
            name += source.suffix
        yield name, source


def _named(videos: Videos, stills: bool, skip: Container[Path], others: list[Path]) -> Found:
    if isinstance(videos, np.ndarray):
        yield "video", videos
    elif isinstance(videos, Mapping):
        for name, source in videos.items():
            yield str(name), _path(source) if isinstance(source, str | Path) else np.asarray(source)
    elif isinstance(videos, str | Path) and (root := _path(videos)).is_dir():
        yield from _walk(root, root, stills, skip, others)
    else:
        paths = [_path(path) for path in ([videos] if isinstance(videos, str | Path) else videos)]
        root = Path(os.path.commonpath([path.parent for path in paths] or [Path()]))
        for path in paths:
            yield from _walk(path, root, stills, skip, others) if path.is_dir() else [(_name(path, root), path)]


def _walk(folder: Path, root: Path, stills: bool, skip: Container[Path], others: list[Path]) -> Found:
    """Files that are neither videos, pictures nor annotations are added to others."""
    try:
        paths = listing(folder)
    except OSError as error:
        raise CoparseError(f"{folder}: cannot be listed ({error.strerror}). Check its permissions.") from error
    folders = {path for path in paths if path.is_dir()}
    files = {path for path in paths if path.suffix.lower() in VIDEO_SUFFIXES} - folders
    images = set(filter(is_image, paths))
    stems, known = {path_key(path.stem) for path in files}, folders | files | images
    for path in (path for path in paths if path not in known and path.suffix.lower() not in ANNOTATIONS):
        if path_key(path.stem) not in stems and _holds_video(path):  # else it is a copy, as clip.h264 is of clip.mp4
            files.add(path)
        elif path.resolve() not in skip:
            others.append(path)
    if images and not (stills or files or folder == root):
        yield folder.relative_to(root).as_posix(), folder
    else:
        files |= images
    for path in paths:
        if path in files:
            yield _name(path, root), path
        elif path in folders and path.resolve() not in skip and not _loops(path) and not _is_output(path):
            yield from _walk(path, root, stills, skip, others)


def _holds_video(path: Path) -> bool:
    if path.suffix.lower() in PROXIES or not path.is_file() or not path.stat().st_size:
        return False
    from coparse.media.demux import is_video

    return is_video(path)


def _is_output(folder: Path) -> bool:
    """A run, whole or stopped, a sweep, or an export."""
    exports = "metainfo.json", "labelmap.txt", "annotations/instances_default.json", "annotations/instances_train.json"
    if (folder / "seqinfo.ini").exists() and (folder / "frames.csv").exists():
        return True
    with suppress(OSError), (folder / "data.yaml").open("rb") as file:  # other people's YOLO sets may be input
        if EXPORTED.encode() in file.readline(100):
            return True
    return is_run(folder) or any((folder / mark).exists() for mark in (".coparse-sweep.jsonl", *exports))


def _loops(folder: Path) -> bool:
    return folder.is_symlink() and any(folder.samefile(parent) for parent in folder.parents)


def _name(path: Path, root: Path) -> str:
    return path.relative_to(root).with_suffix("").as_posix()


def _path(path: object) -> Path:
    if not isinstance(path, str | Path):
        raise CoparseError("videos= takes a path, a list of paths, or a mapping from names to paths or arrays.")
    return Path(os.path.normpath(existing(path, "videos=").absolute()))
