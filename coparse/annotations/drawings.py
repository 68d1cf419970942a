"""Shapes drawn in other tools: LabelMe's JSON, and COCO's boxes."""

import base64
import io
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from coparse.errors import CoparseError
from coparse.media.images import Size, check_size, open_image
from coparse.system.text import read_json

MAX_MEGABYTES = 512  # LabelMe embeds the picture, and one COCO file holds a whole collection
LEAST_POINTS = {"rectangle": 2, "circle": 2, "line": 2, "linestrip": 2, "mask": 2, "point": 1, "points": 1}
FILLED = ("polygon", "oriented_rectangle", "circle", "mask")


@dataclass(frozen=True)
class Shape:
    """kind is one of LabelMe's shape types, and points is (n, 2) in pixels, x first. group is its group_id."""

    source: str
    label: str
    kind: str
    points: np.ndarray
    mask: np.ndarray | None = None
    group: int | None = None

    def draw(self, size: Size) -> np.ndarray:
        """The pixels that it covers on a picture of that size, as a bool array."""
        image = Image.new("1", size[::-1])
        pen = ImageDraw.Draw(image)
        points = [(x, y) for x, y in np.floor(self.points).astype(int).tolist()]
        if self.kind == "rectangle":  # its corners lie between pixels
            low, high = np.rint(self.points.min(axis=0)), np.rint(self.points.max(axis=0))
            pen.rectangle([*low, *np.maximum(low, high - 1)], fill=1)
        elif self.kind == "circle":
            radius = math.dist(*self.points[:2])
            pen.ellipse([*(self.points[0] - radius), *(self.points[0] + radius)], fill=1)
        elif self.mask is not None:
            image.paste(1, min(points), Image.fromarray(self.mask))
        elif self.kind in FILLED:
            pen.polygon(points, fill=1)
        elif self.kind.startswith("line"):
            import cv2

            # Strokes that step only across and down cannot cross without sharing a pixel.
            return cv2.polylines(np.zeros(size, np.uint8), [np.array(points)], False, (1,), 1, cv2.LINE_4) > 0
        else:
            pen.point(points, fill=1)
        return np.asarray(image.convert("L")) > 0


@dataclass(frozen=True)
class Drawing:
    """The shapes on one picture, bottom first. image is the picture's path as the file gives it.

    LabelMe keeps one drawing in a file, and names the file after the picture: then own_file is set.
    """

    image: str
    size: Size | None
    shapes: list[Shape]
    own_file: bool = False


def read_drawings(path: Path) -> list[Drawing]:
    document = read_json(path, MAX_MEGABYTES)
    if not isinstance(document, dict) or not ("shapes" in document or "annotations" in document):
        raise CoparseError(
            f'{path}: has neither LabelMe\'s "shapes" nor COCO\'s "annotations". Move it out of the hints.'
        )
    try:
        return list(_labelme(path, document) if "shapes" in document else _coco(path, document))
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        fault = f"{error} is missing" if isinstance(error, KeyError) else error
        raise CoparseError(f"{path}: is not as LabelMe or COCO writes it ({fault}). Save it again.") from error


def _labelme(path: Path, document: dict[str, Any]) -> Iterator[Drawing]:
    shapes = []
    for number, shape in enumerate(document["shapes"], start=1):
        source, kind, mask = f"{path}, shape {number}", shape.get("shape_type") or "polygon", None
        if kind == "mask":
            with open_image(io.BytesIO(base64.b64decode(shape["mask"])), source, CoparseError) as image:
                mask = np.asarray(image.convert("L")) > 0
        shapes.append(
            _shape(source, shape["label"], kind, shape["points"], mask, _group(source, shape.get("group_id")))
        )
    size = _size(path, document.get("imageHeight"), document.get("imageWidth"))
    yield Drawing(document.get("imagePath") or "", size, shapes, own_file=True)


def _coco(path: Path, document: dict[str, Any]) -> Iterator[Drawing]:
    names = {str(category["id"]): category["name"] for category in document["categories"]}
    drawings = {
        str(image["id"]): Drawing(image["file_name"], _size(path, image.get("height"), image.get("width")), [])
        for image in document["images"]
    }
    for number, annotation in enumerate(document["annotations"], start=1):
        source = f"{path}, annotation {annotation.get('id', number)}"
        image, category = str(annotation["image_id"]), str(annotation["category_id"])
        if image not in drawings or category not in names:
            missing = f"image {image}" if category in names else f"category {category}"
            raise CoparseError(f"{source}: the file lists no {missing}. Add it, or remove the annotation.")
        x, y, width, height = map(float, annotation["bbox"])
        if min(width, height) <= 0 or max(x + width, y + height) <= 1:
            raise CoparseError(f"{source}: {annotation['bbox']} is not a box. Give [x, y, width, height] in pixels.")
        drawings[image].shapes.append(_shape(source, names[category], "rectangle", [[x, y], [x + width, y + height]]))
    yield from drawings.values()


def _shape(
    source: str, label: object, kind: str, points: Any, mask: np.ndarray | None = None, group: int | None = None
) -> Shape:
    array = np.array(points, float).reshape(-1, 2)
    if kind not in (*LEAST_POINTS, *FILLED):
        raise CoparseError(f'{source}: a "{kind}" is not read. Draw a rectangle, polygon, circle, line or point.')
    if label is None or not str(label).strip():
        raise CoparseError(f"{source}: has no label. Give it one, or delete it.")
    if len(array) < LEAST_POINTS.get(kind, 3) or not (np.abs(array) < 1e6).all():
        raise CoparseError(f"{source}: its points do not make a {kind}. Draw it again.")
    return Shape(source, str(label), kind, array, mask, group)


def _group(source: str, value: object) -> int | None:
    if value in (None, ""):
        return None
    if not (whole := re.fullmatch(r"(-?[0-9]+)(\.0)?", str(value))):
        raise CoparseError(f'{source}: its group_id "{value}" is not a whole number. Give it one, or none.')
    return int(whole[1])


def _size(path: Path, height: Any, width: Any) -> Size | None:
    if not (height and width):
        return None
    size = int(float(height)), int(float(width))
    check_size(size, path)
    return size
