"""The Python interface. All that is cheap to check is checked before torch is imported."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from inspect import signature
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from coparse.annotations.truth import open_truth
from coparse.checks import check_flag, check_names
from coparse.collection import Collection
from coparse.datasets.finding import Videos
from coparse.datasets.known import load_dataset
from coparse.datasets.own import Hints, Labels
from coparse.datasets.tagging import Tags
from coparse.errors import CoparseError
from coparse.media.sampling import Sampling
from coparse.model import Model
from coparse.pipeline.inputs import Inputs
from coparse.results.folder import RunFolder
from coparse.results.metrics import score
from coparse.results.run import Run
from coparse.settings import Settings, cache_root, load_settings, method_names
from coparse.system.storage import storage_errors

PathLike = str | Path

GROUPING = ("max_margin", "latent_crf")  # the methods that need no tags


def parse(
    videos: Videos | None = None,
    tags: Tags = None,
    *,
    out: PathLike | None = None,
    dataset: str | Collection | None = None,
    split: str | None = None,
    complete: bool | None = None,
    hints: Hints = None,
    labels: Labels = None,
    truth: PathLike | None = None,
    model: PathLike | Run | None = None,
    groups: int | None = None,
    stride: int = 1,
    fps: float | None = None,
    start: float | None = None,
    end: float | None = None,
    stills: bool = False,
    ignore: Any = None,
    video_column: str = "video",
    tags_column: str = "tags",
    report: bool = True,
    **options: Any,
) -> Run:
    """Label every pixel of some videos from their tags, and return the run.

    videos is a file, a folder, a list of paths, a uint8 RGB array, or a mapping from names to paths or arrays. tags is
    a table's path, a mapping from videos to their tags, or one list for all. Without tags, any of labels may occur
    anywhere, and without those, common words may. Without out, the run lives in a temporary folder for as long as the
    result does, and `save` keeps it.

    The other arguments are the command line's, which conf/infer.yaml explains. options holds quality, method,
    experiment and anything in conf/settings.yaml, such as select={"lam": 2}. A fault in any of them is a CoparseError.
    A video that cannot be read is listed in the run's `failed`, and the others finish.
    """
    check_names(options, [*signature(parse).parameters, *Settings.__annotations__, "quality", "experiment"])
    check_flag("report", report)
    settings = load_settings(**options)
    if groups is not None and method_names().get(settings.method["_target_"], "max_margin") not in GROUPING:
        settings = load_settings(**options | {"method": GROUPING[0]})
    saved = None if model is None else Model.open(model.path if isinstance(model, Run) else model)
    inputs = Inputs(
        videos=videos,
        tags=tags,
        dataset=dataset,
        split=split,
        complete=complete,
        hints=hints,
        labels=labels,
        truth=truth,
        model=saved,
        groups=groups,
        sampling=Sampling(stride, fps, start, end),
        stills=stills,
        ignore=ignore,
        video_column=video_column,
        tags_column=tags_column,
    )
    with storage_errors(cache=(cache := cache_root(settings.cache))):
        collection = inputs.collection(cache)
    _check_nameable(inputs, collection, settings)
    scratch = TemporaryDirectory(prefix="coparse-") if out is None else None
    folder = RunFolder(Path(scratch.name if scratch else str(out)))
    inputs.check_apart(folder.path, collection)
    if settings.devices == settings.num_nodes == 1:  # of several processes, the first may hold the folder already
        folder.check()

    with _uncollected():
        from coparse.pipeline.job import Job

    settings = saved.settings(settings) if saved else settings
    run = Job(collection, settings, folder.path, saved, report, inputs.record()).run()
    run.owner = scratch
    return run


def _check_nameable(inputs: Inputs, collection: Collection, settings: Settings) -> None:
    """Refuse a run in which nothing says what the labels look like."""
    taught = inputs.model or inputs.groups or collection.hints or any(collection.tags.values())
    if taught or len(collection.tags) == len(collection.videos):
        return
    method = method_names().get(settings.method["_target_"], "coparse")
    if method in GROUPING and (inputs.videos is None or (inputs.tags is not None and inputs.labels is not None)):
        return  # the tags were withheld, to have as many groups as there are labels
    remedy = "Give tags=, hints=, model= or groups="
    if not settings.text:
        raise CoparseError(
            f"With text=false and no tags, nothing says what a label looks like. {remedy}, or text=true."
        )
    if method != "coparse":
        raise CoparseError(f"method={method} cannot find labels by their names alone. {remedy}, or leave method= out.")


@contextmanager
def _uncollected() -> Iterator[None]:
    """Importing torch makes many objects and no garbage. Looking for some among them would take a tenth of its time."""
    threshold = gc.get_threshold()
    gc.set_threshold(0)
    try:
        yield
    finally:
        if not gc.get_freeze_count():
            gc.freeze()
            gc.unfreeze()  # this leaves them in the oldest generation
        gc.set_threshold(*threshold)


def evaluate(run: Run | PathLike, truth: Run | PathLike | None = None, dataset: str | None = None) -> dict[str, Any]:
    """Score a run, from its folder alone, against a folder of true masks or a data set's truth."""
    run = run if isinstance(run, Run) else Run.open(run)
    truth = truth.path if isinstance(truth, Run) else truth
    if (truth is None) == (dataset is None):
        raise CoparseError("Give either truth=, a folder of true masks, or dataset=.")
    if truth is None:
        true = None if dataset == "demo" else load_dataset(str(dataset), split=run.settings.get("split")).truth
        if true is None:
            raise CoparseError(f"The data set {dataset} has no truth to score against.")
        return score(run, true)
    tags = {name: frozenset(video.tags) for name, video in run.records.items() if video.tags is not None}
    true = open_truth(truth, run.legend, [*run.videos, *run.failed], tags, run.settings.get("complete", False))
    for video in set(true.videos) & set(run.videos):
        true.check(video, [(frame.name, frame.index) for frame in run.frames(video)])
    return score(run, true)
