"""CVAT's "Segmentation mask 1.1". It has no value for "ignore": such pixels are background."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from coparse.annotations.cvat import LABELMAP, cvat_label
from coparse.annotations.legend import Legend
from coparse.errors import CoparseError
from coparse.exports.formats.item import Item
from coparse.media.pictures import write_picture


def image_path(item: Item) -> Path:
    return Path("JPEGImages", f"{item.stem}.jpg")


def write(folder: Path, legend: Legend, items: Iterable[Item], background: bool) -> None:
    ids = {"background": 0}
    for label in legend.ids:
        if (other := ids.setdefault(cvat_label(legend.names[label]), label)) != label:
            raise CoparseError(f'CVAT cannot tell "{legend.names[other]}" from "{legend.names[label]}". Rename one.')
    lines = (f"{name}:{','.join(map(str, legend.colours[label]))}::\n" for name, label in ids.items())
    (folder / LABELMAP).write_text("".join(lines), encoding="utf-8")

    palette = np.zeros((256, 3), np.uint8)
    palette[: len(legend.colours)] = legend.colours
    subsets = defaultdict(list)
    for item in items:
        write_picture(folder / "SegmentationClass" / f"{item.stem}.png", palette.take(item.mask, axis=0))
        subsets[item.subset or "default"].append(f"{item.stem}\n")
    (folder / "ImageSets/Segmentation").mkdir(parents=True)
    for subset, stems in subsets.items():
        (folder / "ImageSets/Segmentation" / f"{subset}.txt").write_text("".join(stems), encoding="utf-8")
