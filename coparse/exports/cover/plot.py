"""The plot of the estimates: a panel for each label, and in it a line for each group."""

import math
import warnings
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from coparse.exports.cover.survey import Estimate
from coparse.results.run import Run

COLUMNS, MAX_PANELS, MAX_LINES = 3, 24, 60


def write_plot(path: Path, run: Run, estimates: Sequence[Estimate]) -> None:
    """Past the limits, it has the largest labels and the first groups, and says so."""
    from matplotlib import rc_context
    from matplotlib.figure import Figure
    from matplotlib.ticker import PercentFormatter

    by_label = defaultdict(list)
    for each in estimates:
        by_label[each.label].append(each)
    shown = [rows[:MAX_LINES] for rows in by_label.values() if any(row.cover or row.masks for row in rows)]
    panels = sorted(shown, key=lambda rows: -(rows[0].cover or 0))[:MAX_PANELS]
    columns, lines = min(len(panels), COLUMNS), len(panels[0])
    with (
        rc_context({"text.parse_math": False, "axes.spines.top": False, "axes.spines.right": False}),
        warnings.catch_warnings(),
    ):
        warnings.filterwarnings("ignore", "Glyph")  # a letter that the font lacks is whole in the table
        height = math.ceil(len(panels) / columns)
        figure = Figure(figsize=(max(4 * columns, 6), 0.7 + height * (0.9 + 0.26 * lines)), layout="constrained")
        for number, rows in enumerate(panels):
            axes, places = figure.add_subplot(height, columns, number + 1), range(lines)
            colour = run.legend.colours[run.labels.index(rows[0].label)] / 255
            axes.hlines(places, [row.low for row in rows], [row.high for row in rows], [colour], linewidth=3)
            covers = [math.nan if row.cover is None else row.cover for row in rows]
            axes.plot(covers, places, "o", color="black", clip_on=False, label="estimate, with its 95% interval")
            axes.plot([row.masks for row in rows], places, "x", color="grey", clip_on=False, label="masks alone")
            axes.set_yticks(places, [f"{(row.group or 'all')[:24]} ({row.points:,} points)" for row in rows])
            axes.set(title=rows[0].label[:40], ylim=(lines - 0.5, -0.5), xlim=(0, min(axes.get_xlim()[1], 1)))
            axes.tick_params(labelleft=number % columns == 0)
            axes.xaxis.set_major_formatter(PercentFormatter(1))
            axes.locator_params("x", nbins=5)
            axes.grid(axis="x", alpha=0.25)
        figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=2, frameon=False)
        if len(shown) > MAX_PANELS or len(estimates) > MAX_LINES * len(by_label):
            figure.suptitle("The largest labels and the first groups. The table has them all.")
        figure.savefig(path, dpi=130)
