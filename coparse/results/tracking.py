"""Log a finished run to Weights & Biases."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

from coparse.errors import CoparseError, VideoError
from coparse.media.images import resize_nearest
from coparse.media.video import Video
from coparse.results.pictures import shrink
from coparse.results.run import Run
from coparse.results.tally import HEADLINE

VIDEOS = 8  # the least confident ones
FRAMES = 3  # of each
REACH = 300  # frames: a later one is not worth decoding a long video for
SIDE = 640


def check_login(mode: str) -> Any:
    """Return the mode to use. Refuse, without a prompt, to go online with no login. Call it before the work too."""
    import wandb

    if mode not in ("online", "offline", "disabled"):
        raise CoparseError(f"logger.mode={mode} cannot be used. Give online, offline or disabled.")
    if mode == "online":  # WANDB_MODE and `wandb offline` can still keep a run on this machine
        mode = wandb.setup().settings.mode
    if mode == "online" and not wandb.login(prompt=False, verify=False):
        raise CoparseError("wandb has no login. Run `wandb login`, set WANDB_API_KEY, or give logger.mode=offline.")
    return mode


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
        with wandb.init(
            project=project,
            entity=entity,
            mode=check_login(mode),
            group=group,
            job_type="infer",
            dir=run.path,
            config=run.settings,
            reinit="create_new",  # a run that the caller has open stays theirs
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
