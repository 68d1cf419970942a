"""`coparse export`."""

from omegaconf import DictConfig

from coparse.cli.options import read_options
from coparse.exports.dataset import export


def main(cfg: DictConfig) -> None:
    frames = export(**read_options(cfg, "export", run="runs/mine", format="cvat", out="mine.zip"))
    print(f"Exported {frames:,} frames to {cfg.out}")
