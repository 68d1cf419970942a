"""Log a finished run to Weights & Biases."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

from coparse.errors import CoparseError, VideoError
from coparse.media.images import resize_nearest
from coparse.media.pictures import shrink
from coparse.media.video import Video
from coparse.results.run import Run
from coparse.results.tally import HEADLINE
from coparse.system.wandb_runs import new_run

VIDEOS = 8  # the least confident ones
FRAMES = 3  # of each
REACH = 300  # frames: a later one is not worth decoding a long video for
SIDE = 640


def log_run(
    run: Run, *, project: str, entity: str | None = None, mode: str = "online", group: str | None = None
) -> None:
    """Log the settings, the scores and masks over a few frames as a wandb run of its own, and finish that run."""
    import wandb

    metrics = run.metrics or {}
    figures = {key: metrics.get(key) for key in HEADLINE}
    figures |= {f"IoU/{name}": scores["IoU"] for name, scores in metrics.get("classes", {}).items()}
    figures |= {"confidence": run.mean_confidence, "flagged": len(run.flags), "failed": len(run.failed)}
    try:
        with new_run(
            mode, project=project, entity=entity, group=group, job_type="infer", dir=run.path, config=run.settings
        ) as job:
            job.log({key: value for key, value in figures.items() if value is not None} | {"masks": list(_images(run))})
    except wandb.Error as error:
        raise CoparseError(f"wandb: {error} The results are safe in {run.path}.") from error


def _images(run: Run) -> Iterator[Any]:
    import wandb

    for video in sorted(run.records.values(), key=lambda video: video.confidence)[:VIDEOS]:
        classes = {label: run.labels[label] for label in video.labels}
        step = max(min(video.frames, REACH) // FRAMES, 1)
        with suppress(VideoError):  # arrays, and files that have moved, have no frames to show
            pairs = zip(run.frames(video.name), Video.from_record(video.source).frames(), strict=False)
            for record, frame in islice(pairs, 0, step * (FRAMES - 1) + 1, step):
                picture = shrink(frame.pixels, SIDE)
                mask = resize_nearest(run.read_mask(video.name, record), picture.shape[:2])
                layers = {"prediction": {"mask_data": mask, "class_labels": classes}}
                yield wandb.Image(picture, caption=f"{video.name}/{frame.name}", masks=layers)
