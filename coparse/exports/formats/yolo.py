"""Ultralytics YOLO segmentation: a line with one polygon for each object, and for each label of scenery.

It has no way to say "ignore", so doubtful objects, and the pixels of things that have no id, are background.
"""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import yaml

from coparse.datasets.finding import EXPORTED
from coparse.exports.formats.item import Item, Rules
from coparse.exports.formats.outlines import polygon
from coparse.exports.formats.segments import Segment, segments

INSET = 0.25  # pixels. Some readers round a corner to its pixel, and others cut its fraction off


def image_path(item: Item) -> Path:
    return Path("images", item.subset or "train", f"{item.stem}.jpg")


def write(folder: Path, items: Iterable[Item], rules: Rules) -> None:
    classes, split = {label: at for at, label in enumerate(rules.legend.ids)}, False
    for item in items:
        path, split = folder / "labels" / (item.subset or "train") / f"{item.stem}.txt", bool(item.subset)
        path.parent.mkdir(parents=True, exist_ok=True)
        kept = (segment for segment in segments(item, rules) if not segment.crowd)
        path.write_text("".join(f"{classes[each.label]} {_coordinates(each, item.mask.shape)}\n" for each in kept))
    names = {at: rules.legend.names[label] for label, at in classes.items()}
    # Ultralytics insists on a val, and without a path it looks beside this file.
    data = {"train": "images/train", "val": "images/val" if split else "images/train", "names": names}
    text = yaml.safe_dump(data, allow_unicode=True, sort_keys=False)
    (folder / "data.yaml").write_text(f"# {EXPORTED}\n{text}", encoding="utf-8")


def _coordinates(segment: Segment, size: tuple[int, ...]) -> str:
    rows, columns = segment.window
    corners = (polygon(segment.area) + np.add((columns.start, rows.start), INSET)) / size[::-1]
    return " ".join(f"{value:.6f}" for value in corners.ravel().tolist())
