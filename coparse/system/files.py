"""Paths as users keep them: natural order, system litter, and digests of content."""

import hashlib
import re
from collections.abc import Iterable
from pathlib import Path, PurePath

IMAGE_SUFFIXES = frozenset(
    {".avif", ".bmp", ".jfif", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"}
    | {".heic", ".heif"}  # Pillow cannot read these, but a phone's pictures must not be passed over in silence
)
VIDEO_SUFFIXES = frozenset(  # these are videos even if they cannot be read. FFmpeg is asked about any other file
    {".3gp", ".asf", ".avi", ".dv", ".flv", ".gif", ".m2ts", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg"}
    | {".mts", ".mxf", ".ogv", ".ts", ".vob", ".webm", ".wmv", ".y4m"}
)
MASK_SUFFIXES = (".png", ".bmp", ".tif", ".tiff")
LITTER = (".", "__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information", "Thumbs.db", "desktop.ini")
BLOCK, BLOCKS = 1 << 18, 1024


def natural_key(name: str) -> tuple[list[str | int], str]:
    """Sort frame_2 before frame_10."""
    parts = re.split(r"(\d+)", name.casefold())
    return [int(part) if position % 2 else part for position, part in enumerate(parts)], name


def listing(folder: Path) -> list[Path]:
    """What a folder holds, in natural order, without hidden files and system litter."""
    kept = (path for path in folder.iterdir() if not path.name.startswith(LITTER))
    return sorted(kept, key=lambda path: (natural_key(path.stem), path.suffix))


def is_image(path: Path) -> bool:
    return path.suffix.lower() in IMAGE_SUFFIXES and not path.is_dir()


def is_video_file(source: Path) -> bool:
    """Whether a video's source is a video file, and no still or folder. One that has gone is judged by its name."""
    return source.suffix.lower() in VIDEO_SUFFIXES or (source.is_file() and not is_image(source))


def is_mask(path: PurePath) -> bool:
    return path.suffix.lower() in MASK_SUFFIXES


def images_in(folder: Path) -> list[Path]:
    return [path for path in listing(folder) if is_image(path)]


def digest_files(paths: Iterable[Path]) -> str:
    """Hash files whole. One over 256 MB is known by its length, its time of change and 1,024 spread blocks."""
    digest = hashlib.sha256()
    for path in paths:
        status = path.stat()
        step = max(BLOCK, status.st_size // BLOCKS)
        digest.update(repr((status.st_size, step > BLOCK and status.st_mtime_ns)).encode())
        with path.open("rb") as file:
            for offset in range(0, status.st_size, step):
                file.seek(offset)
                digest.update(file.read(BLOCK))
    return digest.hexdigest()
