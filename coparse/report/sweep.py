"""One table and one plot for all the jobs of a sweep."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from coparse.errors import CoparseError
from coparse.report.summary import print_table
from coparse.results.manifest import Manifest, is_changed
from coparse.results.run import Run
from coparse.results.tables import write_table
from coparse.results.tally import HEADLINE
from coparse.system.atomic import PARTIAL

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Row = dict[str, Any]
SYMBOLS = {"select.lam": "λ", "select.n": "N"}
MAX_PANELS = 4
MAX_LINES = 10  # more would make the legend and the ticks unreadable


def summarise_sweep(folder: Path, runs: Iterable[Run | Path]) -> list[Row]:
    """Print a row for each job, write the rows to sweep.csv with a plot in sweep.png, and return them.

    The columns are the job's folder, the settings that differ between jobs, the scores, and the mean confidence.
    """
    jobs = [run if isinstance(run, Run) else Run.open(run) for run in runs]
    if not jobs:
        raise CoparseError(f"No job of the sweep in {folder} finished, so there is no table.")
    settings = [{key: value for key, value in _flat(job.settings) if key not in ("out", "coined")} for job in jobs]
    keys = dict.fromkeys(key for one in settings for key in one)
    swept = [key for key in keys if any(one.get(key) != settings[0].get(key) for one in settings)]
    scores = [key for key in HEADLINE if any((job.metrics or {}).get(key) is not None for job in jobs)]
    rows = [
        {"job": job.path.name}
        | {key: one.get(key) for key in swept}
        | {key: (job.metrics or {}).get(key) for key in scores}
        | {"confidence": job.mean_confidence}
        for job, one in zip(jobs, settings, strict=True)
    ]
    figures = dict.fromkeys(scores, ".2f") | {"confidence": ".3f"}
    cells = [["" if cell is None else format(cell, figures.get(key, "")) for key, cell in row.items()] for row in rows]
    print_table(list(rows[0]), cells)
    manifest = Manifest(folder / ".coparse-sweep.jsonl")
    table, plot = _free_paths(folder, manifest)
    with TemporaryDirectory(prefix=PARTIAL, dir=folder) as scratch:
        write_table(Path(scratch, table.name), list(rows[0]), [list(row.values()) for row in rows])
        lead = "objectIoU" if "objectIoU" in scores else next(iter(figures))
        plot_sweep(rows, swept or ["job"], lead).savefig(Path(scratch, plot.name), dpi=130)
        manifest.write(Path(scratch))
        for path in (table, plot):
            Path(scratch, path.name).replace(path)
    print(f"Table: {table}\nPlot:  {plot}")
    return rows


def plot_sweep(rows: Sequence[Row], swept: Sequence[str], score: str) -> "Figure":
    """Draw the score against each swept setting. A line joins jobs that differ in that setting alone."""
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    panels = swept[:MAX_PANELS]
    with rc_context({"text.parse_math": False, "axes.spines.top": False, "axes.spines.right": False}):
        figure = Figure(figsize=(4.8 * len(panels), 3.8), layout="constrained")
        for axes, key in zip(figure.subplots(1, len(panels), sharey=True, squeeze=False)[0], panels, strict=True):
            numeric = all(type(row[key]) in (int, float) for row in rows)
            lines = defaultdict(list)
            for row in rows:
                others = ", ".join(
                    f"{SYMBOLS.get(other, other)} = {_short(row[other])}" for other in swept if other != key
                )
                if row[score] is not None:
                    lines[others].append((row[key] if numeric else _short(row[key]), row[score]))
            for name, points in lines.items():
                axes.plot(*zip(*sorted(points), strict=True), "o-" if numeric else "o", label=name)
            if numeric and len(values := {row[key] for row in rows}) <= MAX_LINES:
                axes.set_xticks(sorted(values))
            if len(swept) > 1 and len(lines) <= MAX_LINES:
                axes.legend(frameon=False, fontsize="small")
            axes.set_xlabel(f"{SYMBOLS[key]} ({key})" if key in SYMBOLS else key)
            axes.grid(alpha=0.25)
        figure.axes[0].set_ylabel(score)
    return figure


def _short(value: object) -> str:
    return text if len(text := str(value)) <= 24 else f"…{text[-23:]}"


def _flat(settings: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in settings.items():
        if isinstance(value, Mapping):
            yield from _flat(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def _free_paths(folder: Path, manifest: Manifest) -> tuple[Path, Path]:
    """An earlier sweep's files are replaced. If the names are the user's, or they edited one, take sweep-2, ..."""
    ours = next((stamps for _, stamps in manifest.read(folder)), {})

    def is_free(path: Path) -> bool:
        return not path.exists() or (path.name in ours and not is_changed(path, ours[path.name]))

    stems = chain(["sweep"], (f"sweep-{number}" for number in count(2)))
    return next(pair for stem in stems if all(map(is_free, pair := (folder / f"{stem}.csv", folder / f"{stem}.png"))))
