"""CVAT's "Segmentation mask 1.1". It has no value for "ignore": such pixels are background.

CVAT makes one shape of each id in SegmentationObject/. Without that folder it would make one of each class, and so of
the background, for which a task has no label. By default it then keeps only each shape's outer contours, so that a lawn
would cover the cow on it. Hence no shape has a hole.
"""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from coparse.annotations.cvat import LABELMAP, cvat_label
from coparse.errors import CoparseError
from coparse.exports.formats.item import Item, Rules
from coparse.exports.formats.pieces import number_pieces
from coparse.media.pictures import write_picture

# PASCAL VOC's colour for each id: its bits are dealt to red, green and blue in turn, from their highest bit down.
OBJECT_COLOURS = np.array(
    [
        [sum((at >> (3 * turn + channel) & 1) << (7 - turn) for turn in range(3)) for channel in range(3)]
        for at in range(256)
    ],
    np.uint8,
)


def image_path(item: Item) -> Path:
    return Path("JPEGImages", f"{item.stem}.jpg")


def write(folder: Path, items: Iterable[Item], rules: Rules) -> None:
    legend, ids = rules.legend, {"background": 0}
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
        objects = OBJECT_COLOURS.take(number_pieces(item.mask, item.instances), axis=0)
        write_picture(folder / "SegmentationObject" / f"{item.stem}.png", objects)
        subsets[item.subset or "default"].append(f"{item.stem}\n")
    (folder / "ImageSets/Segmentation").mkdir(parents=True)
    for subset, stems in subsets.items():
        (folder / "ImageSets/Segmentation" / f"{subset}.txt").write_text("".join(stems), encoding="utf-8")
