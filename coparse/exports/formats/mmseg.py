"""mmsegmentation: img_dir/ and ann_dir/ paired by stem, with grey ids from 0 and 255 for "ignore"."""

import json
from collections.abc import Iterable
from pathlib import Path

import cv2
import numpy as np

from coparse.annotations.masks import VOID
from coparse.exports.formats.item import Item, Rules
from coparse.media.pictures import write_picture


def image_path(item: Item) -> Path:
    return Path("img_dir", item.subset, f"{item.stem}.jpg")


def write(folder: Path, items: Iterable[Item], rules: Rules) -> None:
    """With background, unlabelled is class 0 and the ids are the run's. Without, it is ignored and they drop by one."""
    legend, first = rules.legend, 0 if rules.background else 1
    classes = list(legend.names[first:])
    ids = np.full(256, VOID, np.uint8)
    ids[first : len(legend.names)] = range(len(classes))
    (folder / "metainfo.json").write_text(json.dumps({"classes": classes, "palette": legend.colours[first:].tolist()}))
    for item in items:
        write_picture(folder / "ann_dir" / item.subset / f"{item.stem}.png", cv2.LUT(item.mask, ids))
