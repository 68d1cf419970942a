"""`coparse.foreground`: write the masks, their pictures, and hints for the main job."""

import json
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from coparse.assist.foreground.masks import interior, moving
from coparse.assist.output import Source, check_count, draft_of, open_video
from coparse.describe.sizes import with_area
from coparse.errors import CoparseError
from coparse.media.encode import VideoWriter
from coparse.media.images import resize, resize_nearest
from coparse.media.legend import Legend, means_nothing, tidy
from coparse.media.masks import read_mask, write_mask
from coparse.media.video import Sampling
from coparse.progress import console, track
from coparse.results.pictures import write_picture
from coparse.settings import check_range

TINT = (255, 40, 130)


@dataclass(frozen=True)
class Foreground:
    """shares maps each frame's name to the share of it that moves. hints is a folder for `hints=`, if one was made."""

    path: Path
    shares: dict[str, float]
    hints: Path | None

    def __repr__(self) -> str:
        return f"Foreground({len(self.shares)} masks in {self.path})"

    def mask(self, frame: str) -> np.ndarray:
        """(height, width) uint8, 255 where something moves."""
        return read_mask(self.path / f"{frame}.png")


def foreground(
    video: Source,
    out: str | Path,
    *,
    label: str | None = None,
    hint_every: int = 10,
    rank: int = 5,
    lam: float = 0.33,
    step: float = 0.002,
    pixels: int = 76_800,
    stride: int = 1,
    fps: float | None = None,
    start: float | None = None,
    end: float | None = None,
) -> Foreground:
    """Find what moves before a fixed camera, and write out/<frame>.png, 255 where something does.

    video is a file, a folder of frames, or (frames, height, width, 3) uint8 RGB. With a label, out/hints gives the
    moving things that name. conf/foreground.yaml explains the other arguments.
    """
    for name, count, high in (("hint_every", hint_every, 10**9), ("rank", rank, 20), ("pixels", pixels, 1920 * 1080)):
        check_count(name, count, high)
    check_range("lam", lam, 0.001, 1000)
    check_range("step", step, 0, 1)
    if label is not None and (not isinstance(label, str) or not tidy(label) or means_nothing(label)):
        raise CoparseError(f"label={label} names no thing. Give the tag of what moves, such as label=car.")
    legend = Legend.from_names([label] if label else [])
    source = open_video(video, Sampling(stride, fps, start, end))
    size = source.size
    work = size if size[0] * size[1] <= pixels else with_area(size, pixels)
    settings = {"label": label, "hint_every": hint_every, "rank": rank, "lam": lam, "step": step, "pixels": pixels}
    shares: dict[str, float] = {}
    busiest, hinted = -1.0, False
    with draft_of(out, "foreground", source, settings) as draft, VideoWriter(draft / "overlay.mp4") as film:
        found = moving(source.frames(work), rank, lam, step)
        for frame, mask in track(found, "Finding what moves", source.estimated_frames):
            write_picture(draft / f"{frame.name}.png", (resize(mask, size) > 127).astype(np.uint8) * 255)
            if label and len(shares) % hint_every == 0 and (sure := interior(mask)).any():
                (folder := draft / "hints" / source.name).mkdir(parents=True, exist_ok=True)
                write_mask(folder / f"{frame.name}.png", resize_nearest(sure // 255, size), legend)
                hinted = True
            film.write(overlay := _overlay(frame.pixels, mask), frame.time)
            shares[frame.name] = cv2.countNonZero(mask) / mask.size
            if shares[frame.name] > busiest:
                busiest, preview = shares[frame.name], np.hstack([frame.pixels, overlay])
        if len(shares) < 3:
            raise CoparseError(f"{source.path or source.name}: a background needs 3 frames or more. Give more of it.")
        write_picture(draft / "preview.jpg", preview)
        if hinted:
            (draft / "hints" / "labels.json").write_text(json.dumps(legend.record()))
    if label and not hinted:
        console.print("There are no hints: nothing large enough moves on their frames. Try a lower hint_every=.")
    if np.median(list(shares.values())) > 0.25:
        console.print("Over a quarter of the picture moves in most frames. If the camera moves, the masks are wrong.")
    path = Path(out).expanduser().resolve()
    return Foreground(path, shares, path / "hints" if hinted else None)


def _overlay(pixels: np.ndarray, mask: np.ndarray) -> np.ndarray:
    tinted = cv2.transform(pixels, np.column_stack([np.eye(3), TINT]) / 2)
    return cv2.copyTo(tinted, mask, pixels.copy())
