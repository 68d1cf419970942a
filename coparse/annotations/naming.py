"""From a name in the user's files to the video, or the frame, that it means."""

import re
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path, PurePath, PurePosixPath

from coparse.annotations.cvat import flat_name
from coparse.annotations.legend import tidy
from coparse.errors import CoparseError, did_you_mean
from coparse.system.files import IMAGE_SUFFIXES, VIDEO_SUFFIXES

FrameKey = str | int  # a frame's stem as the user wrote it ("" for a still's only frame), or its source index


def spelt(name: str) -> str:
    """A video's name as a UTF-8 table can hold it, and as VideoNames finds it. A file's name need not be UTF-8."""
    return tidy(name.encode(errors="surrogateescape").decode(errors="replace"))


def path_key(text: str) -> str:
    """What the spellings of one path have in common."""
    return PurePosixPath(spelt(text).casefold().replace("\\", "/")).as_posix()


def frame_number(stem: str) -> int | None:
    """The last number in a stem."""
    numbers = re.findall(r"[0-9]+", stem)
    return int(numbers[-1]) if numbers else None


def _is_media(path: PurePath) -> bool:
    return path.suffix.lower() in IMAGE_SUFFIXES | VIDEO_SUFFIXES


class VideoNames:
    """Finds videos by name, with or without the extension and the folders above. sources may hold None for a path."""

    def __init__(self, sources: Mapping[str, Path | None]) -> None:
        self.names = tuple(sources)
        self._exact: dict[str, str] = {}
        self._tails: dict[str, set[str]] = defaultdict(set)
        self._flat = {path_key(flat_name(name)): name for name in sources}
        self._shown: dict[str, str] = {}
        for name, source in sources.items():
            suffix = source.suffix if source and (_is_media(source) or source.is_file()) else ""
            self._shown[name] = name + suffix
            self._exact.setdefault(path_key(name + suffix), name)
            self._exact[path_key(name)] = name
            whole = source.as_posix() if source else name
            for parts in (path_key(spelling).split("/") for spelling in (whole, whole.removesuffix(suffix))):
                for start in range(len(parts)):
                    self._tails["/".join(parts[start:])].add(name)

    def find(self, text: str, where: object) -> str | None:
        key = re.sub(r"^/data/upload/\d+/[0-9a-f]{8}-", "", path_key(text))  # as Label Studio renames an upload
        if key in self._exact:
            return self._exact[key]
        if _is_media(path := PurePosixPath(key)) and (name := self._exact.get(key.removesuffix(path.suffix))):
            return name if self._shown[name] == name else None  # with its own extension unknown, any will do
        found = sorted(self._tails.get(key, ()))
        if len(found) > 1:
            raise CoparseError(f'{where}: "{text}" could be "{found[0]}" or "{found[1]}". Give its folder too.')
        if not found and re.match(r"/|~/|\.\./|[a-z]:/", key):  # a path from another folder or machine
            parts = key.split("/")
            tails = ("/".join(parts[start:]) for start in range(len(parts)))
            return next((self._exact[tail] for tail in tails if tail in self._exact), None)
        return found[0] if found else None

    def nearest(self, text: str) -> str:
        return did_you_mean(text.replace("\\", "/"), self._shown.values() if "." in text else self.names)

    def place(self, text: str, where: object) -> tuple[str, FrameKey] | None:
        """The video and the frame that a path without its extension stands for.

        It may be <video>/<frame>, a still's name, a stem from an export, <video>_12, or a lone video's <frame>.
        """
        folder, _, stem = text.replace("\\", "/").rpartition("/")
        exported = re.fullmatch(r"(.+)_frame_([0-9]{6,})", stem)
        if video := folder and self.find(folder, where):
            return video, stem
        if exported and path_key(exported[1]) in self._flat:
            return self._flat[path_key(exported[1])], int(exported[2])
        if video := self.find(text, where):
            return video, ""
        numbered = re.fullmatch(r"(.+?)[-_ .](?:frame[-_ ]?)?([0-9]+)", text, re.IGNORECASE)
        if numbered and (video := self.find(numbered[1], where)):
            return video, numbered[2]
        return (self.names[0], stem) if len(self.names) == 1 and not folder and not exported else None
