"""MSRC v2 (Criminisi et al.): 591 stills with 21 classes."""

from pathlib import Path

from coparse.annotations.coding import Coding, Stored
from coparse.annotations.colours import BLACK
from coparse.annotations.legend import Legend
from coparse.annotations.masks import VOID, ids_in
from coparse.annotations.naming import FrameKey
from coparse.annotations.truth import Truth
from coparse.collection import Collection
from coparse.errors import CoparseError, did_you_mean
from coparse.media.video import Video
from coparse.system.files import images_in
from coparse.system.text import read_text

# In MSRC's order, from id 1. SUNY-24 uses the same ids.
CLASSES = {
    "building": (128, 0, 0), "grass": (0, 128, 0), "tree": (128, 128, 0), "cow": (0, 0, 128),
    "horse": (128, 0, 128), "sheep": (0, 128, 128), "sky": (128, 128, 128), "mountain": (64, 0, 0),
    "aeroplane": (192, 0, 0), "water": (64, 128, 0), "face": (192, 128, 0), "car": (64, 0, 128),
    "bicycle": (192, 0, 128), "flower": (64, 128, 128), "sign": (192, 128, 128), "bird": (0, 64, 0),
    "book": (128, 64, 0), "chair": (0, 192, 0), "road": (128, 64, 128), "cat": (0, 192, 128),
    "dog": (128, 192, 128), "body": (64, 64, 0), "boat": (192, 64, 0),
}  # fmt: skip
TOO_RARE = ("horse", "mountain")
SPLITS = ("train", "val", "test", "all")


def load_msrc21(folder: Path, split: str) -> Collection:
    """Each image is a video of one frame, tagged with the classes in its truth."""
    if split not in SPLITS:
        raise CoparseError(f'msrc21 has no split "{split}". Give train, val, test or all.{did_you_mean(split, SPLITS)}')
    if not ((folder / "Images").is_dir() and (folder / "GroundTruth").is_dir()):
        raise CoparseError(f"{folder}: needs Images/ and GroundTruth/. Unpack Microsoft's MSRC v2 archive there.")
    images = {path.stem: path for path in images_in(folder / "Images")}
    masks = {path.stem.removesuffix("_GT"): path for path in images_in(folder / "GroundTruth")}
    legend = Legend.from_names(name for name in CLASSES if name not in TOO_RARE)
    colours = {colour: legend.id_of(name) or VOID for name, colour in CLASSES.items()}
    coding = Coding({}, colours | {BLACK: VOID}, "Replace it with the original.")
    videos, tags = [], {}
    files: dict[str, dict[FrameKey, tuple[Stored, Coding]]] = {}
    for name in images if split == "all" else _listed(folder, split):
        if name not in images or name not in masks:
            missing = f"Images/{name}.bmp" if name in masks else f"GroundTruth/{name}_GT.bmp"
            raise CoparseError(f"{folder / missing}: is missing. Unpack the archive again.")
        videos.append(Video(name, images[name]))
        files[name] = {0: (Stored(masks[name]), coding)}
        if shown := frozenset(ids_in(coding.read(Stored(masks[name])))) - {VOID}:
            tags[name] = shown  # one that shows only void stays untagged
    return Collection(tuple(videos), legend, tags, complete=True, truth=Truth(legend.names, files))


def _listed(folder: Path, split: str) -> list[str]:
    """The split of Shotton et al., under either of the names that its lists go by."""
    ours, theirs = f"msrc{split.title()}List.txt", {"val": "Validation.txt"}.get(split, f"{split.title()}.txt")
    for path in (folder / "splits" / ours, folder / "splits" / theirs, folder / theirs):
        if path.is_file():
            return [Path(line).stem for line in read_text(path).split()]
    raise CoparseError(f"{folder / 'splits' / ours}: is missing. List that split's images there, or give split=all.")
