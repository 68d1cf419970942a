"""LM+SUN and SIFT-Flow in their own layout, read one image at a time."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image
from scipy.io import loadmat

from coparse.annotations.masks import VOID
from coparse.errors import CoparseError
from coparse.networks.classes import class_of
from coparse.system.text import read_text

LABEL_FOLDERS = ("LabelsSemantic", "SemanticLabels")
LAYOUT = "Images/, LabelsSemantic/ (or SemanticLabels/) and TestSet1.txt"


class Example(NamedTuple):
    image: Path
    labels: Path


def find_examples(root: Path) -> tuple[list[Example], list[Example]]:
    """Return the training examples, and those that TestSet1.txt holds out for validation."""
    images, split = root / "Images", root / "TestSet1.txt"
    labels = next((root / name for name in LABEL_FOLDERS if (root / name).is_dir()), None)
    if labels is None or not images.is_dir() or not split.is_file():
        raise CoparseError(f"{root} must hold LM+SUN's {LAYOUT}. Put them there, or name their folder with data=.")
    examples = {
        path.relative_to(images).as_posix(): Example(path, labels / path.relative_to(images).with_suffix(".mat"))
        for path in sorted(images.rglob("*"))
        if path.suffix.lower() in (".jpg", ".jpeg", ".png") and not path.name.startswith(".")
    }
    if lacking := next((example for example in examples.values() if not example.labels.is_file()), None):
        raise CoparseError(f"{lacking.image} has no labels. Add {lacking.labels}, or remove the image.")
    held_out = {line.strip().replace("\\", "/") for line in read_text(split).splitlines()} - {""}
    if absent := held_out - examples.keys():
        raise CoparseError(f'{split} names "{min(absent)}", which is not under {images}. Correct or remove that line.')
    if not 0 < len(held_out) < len(examples):
        raise CoparseError(f"{split} must name some of the {len(examples)} images for validation, but not all.")
    return [examples[name] for name in examples if name not in held_out], [examples[name] for name in sorted(held_out)]


def read_labels(path: Path, classes: Sequence[str]) -> tuple[np.ndarray, set[str]]:
    """Return each pixel's class (VOID where unlabelled), and the names in view that the table of synonyms lacks.

    Those count as `object`: the kinds of scenery are few and listed, while objects are endless.
    """
    try:
        saved = loadmat(path, squeeze_me=True)
        ids, names = saved["S"].astype(np.intp), [str(name) for name in np.atleast_1d(saved["names"])]
        seen = {index: names[index - 1] for index in np.flatnonzero(np.bincount(ids.ravel())) if index}
    except Exception as error:  # damage surfaces as almost any error of scipy's reader or of zlib
        raise CoparseError(
            f"{path} is not a MATLAB file (version 7 or older) with ids `S` and a name for each in `names`. Replace it."
        ) from error
    table, unknown = np.full(len(names) + 1, VOID, np.uint8), set()
    for index, name in seen.items():
        if (known := class_of(name, classes)) is None:
            unknown.add(name)
        table[index] = classes.index("object") if known is None else known
    return table[ids], unknown


def read_example(example: Example, classes: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """Return the (H, W, 3) RGB image, at its labels' size, and the (H, W) classes."""
    labels, _ = read_labels(example.labels, classes)
    try:
        with Image.open(example.image) as image:
            return np.array(image.convert("RGB").resize((labels.shape[1], labels.shape[0]))), labels
    except OSError as error:
        raise CoparseError(f"{example.image} cannot be read ({error}). Replace or remove it.") from error
