"""Turn a run into a training set, from what its folder holds."""

import hashlib
import heapq
import os
import shutil
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from itertools import chain, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from coparse.atomic import PARTIAL
from coparse.errors import CoparseError, VideoError, did_you_mean
from coparse.media.cvat import cvat_stem
from coparse.media.files import VIDEO_SUFFIXES
from coparse.media.masks import VOID
from coparse.media.video import Video
from coparse.progress import track
from coparse.results.formats import coco, cvat, mmseg
from coparse.results.formats.item import Item
from coparse.results.pictures import write_picture
from coparse.results.records import FrameRecord
from coparse.results.run import Run
from coparse.results.scores import pixel_confidence
from coparse.workers import parallel

FORMATS = {"cvat": cvat, "coco": coco, "mmseg": mmseg}
Chosen = Mapping[str, Sequence[FrameRecord]]


def export(
    run: Run | Path | str,
    format: str,
    out: Path | str,
    *,
    unlabelled: str = "background",
    min_confidence: float = 0.0,
    every: int = 1,
    least_confident: int | None = None,
    val: float = 0.0,
    images: bool = True,
) -> int:
    """Write a new folder, a .zip file, or COCO's annotations alone as a .json file. Return the number of frames.

    unlabelled is "background" or "ignore". Pixels whose label is less probable than min_confidence are ignored. Of
    every n-th frame of each video, least_confident keeps that many over the whole run. val is the share of the videos
    that go to a validation set. images adds the frames themselves, read from the run's sources.
    """
    run, out = run if isinstance(run, Run) else Run.open(run), Path(out).expanduser().absolute()
    lone_json = out.suffix.lower() == ".json"
    for option, value, valid, wanted in (
        ("format", format, format in FORMATS, f"cvat, coco or mmseg.{did_you_mean(str(format), FORMATS)}"),
        ("unlabelled", unlabelled, unlabelled in ("background", "ignore"), "background or ignore."),
        ("min_confidence", min_confidence, _is_share(min_confidence), "a probability from 0 to 1, such as 0.7."),
        ("every", every, _is_count(every), "a whole number from 1."),
        ("least_confident", least_confident, least_confident is None or _is_count(least_confident), "a frame count."),
        ("val", val, _is_share(val) and val < 1, "a share of the videos, such as 0.2."),
        ("val", val, not val or len(run.videos) > 1, "0, since splits go by video and this run has one."),
        ("out", out, not lone_json or (format == "coco" and not val), "a folder or a .zip file."),
    ):
        if not valid:
            raise CoparseError(f"{option}={value} cannot be used. Give {wanted}")
    _check_free(out)
    chosen, subsets = _choose(run, every, least_confident), _split(run, val)
    total, writer = sum(map(len, chosen.values())), FORMATS[format]
    # A CVAT task made from a video file calls its frames frame_000000, ...
    source = Path(run.records[run.videos[0]].source["source"] or "")
    bare = format == "cvat" and len(run.videos) == 1 and source.suffix.lower() in VIDEO_SUFFIXES

    def prepare(job: tuple[str, FrameRecord, np.ndarray | None]) -> Item:
        video, frame, pixels = job
        stem = f"frame_{frame.index:06d}" if bare else cvat_stem(video, frame.index)
        item = Item(subsets[video], stem, video, frame, _sure_mask(run, video, frame, min_confidence))
        if pixels is not None:
            write_picture(folder / writer.image_path(item), pixels, quality=95)
        return item

    out.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=PARTIAL, dir=out.parent) as scratch:
        made = folder = Path(scratch, "export")
        folder.mkdir()
        with closing(parallel(prepare, _jobs(run, chosen, images and not lone_json))) as items:
            writer.write(folder, run.legend, track(items, "Exporting", total), unlabelled == "background")
        if lone_json:
            made = next(folder.glob("annotations/*.json"))
        elif out.suffix.lower() == ".zip":
            made = Path(shutil.make_archive(str(folder), "zip", folder))
        _check_free(out)
        made.replace(out)
    return total


def _check_free(out: Path) -> None:
    empty_folder = out.is_dir() and not out.is_symlink() and not any(out.iterdir())
    if os.path.lexists(out) and (out.suffix.lower() in (".zip", ".json") or not empty_folder):
        raise CoparseError(
            f"{out} is already there, and an export never overwrites. Remove it, or choose another out=."
        )


def _choose(run: Run, every: int, least_confident: int | None) -> Chosen:
    frames = ((video, frame) for video in run.videos for frame in islice(run.frames(video), 0, None, every))
    chosen: dict[str, list[FrameRecord]] = defaultdict(list)
    for video, frame in (
        heapq.nsmallest(least_confident, frames, key=lambda pair: pair[1].confidence) if least_confident else frames
    ):
        chosen[video].append(frame)
    return {video: sorted(chosen[video], key=lambda frame: frame.index) for video in run.videos if video in chosen}


def _split(run: Run, val: float) -> dict[str, str]:
    """Shuffle by a digest of the name, so that a video mostly keeps its side when others are added.

    The last training video of a label stays in training.
    """
    if not val:
        return dict.fromkeys(run.videos, "")
    shown = {
        name: {at for at, count in zip(v.labels, v.pixels, strict=True) if at and count}
        for name, v in run.records.items()
    }
    left, subsets = Counter(chain.from_iterable(shown.values())), dict.fromkeys(run.videos, "train")
    wanted = min(max(round(val * len(shown)), 1), len(shown) - 1)
    for video in sorted(shown, key=lambda video: hashlib.sha256(os.fsencode(video)).digest()):
        if wanted and all(left[label] > 1 for label in shown[video]):
            left.subtract(shown[video])
            subsets[video], wanted = "val", wanted - 1
    if "val" not in subsets.values():
        raise CoparseError(
            f"val={val}: each video has a label that no other has, which training would lack. Give val=0."
        )
    return subsets


def _jobs(run: Run, chosen: Chosen, images: bool) -> Iterator[tuple[str, FrameRecord, np.ndarray | None]]:
    try:
        sources = {video: Video.from_record(run.records[video].source) for video in chosen if images}
    except VideoError as error:
        raise CoparseError(f"{error}\nimages=false exports the masks alone.") from error
    for video, frames in chosen.items():
        decoded = sources.pop(video).frames() if images else iter(())
        for frame in frames:
            pixels = next((found.pixels for found in decoded if found.index == frame.index), None)
            if images and pixels is None:
                raise CoparseError(f'Video "{video}" no longer has frame {frame.name}. Run again.')
            yield video, frame, pixels


def _sure_mask(run: Run, video: str, frame: FrameRecord, floor: float) -> np.ndarray:
    mask = run.read_mask(video, frame)
    if floor:
        planes = run.read_scores(video, frame).transpose(2, 0, 1)
        mask[pixel_confidence(mask, planes, run.records[video].labels) < np.ceil(255 * floor)] = VOID
    return mask


def _is_share(value: object) -> bool:
    return isinstance(value, int | float) and 0 <= value <= 1


def _is_count(value: object) -> bool:
    return isinstance(value, int) and value >= 1
