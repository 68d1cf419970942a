"""The pictures that number a truth's objects: where they lie, and what they hold."""

from pathlib import Path

import numpy as np

from coparse.annotations.coding import Stored
from coparse.annotations.mask_sets import MaskSet, walk
from coparse.annotations.masks import VOID
from coparse.checks import is_run
from coparse.errors import CoparseError
from coparse.system.files import is_mask

FOLDER = "instances"
MOST = np.iinfo(np.uint16).max


def instance_files(masks: MaskSet, inside: bool) -> dict[str, Stored]:
    """The files of the instances/ beside a set's folder or, with inside, in it. They are named as the set's masks are.

    A run's instances go with its own masks, and with no other folder that lies in it.
    """
    root = masks.root.resolve()
    folders = [root / FOLDER] if inside else []
    if root.name != FOLDER and (root.name == "masks" or not is_run(root.parent)):
        folders.append(root.with_name(FOLDER))
    folder = next(filter(Path.is_dir, folders), None)
    if folder is None or masks.labelmap:
        return {}
    return {path.relative_to(folder).with_suffix("").as_posix(): Stored(path) for path in walk(folder) if is_mask(path)}


def read_true_instances(file: Stored) -> np.ndarray:
    """(height, width) uint16 object ids. In 8 bits, 255 marks a void rim, and is no object."""
    image = file.image()
    ids = np.asarray(image)
    if image.mode == "RGB" or ids.min() < 0 or ids.max() > MOST:
        raise CoparseError(
            f"{file}: does not hold object ids. Save it as a grey or palette PNG of 8 or 16 bits, or rename {FOLDER}/."
        )
    return (ids if image.mode == "I" else np.where(ids == VOID, 0, ids)).astype(np.uint16)
