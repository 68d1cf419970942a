"""True labels to score against."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from coparse.annotations.coding import Coding, Stored
from coparse.annotations.common import COMMON
from coparse.annotations.legend import Legend
from coparse.annotations.legend_file import read_legend
from coparse.annotations.mask_sets import MaskSet, mask_sets
from coparse.annotations.masks import VOID
from coparse.annotations.naming import FrameKey, VideoNames, frame_number
from coparse.annotations.true_instances import FOLDER, instance_files, read_true_instances
from coparse.errors import CoparseError, VideoError
from coparse.media.video import Video
from coparse.system.progress import console
from coparse.system.text import existing

DENSE = 0.75  # truth that covers this share of a video's frames was meant to cover them all


@dataclass(frozen=True)
class Truth:
    """names are the classes. names[0] is "unlabelled": where a mask has 0, none of its labels is right.

    objects has the class of each video whose masks show one object against the rest, which is 0. instance_files
    has the picture that numbers the objects of a mask, by the mask's file.
    """

    names: tuple[str, ...]
    files: Mapping[str, Mapping[FrameKey, tuple[Stored, Coding]]] = field(repr=False)
    objects: Mapping[str, int] = field(default_factory=dict)
    instance_files: Mapping[Stored, Stored] = field(default_factory=dict, repr=False)

    @property
    def videos(self) -> tuple[str, ...]:
        return tuple(self.files)

    def mask(self, video: str, frame_name: str, frame_index: int) -> np.ndarray | None:
        """uint8 indices into names, or VOID, at the truth's own size. None for a frame without truth."""
        key = self._key(video, frame_name, frame_index)
        if key is None:
            return None
        file, coding = self.files[video][key]
        return coding.read(file)

    def instances(self, video: str, frame_name: str, frame_index: int) -> np.ndarray | None:
        """uint16 object ids, 0 for no object. None for a frame whose objects are not numbered."""
        key = self._key(video, frame_name, frame_index)
        file = None if key is None else self.instance_files.get(self.files[video][key][0])
        return None if file is None else read_true_instances(file)

    def check(self, video: str, frames: Sequence[tuple[str, int]]) -> None:
        """Refuse truth that covers most of these (name, index) frames, but not all."""
        keys = [self._key(video, *frame) for frame in frames]
        found = [key for key in keys if key is not None]
        # Stems are typed or copied by hand. Indices come from an export, which may hold any choice of frames.
        if any(isinstance(key, str) for key in found) and DENSE * len(frames) <= len(found) < len(frames):
            beside = self.files[video][found[0]][0].path
            raise CoparseError(
                f"{beside.with_stem(frames[keys.index(None)][0])}: is missing, though {len(found)} of the video's "
                f"{len(frames)} frames have truth. Add it (all 255 is not scored), or leave it out with end=."
            )

    def check_source(self, video: Video) -> None:
        """Refuse a mask that fits none of the source's frames, and a gap among the frames that are kept."""
        frames = [(video.frame_name(index), index) for index in range(len(video.times))]
        found = {self._key(video.name, *frame) for frame in frames} - ({""} if len(frames) > 1 else set())
        for key, (file, _) in self.files[video.name].items():
            if key not in found:
                raise CoparseError(
                    f'{file}: "{video.name}" has no such frame. Its frames are {frames[0][0]} to {frames[-1][0]}: '
                    "name each mask as its frame."
                )
        kept = video.indices()
        bare = [index for index in kept if self._key(video.name, *frames[index]) is None]
        lost = set(video.lost(bare) if len(bare) <= (1 - DENSE) * len(kept) else ())  # a damaged frame needs no mask
        self.check(video.name, [frames[index] for index in kept if index not in lost])

    def _key(self, video: str, name: str, index: int) -> FrameKey | None:
        files = self.files.get(video, {})
        keys: list[FrameKey] = [name, index] if index else [name, index, ""]
        numbered = self._numbered[video].get(int(name)) if files and name.isdecimal() else None
        return next((key for key in keys if key in files), numbered)

    @cached_property
    def _numbered(self) -> dict[str, dict[int | None, str]]:
        """Frame 000012 also goes by 12.png, or by frame_12.png."""
        return {
            video: {frame_number(key): key for key in files if isinstance(key, str)}
            for video, files in self.files.items()
        }


def open_truth(
    path: str | Path,
    legend: Legend,
    videos: Iterable[Video | str],
    tags: Mapping[str, frozenset[int]] | None = None,
    complete: bool = False,
) -> Truth:
    """Index a folder of masks, a run's folder or a CVAT export. names starts with the legend's names.

    tags gives the meaning of black and white masks. With complete, every pixel has some label, so 0 in a mask of ids
    can only mean "not drawn", and is void. Videos, but not bare names, are checked for missing and stray masks.
    """
    root, videos = existing(path, "truth="), list(videos)
    sources = {video: None for video in videos if isinstance(video, str)}
    names = VideoNames(sources | {video.name: video.path for video in videos if isinstance(video, Video)})
    tagged = {video: [legend.names[at] for at in ids] for video, ids in (tags or {}).items()}
    files: dict[str, dict[FrameKey, tuple[Stored, Coding]]] = {}
    numbered: dict[Stored, Stored] = {}
    objects, strays, common = {}, [], legend == COMMON
    inside = not any(name.partition("/")[0] == FOLDER for name in names.names)  # else that folder holds a video's masks
    for masks in mask_sets(root, lambda path: not (inside and path.is_relative_to(root / FOLDER))):
        white = masks.objects(names, tagged) if masks.is_binary() else None
        if common and not (white or masks.legend or masks.labelmap):
            masks = _with_own_legend(masks)
        legend = masks.extend(legend)
        coding = masks.coding(legend, VOID if complete else 0)
        instances = instance_files(masks, inside)
        numbered |= {file: instances[name] for name, file in masks.files.items() if name in instances}
        for name, file in masks.files.items():
            if (place := masks.place(name, names)) is None:
                strays.append((file, name))
                continue
            video, key = place
            if white and video not in objects:
                legend = legend.extended([white(video)])
                objects[video] = legend.id_of(white(video)) or 0
            if key in files.setdefault(video, {}):
                raise CoparseError(f"{file} and {files[video][key][0]} are truth for the same frame. Keep one.")
            files[video][key] = file, Coding.binary(objects[video]) if white else coding
    advice = names.nearest(strays[0][1].rpartition("/")[0] or strays[0][1]) if strays else ""
    if not files:
        raise CoparseError(f"{root}: has no mask for these videos. Lay them out as <video>/<frame>.png.{advice}")
    if strays:
        console.print(f"{len(strays)} truth masks, such as {strays[0][0]}, fit no video and are not scored.{advice}")
    truth = Truth(legend.names, files, objects, numbered)
    for file, coding in (next(iter(frames.values())) for frames in files.values()):
        coding.read(file)  # a wrong legend shows now, and not after the run
    for each in videos:
        if isinstance(each, Video) and each.name in files:
            with suppress(VideoError):  # such a video fails on its own, later
                truth.check_source(each)
    return truth


def _with_own_legend(masks: MaskSet) -> MaskSet:
    """Nobody drew their masks in the ids that common words happen to have."""
    for folder in (masks.root, masks.root.resolve().parent):
        if (folder / "labels.csv").is_file():
            return replace(masks, legend=read_legend(folder / "labels.csv"))
    raise CoparseError(
        f"{masks.root}: nothing says what its ids mean, since the run has no tags or labels= of its own. "
        "Put a legend in that folder or beside it, as labels.csv."
    )
