"""`coparse.cover`: write points to check, or estimate cover from those that have been."""

from dataclasses import astuple, fields
from itertools import islice
from pathlib import Path

from coparse.checks import check_whole
from coparse.errors import CoparseError
from coparse.exports.cover.checking import POINTS
from coparse.exports.cover.groups import read_groups
from coparse.exports.cover.plot import write_plot
from coparse.exports.cover.survey import Estimate, Survey
from coparse.exports.cover.table import PointTable
from coparse.exports.cover.videos import write_videos
from coparse.exports.destination import check_free, deliver, drafting
from coparse.results.run import Run
from coparse.results.tables import write_table
from coparse.system.progress import console
from coparse.system.text import existing

MAX_DRAWN = 100_000
MANY_UNSURE = 0.05  # of the answers


def cover(
    run: Run | Path | str,
    points: Path | str | None = None,
    out: Path | str | None = None,
    *,
    group: str | None = None,
    tags: Path | str | None = None,
    draw: int | None = None,
    seed: int = 0,
    videos: Path | str | None = None,
) -> list[Estimate]:
    """Estimate each label's cover, in the whole collection and then in each group, from a table of checked points.

    points is that table, by default points.csv in the run's folder. out is a new folder for the tables and the plot.
    group is a column of the run's tag table, or of the table tags. videos is the folder that the sources have moved to.

    With draw, nothing is estimated: random points are added to the table, to be checked, until it has that many.
    """
    run = run if isinstance(run, Run) else Run.open(run)
    check_whole("seed", seed, 0)
    survey, path = Survey(run), run.path / POINTS if points is None else Path(points).expanduser()
    if draw is not None:
        check_whole("draw", draw, 1, MAX_DRAWN)
        if (out, group, tags) != (None, None, None):
            raise CoparseError("draw= only writes points to check, into points=. Give out= and group= afterwards.")
        _draw(PointTable(survey, path), draw, seed)
        return []
    folder = None if out is None else Path(out).expanduser().absolute()
    if folder:
        check_free(folder)
    moved_to = None if videos is None else existing(videos, "videos=")
    groups = _groups(run, group, tags)
    answers = PointTable(survey, path if points is None else existing(path, "points=")).answers
    unsure = sum(answer is None for answer in answers.values())
    if unsure == len(answers):
        fault = f"{path}: has no checked points. Check some in `coparse review`, or write some to check with draw=300."
        if points is not None or folder is None:
            raise CoparseError(fault)
        console.print(f"{fault} Until then there are counts, but no estimates.")
    elif unsure > MANY_UNSURE * len(answers):
        console.print(f'{unsure:,} of {len(answers):,} points are "?" and are left out, as if they were like the rest.')
    estimates = survey.estimate(answers, groups) if unsure < len(answers) else []
    if folder:
        with drafting(folder) as draft:
            write_videos(draft / "videos.csv", run, groups, moved_to)
            if estimates:
                rows = ([round(c, 6) if isinstance(c, float) else c for c in astuple(each)] for each in estimates)
                write_table(draft / "estimates.csv", [field.name for field in fields(Estimate)], rows)
                write_plot(draft / "estimates.png", run, estimates)
            deliver(draft, folder)
    return estimates


def _draw(table: PointTable, count: int, seed: int) -> None:
    series = dict.fromkeys(islice(table.survey.draw(seed), 2 * count))  # a pixel can be drawn twice
    new = [point for point in series if point not in table.listed]
    table.append((point, "") for point in new[: max(count - len(table.listed), 0)])


def _groups(run: Run, group: str | None, tags: Path | str | None) -> dict[str, list[str]]:
    if group is None:
        if tags is not None:
            raise CoparseError("tags= is read only for its groups. Name their column too, as in group=site.")
        return {}
    own = run.settings.get("tags")
    if tags is None and not (isinstance(own, str) and Path(own).expanduser().is_file()):
        raise CoparseError(
            f"The run's tag table is not at hand. Give tags= a table with the columns video and {group}."
        )
    return read_groups(run, existing(tags or str(own), "tags="), str(group))
