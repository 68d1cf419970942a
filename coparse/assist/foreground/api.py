"""`coparse.foreground`."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from coparse.annotations.legend import means_nothing, tidy
from coparse.annotations.masks import read_mask
from coparse.assist.foreground.masks import moving
from coparse.assist.foreground.saving import write_masks
from coparse.assist.output import Source, draft_of, open_video
from coparse.checks import check_range, check_whole
from coparse.describe.sizes import with_area
from coparse.errors import CoparseError
from coparse.media.sampling import Sampling
from coparse.system.progress import console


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
    check_whole("hint_every", hint_every, 1, 10**9)
    check_whole("rank", rank, 1, 20)
    check_whole("pixels", pixels, 1, 1920 * 1080)
    check_range("lam", lam, 0.001, 1000)
    check_range("step", step, 0, 1)
    if label is not None and (not isinstance(label, str) or not tidy(label) or means_nothing(label)):
        raise CoparseError(f"label={label} names no thing. Give the tag of what moves, such as label=car.")
    source = open_video(video, Sampling(stride, fps, start, end))
    size = source.size
    work = size if size[0] * size[1] <= pixels else with_area(size, pixels)
    settings = {"label": label, "hint_every": hint_every, "rank": rank, "lam": lam, "step": step, "pixels": pixels}
    # NumPy and SciPy each bring a BLAS. Used in turn, their idle threads spin on the cores that the other needs.
    with draft_of(out, "foreground", source, settings) as draft, threadpool_limits(1, "blas"):
        shares = write_masks(draft, source, moving(source.frames(work), rank, lam, step), label, hint_every)
        if len(shares) < 3:
            raise CoparseError(f"{source.path or source.name}: a background needs 3 frames or more. Give more of it.")
        hinted = (draft / "hints").exists()
    if label and not hinted:
        console.print("There are no hints: nothing large enough moves on their frames. Try a lower hint_every=.")
    if np.median(list(shares.values())) > 0.25:
        console.print("Over a quarter of the picture moves in most frames. If the camera moves, the masks are wrong.")
    path = Path(out).expanduser().resolve()
    return Foreground(path, shares, path / "hints" if hinted else None)
