"""`coparse render`."""

from pathlib import Path

from omegaconf import DictConfig

from coparse.cli.options import read_options
from coparse.exports.render.api import CHECKS, render


def main(cfg: DictConfig) -> None:
    rendered = render(**read_options(cfg, "render", run="runs/mine", out="rendered"))
    files, checks = rendered.files, rendered.checks
    print(f"Rendered {len(files):,} {'file' if len(files) == 1 else 'files'} to {cfg.out}")
    if checks:
        print(f"Before you share any, look at the frames in {Path(cfg.out, CHECKS)}")
