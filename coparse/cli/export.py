"""`coparse export`."""

from omegaconf import DictConfig

from coparse.errors import CoparseError
from coparse.results.export import export


def main(cfg: DictConfig) -> None:
    if None in (cfg.run, cfg.format, cfg.out):
        raise CoparseError("Give run=, format= and out=, as in: coparse export run=runs/mine format=cvat out=mine.zip")
    frames = export(**cfg)  # type: ignore[misc]
    print(f"Exported {frames:,} frames to {cfg.out}")
