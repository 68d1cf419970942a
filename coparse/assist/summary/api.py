"""`coparse.summarize`. All that is cheap to check is checked before torch is imported."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from coparse.assist.output import Source, draft_of, open_video
from coparse.assist.summary.fixations import find_fixations
from coparse.assist.summary.gaze import read_gaze
from coparse.assist.summary.selection import select
from coparse.assist.summary.storyboard import write_summary
from coparse.assist.summary.subshots import Subshot
from coparse.checks import check_range, check_whole
from coparse.errors import CoparseError
from coparse.media.sampling import Sampling
from coparse.settings import load_settings

MOST = 200  # subshots in a summary


@dataclass(frozen=True)
class Summary:
    """The folder, and the chosen subshots in the order of time."""

    path: Path
    subshots: list[Subshot]

    @property
    def times(self) -> list[float]:
        return [subshot.time for subshot in self.subshots]


def summarize(
    video: Source,
    out: str | Path,
    *,
    gaze: str | Path | None = None,
    count: int = 12,
    lam: float = 1.0,
    blocks: int = 4,
    per_block: int | None = None,
    stride: int = 1,
    fps: float | None = None,
    start: float | None = None,
    end: float | None = None,
    backbone: dict[str, Any] | None = None,
    device: str = "auto",
) -> Summary:
    """Choose up to count subshots that stand for a video, and write their storyboard, video, times and frames to out.

    video is a file, a folder of frames, or (frames, height, width, 3) uint8 RGB. gaze is an eye tracker's export for
    it. conf/summarize.yaml explains the other arguments.
    """
    check_whole("count", count, 1, MOST)
    check_whole("blocks", blocks, 1, MOST)
    if per_block is not None:
        check_whole("per_block", per_block, 1, MOST)
    check_range("lam", lam, 0, 10**6)
    network = load_settings(backbone=backbone or {}).backbone
    source = open_video(video, Sampling(stride, fps, start, end))
    points = np.full((len(source.times), 2), np.nan) if gaze is None else read_gaze(gaze, source)
    fixations = find_fixations(points, np.array(source.times))
    if gaze is not None and (kept := source.indices()) and fixations[kept].max() < 0:
        raise CoparseError(f"{gaze}: the gaze never rests on these frames. Check the file, or leave out gaze=.")
    settings = {"gaze": gaze, "count": count, "lam": lam, "blocks": blocks, "per_block": per_block, "backbone": network}
    with draft_of(out, "summarize", source, settings) as draft:
        from coparse.assist.summary.features import describe

        subshots, features = describe(source, points, fixations, count, network, str(device))
        chosen = choose(subshots, features, count, lam, blocks, per_block)
        write_summary(draft, source, subshots, chosen)
    return Summary(Path(out).expanduser().resolve(), chosen)


def choose(
    subshots: Sequence[Subshot], features: np.ndarray, count: int, lam: float, blocks: int, per_block: int | None
) -> list[Subshot]:
    """Blocks are equal stretches of time. Fixation counts are divided by the largest, so that λ suits any video."""
    times, fixated = np.array([(each.time, each.fixated) for each in subshots]).T
    block = np.digitize(times, np.linspace(subshots[0].start, subshots[-1].end, blocks + 1)[1:-1])
    limit = per_block or math.ceil(2 * count / blocks)
    return [subshots[at] for at in select(features, lam * fixated / max(fixated.max(), 1), block, limit, count)]
