"""A user's own videos, tags, hints and truth, checked and gathered into a Collection."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from coparse.annotations.common import COMMON
from coparse.annotations.hint_files import read_hints
from coparse.annotations.hints import Hint
from coparse.annotations.legend import Legend
from coparse.annotations.legend_file import listed_legend, read_legend
from coparse.annotations.naming import VideoNames, path_key
from coparse.annotations.tags import Entry
from coparse.annotations.truth import open_truth
from coparse.collection import Collection
from coparse.datasets.finding import Videos, find_videos, note_sequence
from coparse.datasets.hinting import check_hints
from coparse.datasets.tagging import Tags, implied_entries, listed_entries, match, note_placeholders
from coparse.errors import CoparseError, did_you_mean
from coparse.media.sampling import Sampling
from coparse.media.video import Video
from coparse.system.text import existing

Hints = str | Path | Mapping[str, Iterable[Hint]] | None
Labels = str | Path | Legend | Iterable[str] | None


def gather(
    videos: Videos,
    tags: Tags,
    *,
    labels: Labels = None,
    hints: Hints = None,
    truth: str | Path | None = None,
    complete: bool = False,
    sampling: Sampling | None = None,
    stills: bool = False,
    video_column: str = "video",
    tags_column: str = "tags",
    known: Legend | None = None,
) -> Collection:
    """Make every cheap check, so that no model loads in vain. A video that cannot be read is left to fail on its own.

    videos is a file, a folder, a list of paths, or a mapping from names to paths or arrays. tags is a table's path, a
    mapping from videos to tags, a list for all videos alike, or "folders". known is a saved model's legend: its ids
    are kept, and with it a video needs no tags. If nothing names a label, common words are the labels.
    """
    entries = listed_entries(tags, str(video_column), str(tags_column))
    skip = {Path(path).expanduser().resolve() for path in (hints, truth) if isinstance(path, str | Path)}
    found = _find(videos, entries or [], sampling or Sampling(), stills, skip)
    picked = not (isinstance(videos, str | Path) and Path(videos).expanduser().is_dir())
    given = match(implied_entries(tags, found) if entries is None else entries, found, picked)

    fixed = _fixed_legend(labels, known)
    note_placeholders(given, fixed or known or Legend())
    places = {tag: where for named in given.values() for tag, where in (named or {}).items()}
    legend = fixed or (known or Legend()).extended(places)
    for tag, where in places.items():
        _require(legend, tag, where, labels)
    ids = {
        video: frozenset(legend.id_of(tag) or 0 for tag in named) for video, named in given.items() if named is not None
    }

    offered = frozenset(legend.ids if known or not ids else set().union(*ids.values()))
    legend, placed = _hints(hints, found, legend.coloured_apart(ids.values()), ids, complete)
    # Whether a video with no row shows only what its hints name.
    closed = known is None and (tags is not None or (fixed is None and bool(legend.ids)))
    if not legend.ids and len(ids) < len(found):
        legend = COMMON
    for video in found:
        if marks := placed.get(video.name):
            check_hints(video, marks, legend, complete)
            for hint in marks if fixed else ():
                _require(fixed or legend, legend.names[hint.label], hint.source, labels)
            if video.name in ids or (video.name not in given and closed):  # an untagged video stays open
                ids[video.name] = ids.get(video.name, frozenset()) | {hint.label for hint in marks if hint.label}

    missing = [video for video in found if video.name not in given and video.name not in placed]
    if missing and known is None and tags is not None:
        raise CoparseError(_no_row(missing, tags))
    if complete and (empty := next((video for video, shown in ids.items() if not shown), None)):
        raise CoparseError(f'"{empty}" is marked as empty, but complete=true gives every pixel a tag. Drop one.')
    true = None if truth is None else open_truth(truth, legend, found, ids, complete)
    drawn = {name: tuple(each) for name, each in placed.items()}
    return Collection(tuple(found), legend, ids, complete, drawn, true, offered=offered)


def _find(videos: Videos, entries: Sequence[Entry], sampling: Sampling, stills: bool, skip: set[Path]) -> list[Video]:
    """A folder that the tags name is a video, even if it is videos= itself or LabelMe has saved hints in it."""
    rows = {path_key(row.video).rpartition("/")[2] for row in entries}
    found = find_videos(videos, sampling, stills, {folder for folder in skip if path_key(folder.name) not in rows})
    if isinstance(videos, str | Path) and not stills and all(video.still and "/" not in video.name for video in found):
        folder = Path(videos).expanduser().resolve()
        if folder.is_dir() and rows == {path_key(folder.name)} and len(found) > 1:
            return find_videos({folder.name: folder}, sampling)
    if isinstance(videos, str | Path) and not stills:
        note_sequence(videos, found)
    return found


def _fixed_legend(labels: Labels, known: Legend | None) -> Legend | None:
    if labels is None:
        return None
    if isinstance(labels, str | Path):
        labels = read_legend(existing(labels, "labels="))
    legend = labels if isinstance(labels, Legend) else listed_legend(labels)
    for at, label in known.labels.items() if known else ():
        if legend.id_of(label.name) != at:
            raise CoparseError(
                f'labels= must give "{label.name}" the id {at}, as the model does. Or leave labels= out.'
            )
    return legend


def _require(legend: Legend, name: str, where: str, labels: object) -> None:
    if legend.id_of(name) is None:
        advice = did_you_mean(name, legend.names[1:]) or " Add it there, as a label or an alias."
        raise CoparseError(
            f'{where}: "{name}" is not in {labels if isinstance(labels, str | Path) else "the legend"}.{advice}'
        )


def _hints(
    hints: Hints, videos: Sequence[Video], legend: Legend, tags: Mapping[str, frozenset[int]], complete: bool
) -> tuple[Legend, dict[str, list[Hint]]]:
    if isinstance(hints, str | Path):
        return read_hints(hints, videos, legend, tags, complete)
    names = VideoNames({video.name: video.path for video in videos})
    placed: dict[str, list[Hint]] = {}
    for text, marks in (hints or {}).items():
        if (video := names.find(text, "hints=")) is None:
            raise CoparseError(f'hints=: no video named "{text}".{names.nearest(text)}')
        placed.setdefault(video, []).extend(marks)
    return legend, {video: marks for video, marks in placed.items() if marks}


def _no_row(missing: Sequence[Video], tags: Tags) -> str:
    shown = ", ".join(f'"{video.name}"' for video in missing[:3])
    more = f" and {len(missing) - 3} more videos" if len(missing) > 3 else ""
    where = tags if isinstance(tags, str | Path) else "tags="
    return f'{where}: has no row for {shown}{more}. Add one, with "-" if the video shows no label or "?" if not known.'
