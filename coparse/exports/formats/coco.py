"""COCO, with one run-length mask for each label in a frame. Unlabelled and ignored pixels are in no annotation."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any, TextIO

import numpy as np
from pycocotools import mask as run_lengths

from coparse.annotations.legend import Legend
from coparse.annotations.masks import VOID, ids_in
from coparse.exports.formats.item import Item

_OPENING = '{"info": {"description": "Model-labelled by coparse"}, "licenses": [], "annotations": ['


def image_path(item: Item) -> Path:
    return Path("images", item.subset or "default", f"{item.stem}.jpg")


def write(folder: Path, legend: Legend, items: Iterable[Item], background: bool) -> None:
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
            for annotation in _annotations(item.mask):
                count += 1
                comma = "," if files[subset].tell() > len(_OPENING) else ""
                files[subset].write(comma + json.dumps({"id": count, "image_id": number, **annotation}))
        categories = [{"id": label, "name": legend.names[label], "supercategory": ""} for label in legend.ids]
        for subset, file in files.items():
            file.write(f'], "categories": {json.dumps(categories)}, "images": {json.dumps(images[subset])}}}\n')


def _annotations(mask: np.ndarray) -> Iterator[dict[str, Any]]:
    columns = np.asfortranarray(mask)
    for label in sorted(set(ids_in(mask)) - {0, VOID}):
        runs = run_lengths.encode((columns == int(label)).view(np.uint8))
        yield {
            "category_id": int(label),
            "segmentation": {"size": runs["size"], "counts": runs["counts"].decode()},
            "area": int(run_lengths.area(runs)),
            "bbox": run_lengths.toBbox(runs).tolist(),
            "iscrowd": 0,  # training code skips crowds
        }
