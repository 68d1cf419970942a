"""The data sets that the default method is fitted and scored on, each as a Collection with its truth."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.clips import DATA
from coparse.annotations.legend import Label, Legend
from coparse.collection import Collection
from coparse.datasets.known import load_dataset
from coparse.datasets.own import gather

TAGGED = 254  # in truth that marks all of a clip's tagged things together: one of its tags
PICTURES = {"voc": False, "clothing": False, "leaves": False, "crops": True, "underwater": True}  # whether complete
CLIPS = {"action": "tags.csv", "crowds": "tags.csv", "outdoors": "objects.csv"}


@dataclass(frozen=True)
class Marked:
    """DAVIS's black and white masks, in a folder for each clip."""

    folder: Path

    def mask(self, video: str, frame_name: str, frame_index: int) -> np.ndarray:
        return TAGGED * (np.array(Image.open(self.folder / video / f"{frame_name}.png").convert("L")) > 127).view(
            np.uint8
        )


def load(name: str) -> Collection:
    """A name such as msrc21/8 takes every eighth video."""
    name, _, step = name.partition("/")
    root = DATA / name
    if name in PICTURES:
        table, truth = root / "labels.csv", root / "truth"
        collection = gather(
            root / "images", root / "tags.csv", labels=table, truth=truth, stills=True, complete=PICTURES[name]
        )
    elif name in CLIPS:
        collection = gather(root / "videos", root / CLIPS[name])
    else:
        collection = load_dataset(name)
    return replace(collection, videos=collection.videos[:: int(step or 1)])


def truth_of(name: str, collection: Collection):
    return collection.truth or Marked(DATA / name.partition("/")[0] / "objects")


def coded(collection: Collection, stem: str = "zq") -> Collection:
    """The same collection, with its labels and the truth's classes named zq01, zq02 and so on."""
    codes: Mapping[str, str] = {collection.legend.names[at]: f"{stem}{at:02d}" for at in collection.legend.ids}
    truth = collection.truth and replace(
        collection.truth, names=tuple(codes.get(name, name) for name in collection.truth.names)
    )
    legend = Legend({at: Label(codes[collection.legend.names[at]]) for at in collection.legend.ids})
    return replace(collection, legend=legend, truth=truth)
