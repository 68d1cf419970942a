"""The Python interface. All that is cheap to check is checked before torch is imported."""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from coparse.collection import Collection
from coparse.datasets.finding import Videos
from coparse.datasets.known import load_dataset
from coparse.datasets.own import Hints, gather
from coparse.datasets.tagging import Tags
from coparse.errors import CoparseError
from coparse.media.ignore import read_ignore
from coparse.media.legend import MAX_LABELS, Legend
from coparse.media.truth import open_truth
from coparse.media.video import Sampling
from coparse.model import Model
from coparse.results.metrics import score
from coparse.results.run import Run
from coparse.settings import cache_root, check_range, load_settings

PathLike = str | Path


def parse(
    videos: Videos | None = None,
    tags: Tags = None,
    *,
    out: PathLike | None = None,
    dataset: str | Collection | None = None,
    split: str | None = None,
    complete: bool | None = None,
    hints: Hints = None,
    labels: PathLike | Legend | None = None,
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
    a table's path, a mapping from videos to their tags, or one list for all. Without out, the run lives in a temporary
    folder for as long as the result does, and `save` keeps it.

    The other arguments are the command line's, which conf/infer.yaml explains. options holds quality, method,
    experiment and anything in conf/settings.yaml, such as select={"lam": 2}. A fault in any of them is a CoparseError.
    A video that cannot be read is listed in the run's `failed`, and the others finish.
    """
    settings, sampling = load_settings(**options), Sampling(stride, fps, start, end)
    saved = None if model is None else Model.open(model.path if isinstance(model, Run) else model)
    for name, value in (
        ("complete", bool(complete) if complete is None else complete),
        ("stills", stills),
        ("report", report),
    ):
        if not isinstance(value, bool):
            raise CoparseError(f"{name}={value} is not true or false.")
    if videos is not None and dataset is not None:
        raise CoparseError("videos= and dataset= both say what to label. Give only one.")
    if videos is None:
        own = {
            "tags": None if tags == "?" else tags,
            "labels": labels,
            "truth": truth,
            "hints": hints,
            "groups": groups,
        }
        for name in (name for name, value in own.items() if value is not None):
            raise CoparseError(f"{name}= goes with videos=, which is missing. Give videos=, or leave {name}= out.")
        collection = _known(dataset, split, sampling, cache_root(settings.cache))
        collection = replace(collection, tags={}) if tags == "?" else collection
        collection = collection if complete is None else replace(collection, complete=complete)
    else:
        known = saved.legend if saved else None
        if groups is not None:
            check_range("groups", groups, 2, MAX_LABELS)
            if saved or tags not in (None, "?"):
                raise CoparseError("groups= sorts untagged videos into unnamed groups. Leave out tags= and model=.")
            known = Legend.from_names(f"group {number + 1:0{len(str(groups))}}" for number in range(int(groups)))
        if complete is None:
            complete = bool(saved.record.get("complete")) if saved else groups is not None
        collection = gather(
            videos,
            tags,
            labels=labels,
            hints=hints,
            truth=truth,
            complete=complete,
            sampling=sampling,
            stills=stills,
            video_column=video_column,
            tags_column=tags_column,
            known=known,
        )
    collection = replace(collection, ignore=read_ignore(ignore))
    _check_labels(collection, saved)

    from coparse.job import run_job

    inputs = {"videos": videos, "tags": tags, "dataset": dataset, "split": split, "hints": hints, "labels": labels}
    inputs |= {"truth": truth, "model": saved and saved.folder, "groups": groups, "ignore": ignore}
    inputs |= {"stride": stride, "fps": fps, "start": start, "end": end, "stills": stills}
    inputs = {name: value for name, value in inputs.items() if isinstance(value, str | Path | int | float | list)}
    scratch = TemporaryDirectory(prefix="coparse-") if out is None else None
    folder = Path(scratch.name if scratch else str(out))
    run = run_job(collection, saved.settings(settings) if saved else settings, folder, saved, report, inputs)
    if run is None:  # a helper process that Lightning started has nothing more to do
        raise SystemExit(0)
    run.owner = scratch
    return run


def evaluate(run: Run | PathLike, truth: PathLike | None = None, dataset: str | None = None) -> dict[str, Any]:
    """Score a run, from its folder alone, against a folder of true masks or a data set's truth."""
    run = run if isinstance(run, Run) else Run.open(run)
    if (truth is None) == (dataset is None):
        raise CoparseError("Give either truth=, a folder of true masks, or dataset=.")
    if truth is None:
        true = load_dataset(str(dataset), split=run.settings.get("split")).truth
        if true is None:
            raise CoparseError(f"The data set {dataset} has no truth to score against.")
        return score(run, true)
    tags = {name: frozenset(video.tags) for name, video in run.records.items() if video.tags is not None}
    true = open_truth(truth, run.legend, [*run.videos, *run.failed], tags, run.settings.get("complete", False))
    for video in set(true.videos) & set(run.videos):
        true.check(video, [(frame.name, frame.index) for frame in run.frames(video)])
    return score(run, true)


def _known(dataset: str | Collection | None, split: str | None, sampling: Sampling, cache: Path) -> Collection:
    if isinstance(dataset, Collection):
        return dataset
    root = cache / "coparse-demo" if dataset in (None, "demo") else None
    return load_dataset(str(dataset or "demo"), root, split=split, sampling=sampling)


def _check_labels(collection: Collection, saved: Model | None) -> None:
    names = collection.legend.names
    if len(names) == 1:
        raise CoparseError("No video has a tag, so there is nothing to look for. Tag at least one, or give groups=.")
    if saved and names != saved.legend.names:
        new = next((name for name in names if name not in saved.legend.names), names[-1])
        raise CoparseError(
            f'{saved.folder} has other labels than these videos, such as "{new}". To learn them, leave model= out, '
            'give the old videos with the new, and tag those that you know nothing of as "?".'
        )
