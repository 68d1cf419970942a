"""The closing summary of a command, on standard output."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table

from coparse.results.run import Run
from coparse.results.tally import HEADLINE

SHOWN = 10  # flagged tags, or labels in a line; the run's files have them all


def print_summary(run: Run, seconds: Mapping[str, float]) -> None:
    """Say where the results are, what was found, the scores, what needs a look, and the time that each stage took."""
    frames = sum(video.frames for video in run.records.values())
    print(f"Labelled {_count(frames, 'frame')} of {_count(len(run.records), 'video')}.")
    print(f"Results: {run.path}")
    if (run.path / "report.html").exists():
        print(f"Report:  {run.path / 'report.html'}")
    _print_findings(run)
    if run.metrics:
        print_scores(run.metrics)
    if run.flags:
        print(f"{_count(len(run.flags), 'tag')} to check:")
        for flag in run.flags[:SHOWN]:
            print(f"  {flag.label} in {flag.video}: {flag.reason}")
        if len(run.flags) > SHOWN:
            print(f"  and {len(run.flags) - SHOWN} more")
    if seconds:
        print("Time:    " + ", ".join(f"{stage} {took:.1f} s" for stage, took in seconds.items()))
    if run.failed:
        print(f"{_count(len(run.failed), 'video')} failed:")
        for video, cause in run.failed.items():
            print(f"  {video}: {cause}")


def _print_findings(run: Run) -> None:
    """Name the labels that untagged videos show, and count the objects. Absent labels are not mentioned."""
    if untagged := [name for name, video in run.records.items() if video.tags is None]:
        found = Counter(label for name in untagged for label in run.tags[name])
        parts = [f"{label} in {_count(videos, 'video')}" for label, videos in found.most_common()]
        print(f"Found:   {_some(parts) or 'none of the labels'}")
    if run.instances:
        objects = Counter[str]()
        for counts in run.counts.values():
            objects.update({label: count.objects for label, count in counts.items()})
        print(f"Objects: {_some([f'{label} {number:,}' for label, number in objects.most_common()]) or 'none'}")


def _some(parts: Sequence[str]) -> str:
    return ", ".join(parts[:SHOWN]) + (f" and {len(parts) - SHOWN} more labels" if parts[SHOWN:] else "")


def print_scores(metrics: Mapping[str, Any], by_class: bool = False) -> None:
    """Print what score returned."""
    if by_class:
        rows = [[name, *(row[key] for key in ("IoU", "accuracy", "AP"))] for name, row in metrics["classes"].items()]
        header = ["class", "IoU", "accuracy", "AP"]
        if quality := metrics.get("PQByClass"):
            header, rows = [*header, "PQ"], [[*row, quality.get(row[0])] for row in rows]
        print_table(header, [[name, *map(_figure, values)] for name, *values in rows])
    scores = ", ".join(f"{key} {_figure(metrics[key])}" for key in HEADLINE if key in metrics)
    print(f"Scores:  {scores} (on {_count(metrics['frames'], 'frame')})")
    if left := metrics.get("unscoredVideos"):
        print(f"Not scored, since they have truth but no masks: {_count(len(left), 'video')}, such as {left[0]}")


def print_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """Print every cell whole and as it is, however narrow the terminal."""
    table = Table(*header, box=box.SIMPLE_HEAD, pad_edge=False)
    for row in rows:
        table.add_row(*row)
    Console(markup=False, highlight=False, emoji=False, width=10_000).print(table)


def _figure(value: float | None) -> str:
    return "n/a" if value is None else f"{value:.2f}"


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
