"""Turn a run into a training set, from what its folder holds."""

import shutil
from bisect import bisect_right
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

import numpy as np

from coparse.annotations.cvat import cvat_stem
from coparse.annotations.masks import VOID
from coparse.checks import check_choice, check_range, check_whole
from coparse.errors import CoparseError
from coparse.exports.choosing import choose_frames
from coparse.exports.destination import check_free, deliver, drafting
from coparse.exports.formats import coco, cvat, mmseg, mot, yolo
from coparse.exports.formats.item import Item, Rules
from coparse.exports.sources import Pictured, with_pixels
from coparse.exports.splitting import missing_labels, split_videos
from coparse.media.pictures import write_picture
from coparse.results.objects import regions
from coparse.results.records import FrameRecord
from coparse.results.run import Run
from coparse.results.scores import pixel_confidence
from coparse.system.files import is_video_file
from coparse.system.progress import console, track
from coparse.system.text import existing
from coparse.system.workers import parallel

FORMATS = {"cvat": cvat, "coco": coco, "mmseg": mmseg, "yolo": yolo, "mot": mot}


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
    videos: Path | str | None = None,
) -> int:
    """Write a new folder, a .zip file, or COCO's annotations alone as a .json file. Return the number of frames.

    unlabelled is "background" or "ignore". Pixels whose label is less probable than min_confidence are ignored, but
    coco, yolo and mot judge each object whole. Of every n-th frame of each video, least_confident keeps that many over
    the whole run. val is the share of the videos that go to a validation set. images adds the frames themselves, read
    from the run's sources, or from videos if those have moved there.
    """
    run, out = run if isinstance(run, Run) else Run.open(run), Path(out).expanduser().absolute()
    lone_json = out.suffix.lower() == ".json"
    check_choice("format", format, *FORMATS)
    check_choice("unlabelled", unlabelled, "background", "ignore")
    check_range("min_confidence", min_confidence, 0, 1)
    check_whole("every", every, 1)
    if least_confident is not None:
        check_whole("least_confident", least_confident, 1)
    if lone_json and (format != "coco" or val):
        raise CoparseError(f"out={out}: only format=coco with no val= fits a .json file. Give a folder or a .zip file.")
    _check_objects(run, format, least_confident)
    moved_to = None if videos is None else existing(videos, "videos=")
    check_free(out, folder=out.suffix.lower() not in (".zip", ".json"))
    chosen, subsets = choose_frames(run, every, least_confident), split_videos(run, val)
    total, writer = sum(map(len, chosen.values())), FORMATS[format]
    rules = Rules(run.legend, run.things, unlabelled == "background", min_confidence)
    # A CVAT task made from a video file calls its frames frame_000000, ...
    source = Path(run.records[run.videos[0]].source["source"] or "")
    bare = format == "cvat" and len(run.videos) == 1 and is_video_file(source)

    def prepare(job: Pictured) -> Item:
        video, frame, pixels = job
        stem = f"frame_{frame.index:06d}" if bare else cvat_stem(video, frame.index)
        number = bisect_right(chosen[video], frame.index, key=lambda each: each.index)
        mask = _sure_mask(run, video, frame, min_confidence)
        item = Item(subsets[video], stem, video, number, frame, mask, _instances(run, video, frame, mask))
        if pixels is not None:
            write_picture(folder / writer.image_path(item), pixels, quality=95)
        return item

    jobs: Iterable[Pictured] = ((video, frame, None) for video, frames in chosen.items() for frame in frames)
    if images and not lone_json:
        jobs = with_pixels(run, chosen, moved_to)
    with drafting(out) as folder:
        made = folder
        with closing(parallel(prepare, jobs)) as items:
            writer.write(folder, track(items, "Exporting", total), rules)
        if lone_json:
            made = next(folder.glob("annotations/*.json"))
        elif out.suffix.lower() == ".zip":
            made = Path(shutil.make_archive(str(folder), "zip", folder))
        deliver(made, out)
    if format == "coco" and not run.instances:
        console.print("This run sought no objects, so each label is one region marked iscrowd, which detectors skip.")
    if val:
        labels = run.things if format == "mot" else set(run.legend.ids)
        for side, names in missing_labels(run, chosen, subsets, labels).items():
            videos_in = sum(subsets[video] == side for video in chosen)
            lacks = f"It lacks {', '.join(names)}." if names else "It has every label that was found."
            console.print(f"{side}: {videos_in} of {len(chosen)} videos. {lacks}")
    elif format == "yolo":
        console.print("With no val=, data.yaml validates on the training frames. For scores that count, give val=0.2.")
    return total


def _check_objects(run: Run, format: str, least_confident: int | None) -> None:
    if format in ("yolo", "mot") and not run.instances:
        raise CoparseError(
            f"format={format} holds objects, and the run in {run.path} sought none. Run again with the default method "
            "and objects.find=true, or give format=mmseg."
        )
    if format == "mot" and least_confident:
        raise CoparseError("least_confident= picks scattered frames, but format=mot holds sequences. Thin with every=.")


def _sure_mask(run: Run, video: str, frame: FrameRecord, floor: float) -> np.ndarray:
    mask = run.read_mask(video, frame)
    if floor:
        planes = run.read_scores(video, frame).transpose(2, 0, 1)
        mask[pixel_confidence(mask, planes, run.records[video].labels) < np.ceil(255 * floor)] = VOID
    return mask


def _instances(run: Run, video: str, frame: FrameRecord, mask: np.ndarray) -> np.ndarray | None:
    """The frame's object ids, which must be those that its record describes."""
    if video not in run.instances:
        return None
    instances = run.read_instances(video, frame)
    sizes = {number: np.count_nonzero(area) for number, _, area in regions(instances)}
    if instances.shape != mask.shape or sizes != {each.id: each.pixels for each in frame.objects}:
        raise CoparseError(
            f"{run.path / 'instances' / video / frame.name}.png was changed after the run, and no longer fits its "
            "tracks. Run again, with your corrections as hints=."
        )
    return instances
