"""Read hints= : drawings and label masks, each placed on a frame of a video."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PurePath, PurePosixPath

from coparse.annotations import conflicts
from coparse.annotations.coding import Coding, Stored
from coparse.annotations.cvat import without_slivers
from coparse.annotations.drawings import FILLED, Drawing, read_drawings
from coparse.annotations.hints import Hint
from coparse.annotations.legend import Legend, means_nothing
from coparse.annotations.mask_sets import MaskSet, mask_sets, walk
from coparse.annotations.masks import VOID, ids_in
from coparse.annotations.naming import FrameKey, VideoNames, frame_number
from coparse.errors import CoparseError, VideoError
from coparse.media.images import Size
from coparse.media.video import Video
from coparse.system.progress import console
from coparse.system.text import existing

Named = tuple[str, str, Hint]  # a video, a label's name, and a hint that has no id yet
STRETCH = 0.02  # how far a scaled copy's proportions may be off, beyond rounding: encoders pad to multiples of 16


def read_hints(
    path: str | Path, videos: Sequence[Video], legend: Legend, tags: Mapping[str, frozenset[int]], complete: bool
) -> tuple[Legend, dict[str, list[Hint]]]:
    """Return the legend with the labels that only hints name, and each video's hints.

    A video that cannot be read gets none: it fails on its own, later.
    """
    root, reader = existing(path, "hints="), _Reader(videos, legend, tags, complete)
    files = [file for file in walk(root) if file.suffix.lower() == ".json" and file.name != "labels.json"]
    # LabelMe keeps each picture beside its JSON, and a COCO export has images/ beside annotations/.
    drawn_on = {file.with_suffix("") for file in files}
    folders = {file.parent.with_name("images") for file in files if file.parent.name == "annotations"}

    def is_hint(image: Path) -> bool:
        if image.resolve() in reader.images or image.with_suffix("") in drawn_on or folders & set(image.parents):
            return False
        return not files or Stored(image).colours() is not None  # among drawings, a photograph is no mask

    sets = mask_sets(root, is_hint)
    if not files and not sets:
        raise CoparseError(f"{root}: holds no hints. Give LabelMe or COCO JSON, label PNGs, or a CVAT export.")
    named = [each for file in files for each in reader.drawings(file, root if root.is_dir() else root.parent)]
    named += [each for masks in sets for each in reader.masks(masks)]
    legend = legend.extended(name for _, name, _ in named if not means_nothing(name))
    hints = defaultdict(list)
    for video, name, hint in named:
        label = legend.id_of(name) or 0
        hints[video].append(replace(hint, label=label, box=hint.box and label > 0))  # nothing has no box round it
    return legend, dict(hints)


def _check_proportions(size: Size, video: Video, source: object) -> None:
    """Refuse a picture that is not a scaled copy of the frame: its hints would land in the wrong place."""
    (height, width), (own_height, own_width) = size, video.size
    if abs(height * own_width - width * own_height) > own_height + own_width + STRETCH * height * own_width:
        raise CoparseError(
            f'{source}: was drawn on a {width}x{height} picture, but "{video.name}" is {own_width}x{own_height}. '
            "Draw on the whole frame alone and upright, at any scale. `coparse export` writes the frames."
        )


class _Reader:
    def __init__(
        self, videos: Sequence[Video], legend: Legend, tags: Mapping[str, frozenset[int]], complete: bool
    ) -> None:
        self.videos, self.legend, self.complete = {video.name: video for video in videos}, legend, complete
        self.names = VideoNames({video.name: video.path for video in videos})
        self.tags = {video: [legend.names[at] for at in ids] for video, ids in tags.items()}
        self.stems: dict[str | int, dict[str, int]] = defaultdict(dict)  # the frames with a stem, by video
        self.images: dict[Path, tuple[str, int]] = {}
        for video in videos:
            with suppress(VideoError):
                for index, image in enumerate(video.images):
                    self.stems[image.stem][video.name] = index
                    if image.stem.isdecimal():
                        self.stems[int(image.stem)][video.name] = index
                    self.images[image.resolve()] = video.name, index

    def drawings(self, file: Path, root: Path) -> Iterator[Named]:
        for drawing in read_drawings(file):
            if drawing.shapes:
                with suppress(VideoError):
                    video, key = self._place(file, root, drawing)
                    frame = self._index(video, key, file)
                    _check_proportions(drawing.size or self.videos[video].size, self.videos[video], file)
                    yield from self._shapes(drawing, self.videos[video], frame)

    def masks(self, masks: MaskSet) -> Iterator[Named]:
        legend = masks.extend(self.legend)
        # A CVAT mask is whole: its background says "none of the labels". In a label PNG, 0 says nothing.
        coding = masks.coding(legend, 0 if masks.labelmap and not self.complete else VOID)
        white = masks.objects(self.names, self.tags) if masks.is_binary() else None
        blank = []
        for name, file in masks.files.items():
            video, key = masks.place(name, self.names) or self._by_stem(name, file)
            ids = (Coding.binary(1) if white else coding).read(file)
            if masks.labelmap:
                if masks.is_blank(file):  # as is each frame of a task that nobody has drawn on
                    blank.append(file)
                    continue
                ids = without_slivers(ids)
            labels = {1: white(video)} if white else dict(enumerate(legend.names))
            with suppress(VideoError):
                frame = self._index(video, key, file)
                _check_proportions(ids.shape, self.videos[video], file)
                for at in ids_in(ids):
                    if at in labels:
                        yield video, labels[at], Hint.from_array(frame, 0, ids == at, source=str(file))
        if blank and not self.complete:
            console.print(
                f"{blank[0]}: has no shape, so it says nothing ({len(blank)} such frames in all). "
                'To say that a frame shows none of the labels, cover it with a shape labelled "unlabelled".'
            )

    def _shapes(self, drawing: Drawing, video: Video, frame: int) -> Iterator[Named]:
        size = drawing.size or video.size
        shapes = [shape for shape in drawing.shapes if shape.label != "__ignore__"]
        local = Legend.from_names(shape.label for shape in shapes)
        outlines: list[Hint] = []
        others: list[Hint] = []
        for shape in shapes:
            if not (area := shape.draw(size)).any():
                raise CoparseError(f"{shape.source}: lies outside its {size[1]}x{size[0]} frame. Move or delete it.")
            label, box = local.id_of(shape.label) or 0, shape.kind == "rectangle"
            hint = Hint.from_array(frame, label, area, box, shape.source, shape.group)
            (outlines if shape.kind in FILLED else others).append(hint)
        for hint in (*conflicts.stack(outlines), *others):
            yield video.name, local.names[hint.label], hint

    def _place(self, file: Path, root: Path, drawing: Drawing) -> tuple[str, FrameKey]:
        """Go by the picture, if it is one of the videos' own; else by the file's name; else by the picture's name."""
        picture = PurePosixPath(drawing.image.replace("\\", "/"))
        if own := self.images.get((file.parent / picture).resolve()):
            return own
        inside = file.relative_to(root).with_suffix("")
        texts: list[PurePath] = [inside] if drawing.own_file else []
        texts += [picture.parent / picture.stem, inside.parent / picture.stem] if picture.stem else []
        texts += [root.resolve().name / text for text in texts]
        texts += [PurePosixPath(*picture.parts[start:-1], picture.stem) for start in range(1, len(picture.parts) - 1)]
        if not drawing.own_file and picture.stem:  # CVAT's COCO says only frame_000012, so its path names the video
            texts += [folder / picture.stem for folder in (inside, *inside.parents[:-1])]
        places = [place for text in texts if (place := self.names.place(text.as_posix(), file))]
        numbered = (place for place in places if frame_number(str(place[1])) is not None)
        return next(numbered, places[0]) if places else self._by_stem((texts or [inside])[0].as_posix(), file)

    def _by_stem(self, name: str, source: object) -> tuple[str, FrameKey]:
        folder, _, stem = name.rpartition("/")
        if len(owners := self.stems.get(stem, {})) == 1 and not (folder and stem.isdecimal()):
            return next(iter(owners.items()))
        advice = self.names.nearest(folder or stem)
        raise CoparseError(f'{source}: "{name}" is not a frame of any video. Name it <video>/<frame>.{advice}')

    def _index(self, name: str, key: FrameKey, source: object) -> int:
        video = self.videos[name]
        if isinstance(key, int):
            return key
        if not key and len(video.times) == 1:
            return 0
        number = frame_number(key)
        if number is not None and not video.images:
            return number
        for stem in (key, -1 if number is None else number):
            if name in self.stems.get(stem, {}):
                return self.stems[stem][name]
        fault = f'"{name}" has no frame "{key}"' if key else f'does not say which frame of "{name}" it is on'
        raise CoparseError(f"{source}: {fault}. Name it as the frame's mask, such as {name}/{video.frame_name(0)}.")
