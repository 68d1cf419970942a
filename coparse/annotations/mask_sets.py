"""Sets of masks, for truth and for hints: a plain folder, a run's folder, or a CVAT export."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from coparse.annotations.coding import Coding, Stored
from coparse.annotations.colours import BLACK, WHITE, Colour
from coparse.annotations.cvat import LABELMAP, label_id, read_export
from coparse.annotations.legend import Legend, fold
from coparse.annotations.legend_file import read_legend
from coparse.annotations.masks import VOID
from coparse.annotations.naming import FrameKey, VideoNames
from coparse.annotations.tag_lists import unescaped
from coparse.annotations.tags import read_tags
from coparse.errors import CoparseError
from coparse.system.files import is_mask, listing


@dataclass(frozen=True)
class MaskSet:
    """files is keyed by the path under root without its extension.

    A run's masks come with their legend, and a CVAT export with its labelmap. Other masks use the legend in force.
    """

    root: Path
    files: Mapping[str, Stored]
    legend: Legend | None = None
    labelmap: Mapping[Colour, str] | None = None

    def place(self, name: str, videos: VideoNames) -> tuple[str, FrameKey] | None:
        """The video and the frame of one of the files."""
        where = self.files[name]
        if self.labelmap and name.startswith("frame_") and name[6:].isdecimal():  # CVAT's names for a video's frames
            lone = videos.names[0] if len(videos.names) == 1 else None
            video = lone or videos.find(self.root.name.removesuffix(".zip"), where)
            if video is None:
                raise CoparseError(
                    f"{self.root}: holds one video's frames, but does not say whose. Name it as the video."
                )
            return video, int(name[6:])
        return videos.place(name, where) or videos.place(f"{self.root.name}/{name}", where)

    def extend(self, legend: Legend) -> Legend:
        """The legend, with the labels that only this set knows."""
        if self.labelmap:
            return legend.extended(name for name in self.labelmap.values() if label_id(name, legend) is None)
        return legend.extended(self.legend.names[at] for at in self.legend.ids) if self.legend else legend

    def coding(self, legend: Legend, zero: int = 0) -> Coding:
        """How to read the files as ids of a legend that extend gave. What is not labelled is read as zero."""
        if not self.labelmap:
            return Coding.of(self.legend or legend, legend, zero)
        colours = {colour: label_id(name, legend) or zero for colour, name in self.labelmap.items()}
        values = dict(enumerate(colours.values()))
        return Coding({VOID: VOID} | values, {BLACK: zero, WHITE: VOID} | colours, f"Declare it in {LABELMAP}.")

    def is_blank(self, file: Stored) -> bool:
        """Whether a mask of a CVAT export is background throughout."""
        background = {colour for colour, name in (self.labelmap or {}).items() if fold(name) == "background"}
        return (colours := file.colours()) is not None and colours <= background | ({BLACK} - set(self.labelmap or ()))

    def is_binary(self) -> bool:
        """Whether the masks are black and white, going by 32 of them. Reading finds any other that is not."""
        if self.legend or self.labelmap:
            return False
        files, seen = list(self.files.values()), set()
        for file in files[:: math.ceil(len(files) / 32)]:
            colours = file.colours()
            if colours is None or not colours <= {BLACK, WHITE}:
                return False
            seen |= colours
        return WHITE in seen or any(WHITE in (file.colours() or ()) for file in files)

    def objects(self, videos: VideoNames, tags: Mapping[str, list[str]]) -> Callable[[str], str]:
        """What white stands for in a video: its row in the table that is named as the folder, or its only tag."""
        table = self.root.absolute().with_name(f"{self.root.absolute().name}.csv")
        rows = read_tags(table) if table.is_file() else []
        named = {**tags, **{video: list(row.tags) for row in rows if (video := videos.find(row.video, row.where))}}

        def white(video: str) -> str:
            if len(names := named.get(video, [])) != 1:
                raise CoparseError(
                    f'{self.root}: the masks are black and white, but "{video}" has {len(names)} tags, so white is not '
                    f"one label. Name each video's object in {table.name} (columns video,tags) beside that folder."
                )
            return unescaped(names[0])

        return white


def mask_sets(root: Path, wanted: Callable[[Path], bool] = lambda _: True) -> list[MaskSet]:
    """The sets at or under root: each export and each run, and one of all the loose masks that are wanted."""
    sets, loose = [], {}
    folder = root if root.is_dir() else root.parent
    for path in walk(root):
        if path.suffix.lower() == ".zip" or (path / LABELMAP).is_file():
            files, labelmap = read_export(path)
            sets.append(MaskSet(path, files, labelmap=labelmap))
        elif path.is_dir():
            masks = {_stem(file, path / "masks"): Stored(file) for file in walk(path / "masks") if is_mask(file)}
            sets.append(MaskSet(path / "masks", masks, read_legend(path / "labels.json")))
        elif is_mask(path) and wanted(path):
            loose[_stem(path, folder)] = Stored(path)
    # Loose masks go by a labels.json beside them, or by that of the run whose masks/ or masks/<video>/ they are.
    beside = (folder / "labels.json", *(up / "labels.json" for up in folder.absolute().parents[:2] if _is_mask_set(up)))
    legend = next((read_legend(path) for path in beside if loose and path.is_file()), None)
    return [each for each in (*sets, MaskSet(folder, loose, legend)) if each.files]


def walk(path: Path) -> Iterator[Path]:
    """The files at or under path. The folder of a run or of an export is yielded whole."""
    if not path.is_dir() or _is_mask_set(path) or (path / LABELMAP).is_file():
        yield path
    else:
        for child in listing(path):
            yield from walk(child)


def _is_mask_set(folder: Path) -> bool:
    return (folder / "labels.json").is_file() and (folder / "masks").is_dir()


def _stem(path: Path, root: Path) -> str:
    return path.relative_to(root).with_suffix("").as_posix()
