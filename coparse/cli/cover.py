"""`coparse cover`."""

from pathlib import Path

from omegaconf import DictConfig

from coparse.cli.options import read_options
from coparse.exports.cover.api import cover
from coparse.exports.cover.checking import POINTS
from coparse.exports.cover.survey import Estimate
from coparse.report.summary import print_table


def main(cfg: DictConfig) -> None:
    estimates = cover(**read_options(cfg, "cover", run="runs/mine"))
    if cfg.draw is not None:
        print(f"Write each point's label in {cfg.points or Path(cfg.run, POINTS)}, from the top down.")
    if estimates:
        header = cfg.group or "", "label", "points", "cover", "95% interval", "masks alone"
        print_table(header, [_row(each) for each in estimates if each.cover or each.masks])
    if cfg.out:
        print(f"Written to {cfg.out}")


def _row(each: Estimate) -> list[str]:
    figures = ["n/a", ""] if each.cover is None else [f"{each.cover:.2%}", f"{each.low:.2%} to {each.high:.2%}"]
    return [each.group or "all", each.label, f"{each.points:,}", *figures, f"{each.masks:.2%}"]
