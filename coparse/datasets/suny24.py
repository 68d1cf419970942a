"""SUNY-24 (Chen and Corso, 2010): 8 videos with every pixel of 639 frames labelled, in LIBSVX's layout."""

from pathlib import Path

import numpy as np

from coparse.annotations.coding import Coding, Stored
from coparse.annotations.legend import Legend
from coparse.annotations.masks import VOID
from coparse.annotations.truth import Truth
from coparse.collection import Collection
from coparse.datasets.msrc import CLASSES
from coparse.errors import CoparseError
from coparse.media.sampling import Sampling
from coparse.media.video import Video

URL = (
    "https://raw.githubusercontent.com/wasidennis/ObjectFlow/"
    "cf5cd233375502eeb6eda224a8a74f205c30a8ea/External/libsvx.v3.0/svxbench"
)
SHA256 = "ad54f47c406654acc6ebfa44dc9c8bbf6a3f25c1167c6ccfea63cf222e188e92"
CLIPS = {  # each video's frames, and the stem of its truth
    "bus": (85, "bus_cif"),
    "container": (86, "container_cif"),
    "garden": (81, "garden_sif"),
    "ice": (80, "ice_4cif"),
    "paris": (81, "paris_cif"),
    "salesman": (81, "salesman_qcif"),
    "soccer": (69, "soccer_cif"),
    "stefan": (76, "stefan_sif"),
}


def clip_files(video: str) -> tuple[list[str], list[str]]:
    """The paths of a video's frames, which count from 1, and of their truth, which counts from 0."""
    count, stem = CLIPS[video]
    return (
        [f"dataset/Chen_png/{video}/{index + 1:05d}.png" for index in range(count)],
        [f"groundtruth/Chen_gt/{video}/{stem}{index:06d}_GT_index.png" for index in range(count)],
    )


def load_suny24(folder: Path, sampling: Sampling) -> Collection:
    """Download it if it is absent. A video's tags are the classes in its truth."""
    names = [name for video in CLIPS for part in clip_files(video) for name in part]
    if not (folder / "dataset").exists() and not (folder / "groundtruth").exists():
        from coparse.datasets.download import download

        download(URL, names, SHA256, folder)
    if missing := next((name for name in names if not (folder / name).is_file()), None):
        raise CoparseError(f"{folder / missing}: is missing. Restore it, or delete {folder} to download it again.")
    masks = {video: [Stored(folder.absolute() / name) for name in clip_files(video)[1]] for video in CLIPS}
    shown = {video: {name for file in files for name in _classes(file)} for video, files in masks.items()}
    legend = Legend.from_names(name for classes in shown.values() for name in classes)
    coding = Coding({0: VOID} | {index: legend.id_of(name) or VOID for index, name in enumerate(CLASSES, start=1)}, {})
    return Collection(
        tuple(Video(video, folder / "dataset" / "Chen_png" / video, sampling) for video in CLIPS),
        legend,
        {video: frozenset(legend.id_of(name) or 0 for name in classes) for video, classes in shown.items()},
        complete=True,
        truth=Truth(legend.names, {video: {i: (f, coding) for i, f in enumerate(masks[video])} for video in CLIPS}),
    )


def _classes(file: Stored) -> list[str]:
    ids = np.flatnonzero(file.image().histogram()).tolist()
    if ids[-1] > len(CLASSES):
        raise CoparseError(f"{file}: has an id above {len(CLASSES)}, so it is not SUNY-24's. Replace it.")
    return [name for index, name in enumerate(CLASSES, start=1) if index in ids]
