"""`coparse cutout`."""

from omegaconf import DictConfig

from coparse.assist.cutout.api import cutout
from coparse.cli.options import read_options
from coparse.system.progress import console


def main(cfg: DictConfig) -> None:
    result = cutout(**read_options(cfg, "cutout", image="a.jpg", strokes="a.png", out="mask.png"))
    if not result.optimal:
        console.print(f"This is the best outline found in seconds={cfg.seconds}. More time may find a better one.")
    print(f"Wrote {cfg.out}, with a preview beside it. The object covers {result.mask.mean():.1%} of the picture.")
