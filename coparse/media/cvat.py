"""CVAT's "Segmentation mask 1.1": the names that the exporter gives, and that the readers look for."""

import hashlib
import re


def cvat_stem(video: str, frame_index: int) -> str:
    """The stem of a frame's files in an export. It is flat, safe in a path, and unique to the video and the frame."""
    return f"{flat_name(video)}_frame_{frame_index:06d}"


def flat_name(video: str) -> str:
    """A video's name as one safe word. A name that had to change gets a digest, so that two never meet."""
    flat = re.sub(r"[^\w-]+", "_", video)
    return (
        flat
        if flat == video
        else f"{flat[-100:]}-{hashlib.sha256(video.encode(errors='surrogateescape')).hexdigest()[:6]}"
    )


def cvat_label(name: str) -> str:
    """A label's name in labelmap.txt, where ":" ends a field, "#" starts a comment and "background" is id 0."""
    safe = re.sub(r"^#|:", "_", name)
    return f"{safe}_" if safe.casefold() == "background" else safe
