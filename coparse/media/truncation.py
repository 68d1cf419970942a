"""Whether a video file stops short. FFmpeg ends such a file quietly, even with err_detect=explode."""

from pathlib import Path
from typing import BinaryIO

import av

SEGMENT = bytes.fromhex("18538067")  # Matroska's id for the element that holds all but the header


def lacks_frames(path: Path, container: str, stream: av.VideoStream) -> bool:
    """Whether it is plain before reading that frames are missing. container is FFmpeg's name for the format."""
    length = path.stat().st_size
    if container == "gif":
        with path.open("rb") as file:
            file.seek(max(0, length - 16))
            return b"\0;" not in file.read()  # an empty block, then the trailer
    return "mp4" in container and any(entry.pos + entry.size > length for entry in stream.index_entries)


def is_cut(path: Path, container: str) -> bool:
    """Whether the file is shorter than it declares. That alone loses no frame: cameras miscount, or drop the index."""
    with path.open("rb") as file:
        if "matroska" in container:
            return _matroska_length(file.read(1024)) > path.stat().st_size
        return container == "avi" and _riff_length(file) > path.stat().st_size


def _matroska_length(head: bytes) -> int:
    """0 for a live recording, which declares none."""
    start = head.find(SEGMENT) + len(SEGMENT)
    width = 9 - head[start].bit_length()  # the leading zeros give the number's width in bytes
    unknown = (1 << 7 * width) - 1
    size = int.from_bytes(head[start : start + width]) & unknown
    return 0 if size == unknown else start + width + size


def _riff_length(file: BinaryIO) -> int:
    """An AVI over a gigabyte is a chain of RIFF chunks."""
    end = 0
    while (head := file.read(8)).startswith(b"RIFF") and head[4:] != b"\xff" * 4:
        end = file.seek(end + 8 + int.from_bytes(head[4:], "little"))
    return end
