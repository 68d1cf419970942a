"""Write the masks, their pictures, and hints for the main job."""

import json
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

import cv2
import numpy as np

from coparse.annotations.legend import Legend
from coparse.annotations.masks import write_mask
from coparse.media.encode import VideoWriter
from coparse.media.images import resize, resize_nearest
from coparse.media.pictures import write_picture
from coparse.media.video import Frame, Video
from coparse.system.progress import track
from coparse.system.workers import parallel

TINT = (255, 40, 130)


def write_masks(
    folder: Path, video: Video, found: Iterable[tuple[Frame, np.ndarray]], label: str | None, hint_every: int
) -> dict[str, float]:
    """Give the share of each frame that moves. hints/ is made only if a hint falls into it."""
    legend, hints, size = Legend.from_names([label] if label else []), folder / "hints", video.size

    def write(job: tuple[int, tuple[Frame, np.ndarray]]) -> tuple[Frame, np.ndarray, float]:
        number, (frame, mask) = job
        write_picture(folder / f"{frame.name}.png", cv2.threshold(resize(mask, size), 127, 255, cv2.THRESH_BINARY)[1])
        if label and number % hint_every == 0 and (sure := _interior(mask)).any():
            (hints / video.name).mkdir(parents=True, exist_ok=True)
            write_mask(hints / video.name / f"{frame.name}.png", resize_nearest(sure.view(np.uint8), size), legend)
        return frame, _overlay(frame.pixels, mask), cv2.countNonZero(mask) / mask.size

    shares, busiest = {}, -1.0
    with VideoWriter(folder / "overlay.mp4") as film, closing(parallel(write, enumerate(found))) as written:
        for frame, overlay, share in track(written, "Finding what moves", video.estimated_frames):
            film.write(overlay, frame.time)
            shares[frame.name] = share
            if share > busiest:
                busiest, preview = share, np.hstack([frame.pixels, overlay])
    write_picture(folder / "preview.jpg", preview)
    if hints.exists():
        (hints / "labels.json").write_text(json.dumps(legend.record()))
    return shares


def _interior(mask: np.ndarray) -> np.ndarray:
    """What is surely on a moving thing: blobs without their rims, where shadows and blur lie."""
    depth = cv2.distanceTransform(mask, cv2.DIST_L2, 3)
    blobs = cv2.connectedComponents(mask)[1].astype(int)
    deepest = np.zeros(blobs.max() + 1, np.float32)
    np.maximum.at(deepest, blobs, depth)
    return depth > np.maximum(deepest[blobs] / 3, 2)


def _overlay(pixels: np.ndarray, mask: np.ndarray) -> np.ndarray:
    tinted = cv2.transform(pixels, np.column_stack([np.eye(3), TINT]) / 2)
    return cv2.copyTo(tinted, mask, pixels.copy())
