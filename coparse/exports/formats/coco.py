"""COCO, with a run-length mask for each object, crowd and label of scenery. Other pixels are in no annotation."""

import json
from collections import defaultdict
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import Any, TextIO

import numpy as np
from pycocotools import mask as run_lengths

from coparse.datasets.finding import EXPORTED
from coparse.exports.formats.item import Item, Rules
from coparse.exports.formats.segments import Segment, segments

_OPENING = f'{{"info": {{"description": "{EXPORTED}"}}, "licenses": [], "annotations": ['


def image_path(item: Item) -> Path:
    return Path("images", item.subset or "default", f"{item.stem}.jpg")


def write(folder: Path, items: Iterable[Item], rules: Rules) -> None:
    """The annotations, which are most of each file, are written as they come."""
    (folder / "annotations").mkdir()
    files: dict[str, TextIO] = {}
    images, count = defaultdict(list), 0
    with ExitStack() as stack:
        for number, item in enumerate(items, 1):
            subset, (height, width) = item.subset or "default", item.mask.shape
            if subset not in files:
                files[subset] = stack.enter_context((folder / "annotations" / f"instances_{subset}.json").open("w"))
                files[subset].write(_OPENING)
            source = {"video": item.video, "frame_index": item.frame.index, "time": item.frame.time}
            size = {"height": height, "width": width}
            images[subset].append({"id": number, "file_name": image_path(item).name, **size, **source})
            for segment in segments(item, rules):
                count, annotation = count + 1, _annotation(segment, item.mask.shape)
                comma = "," if files[subset].tell() > len(_OPENING) else ""
                files[subset].write(comma + json.dumps({"id": count, "image_id": number, **annotation}))
        categories = [
            {"id": label, "name": rules.legend.names[label], "supercategory": "", "isthing": int(label in rules.things)}
            for label in rules.legend.ids
        ]
        for subset, file in files.items():
            file.write(f'], "categories": {json.dumps(categories)}, "images": {json.dumps(images[subset])}}}\n')


def _annotation(segment: Segment, size: tuple[int, ...]) -> dict[str, Any]:
    columns = np.zeros(size, np.uint8, order="F")
    columns[segment.window] = segment.area
    runs = run_lengths.encode(columns)
    track = {"track_id": segment.track}  # tracking data sets have it at the top, and CVAT among the attributes
    return {
        "category_id": segment.label,
        "segmentation": {"size": runs["size"], "counts": runs["counts"].decode()},
        "area": int(run_lengths.area(runs)),
        "bbox": run_lengths.toBbox(runs).tolist(),
        "iscrowd": int(segment.crowd),
        **(track | {"attributes": track} if segment.track else {}),
    }
