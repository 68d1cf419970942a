"""How often `coparse cover`'s intervals hold the true cover, and their width, with points simulated from the truth."""

from itertools import islice

import numpy as np

import coparse
from benchmarks.clips import DATA
from benchmarks.table import parser_for, publish
from coparse.annotations.masks import VOID, read_mask
from coparse.exports.cover.survey import Survey
from coparse.results.run import Run

COMPLETE = {"crops": True, "leaves": False, "underwater": True}


def simulate(name: str, run: Run, points: int, trials: int) -> None:
    """Print a row for each label that is in the truth or the masks. A void point is one that cannot be told."""
    truth = {video: read_mask(DATA / name / "truth" / f"{video}.png") for video in run.videos}
    ids, survey = (0, *run.legend.ids), Survey(run)
    true = np.mean(
        [np.bincount(mask[mask != VOID], minlength=VOID) / np.sum(mask != VOID) for mask in truth.values()], 0
    )
    pairs = sum(
        np.bincount(256 * run.masks[v][0].astype(int).ravel() + t.ravel(), minlength=256**2) for v, t in truth.items()
    )
    pairs = pairs.reshape(256, 256)[:, :VOID]
    found = []
    for seed in range(trials):
        labels = {point: int(truth[point.video][point.y, point.x]) for point in islice(survey.draw(seed), points)}
        found.append(survey.estimate({point: None if label == VOID else label for point, label in labels.items()}))
    for at, estimates in zip(ids, zip(*found, strict=True), strict=True):
        if not (union := pairs[at].sum() + pairs[:, at].sum() - pairs[at, at]):
            continue
        cover, low, high, alone = np.array(
            [(e.cover, e.low, e.high, e.points_high - e.points_low) for e in estimates]
        ).T
        shares = {"True": true[at], "Masks": estimates[0].masks, "Estimate": cover.mean()}
        shares["Intervals that hold"] = np.mean((low <= true[at]) & (true[at] <= high))
        figures = {"IoU": round(100 * pairs[at, at] / union), "Width": np.mean(high - low) / alone.mean()}
        publish(f"`{name}`: {run.labels[at]}", {key: f"{share:.1%}" for key, share in shares.items()} | figures)


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("sets", nargs="*", default=list(COMPLETE))
    parser.add_argument("--points", type=int, default=300)
    parser.add_argument("--trials", type=int, default=1000)
    parser.add_argument("--hinted", action="store_true", help="give four pictures' truth as hints, for better masks")
    arguments = parser.parse_args()
    for name in arguments.sets:
        root, hints = DATA / name, None
        if arguments.hinted:
            paths = sorted(root.glob("truth/*.png"))
            masks = {path.stem: read_mask(path) for path in paths[:: len(paths) // 4]}
            hints = {
                video: [coparse.Hint.from_array(0, int(at), mask == at) for at in np.unique(mask[mask != VOID])]
                for video, mask in masks.items()
            }
        options = {"labels": root / "labels.csv", "complete": COMPLETE[name], "stills": True, "report": False}
        run = coparse.parse(root / "images", root / "tags.csv", hints=hints, cache=arguments.cache, **options)
        simulate(name, run, arguments.points, arguments.trials)


if __name__ == "__main__":
    main()
