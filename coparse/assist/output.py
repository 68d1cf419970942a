"""The one video that `foreground` and `summarize` read, and the folder that they write."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from coparse.errors import CoparseError
from coparse.media.sampling import Sampling
from coparse.media.video import Video
from coparse.results.folder import RunFolder
from coparse.system.text import existing, read_json

FORMAT = 1

Source = str | Path | np.ndarray


def open_video(source: Source, sampling: Sampling) -> Video:
    """A video file, a folder of frames or an array, under the name that `coparse infer` would give it."""
    if isinstance(source, np.ndarray):
        video = Video("video", source, sampling)
    else:
        path = existing(source, "video=")
        video = Video(path.resolve().name if path.is_dir() else path.stem, path, sampling)
    if video.still:
        raise CoparseError(f"{video.path or 'video='}: is one picture. Give a video file, or a folder of frames.")
    return video


@contextmanager
def draft_of(out: str | Path, command: str, video: Video, settings: Mapping[str, Any]) -> Iterator[Path]:
    """Yield an empty folder, whose files replace the command's earlier result in out if the block ends well."""
    folder = RunFolder(Path(out), command)
    folder.check()
    written = dict(folder.manifest.read(folder.path))
    if (source := video.path and video.path.resolve()) and (
        source == folder.path or source in written or source.name in written.get(source.parent, ())
    ):
        raise CoparseError(f"out={out} holds the video itself, which the result would displace. Choose another out=.")
    if (path := folder.path / "run.json").exists() and read_json(path)["format"] > FORMAT:
        raise CoparseError(f"{path}: was written by a newer coparse. Upgrade, or choose another out=.")
    with folder.replacing() as draft:
        yield draft
        record = {"format": FORMAT, "command": command, "version": version("coparse"), "video": video.record()}
        (draft / "run.json").write_text(json.dumps(record | {"settings": settings}, indent=2, default=str))
