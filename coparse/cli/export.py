"""`coparse export`."""

from typing import Any

from omegaconf import DictConfig, OmegaConf

from coparse.errors import CoparseError
from coparse.results.export import export


def main(cfg: DictConfig) -> None:
    if None in (cfg.run, cfg.format, cfg.out):
        raise CoparseError("Give run=, format= and out=, as in: coparse export run=runs/mine format=cvat out=mine.zip")
    options: Any = OmegaConf.to_container(cfg, resolve=True)
    frames = export(**options)
    print(f"Exported {frames:,} frames to {cfg.out}")
