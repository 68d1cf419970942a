"""CVAT's "Segmentation mask 1.1": the names that an export gives, and reading one back."""

import hashlib
import re
import zipfile
from pathlib import Path, PurePosixPath

import numpy as np

from coparse.annotations.coding import Stored, open_zip
from coparse.annotations.colours import Colour
from coparse.annotations.legend import Legend, fold
from coparse.annotations.masks import VOID
from coparse.errors import CoparseError
from coparse.system.files import LITTER, is_mask
from coparse.system.text import reading

LABELMAP = "labelmap.txt"
NAME_BYTES = 255 - len("_frame_000000.png")  # what a file system leaves for a video's name
SLIVER = 2  # pixels


def cvat_stem(video: str, frame_index: int) -> str:
    """The stem of a frame's files in an export. It is flat, safe in a path, and unique to the video and the frame."""
    return f"{flat_name(video)}_frame_{frame_index:06d}"


def flat_name(video: str) -> str:
    """A video's name as one safe word. A name that had to change gets a digest, so that two never meet."""
    flat = re.sub(r"[^\w-]+", "_", video)
    digest = hashlib.sha256(video.encode(errors="surrogateescape")).hexdigest()
    name = flat if flat == video else f"{flat[-100:]}-{digest[:6]}"
    if len(name.encode()) <= NAME_BYTES:
        return name
    return f"{flat.encode()[-100:].decode(errors='ignore')}-{digest[:6]}"


def cvat_label(name: str) -> str:
    """A label's name in labelmap.txt, where ":" ends a field, "#" starts a comment and "background" is id 0."""
    safe = re.sub(r"^#|:", "_", name)
    return f"{safe}_" if safe.casefold() == "background" else safe


def read_export(root: Path) -> tuple[dict[str, Stored], dict[Colour, str]]:
    """The masks of a zip file or a folder by their stems, and the label that each colour stands for."""
    if root.is_dir():
        members = {path.relative_to(root).as_posix(): Stored(path) for path in sorted(root.rglob("*"))}
    else:
        try:
            members = {name: Stored(root, name) for name in open_zip(root).namelist()}
        except (OSError, zipfile.BadZipFile) as error:
            raise CoparseError(f"{root}: is not a whole zip file. Export or copy it again.") from error
    members = {name: file for name, file in members.items() if not any(p.startswith(LITTER) for p in name.split("/"))}
    # A folder that was zipped by hand has one more level.
    top = next((name.removesuffix(LABELMAP) for name in members if PurePosixPath(name).name == LABELMAP), None)
    inside = f"{top}SegmentationClass/"
    files = {
        name.removeprefix(inside).rpartition(".")[0]: file
        for name, file in members.items()
        if name.startswith(inside) and is_mask(PurePosixPath(name))
    }
    if not files:
        raise CoparseError(
            f'{root}: needs {LABELMAP} and SegmentationClass/. Export it as "Segmentation mask 1.1". '
            "If it holds LabelMe or COCO hints, unzip it."
        )
    return files, _labelmap(members[f"{top}{LABELMAP}"])


def _labelmap(file: Stored) -> dict[Colour, str]:
    with reading(file):
        lines = file.read().decode("utf-8-sig").splitlines()
    labelmap: dict[Colour, str] = {}
    for number, line in enumerate(map(str.strip, lines), start=1):
        if not line or line.startswith("#"):
            continue
        if not (fields := re.match(r"([^:]+): *(\d+) *, *(\d+) *, *(\d+) *(:|$)", line)):
            raise CoparseError(f"{file}, line {number}: is not of the form name:R,G,B::. Export it again.")
        name, colour = fields[1].strip(), (int(fields[2]), int(fields[3]), int(fields[4]))
        if (other := labelmap.setdefault(colour, name)) != name:
            raise CoparseError(f'{file}: "{other}" and "{name}" share a colour. Change one, and export again.')
    if not labelmap:
        raise CoparseError(f"{file}: lists no labels. Export it again.")
    return labelmap


def without_slivers(ids: np.ndarray) -> np.ndarray:
    """The mask with its background made void within SLIVER pixels of a label.

    CVAT turns masks into polygons through the centres of their outermost pixels, so each comes back a little smaller.
    """
    import cv2

    near = cv2.dilate(((ids > 0) & (ids != VOID)).view(np.uint8), np.ones((2 * SLIVER + 1,) * 2, np.uint8))
    return np.where((ids == 0) & (near > 0), np.uint8(VOID), ids)


def label_id(name: str, legend: Legend) -> int | None:
    """The id of a name in labelmap.txt, which cvat_label may have changed."""
    if fold(name) == "background":
        return 0
    exported = (at for at in legend.ids if fold(cvat_label(legend.names[at])) == fold(name))
    return legend.id_of(name) or next(exported, legend.id_of(name))
