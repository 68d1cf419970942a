"""`coparse cutout`."""

from typing import Any

from omegaconf import DictConfig, OmegaConf

from coparse.assist.cutout.api import cutout
from coparse.errors import CoparseError
from coparse.progress import console


def main(cfg: DictConfig) -> None:
    if None in (cfg.image, cfg.strokes, cfg.out):
        raise CoparseError(
            "Give image=, strokes= and out=, as in: coparse cutout image=a.jpg strokes=a.png out=mask.png"
        )
    options: Any = OmegaConf.to_container(cfg, resolve=True)
    result = cutout(**options)
    if not result.optimal:
        console.print(f"This is the best outline found in seconds={cfg.seconds}. More time may find a better one.")
    print(f"Wrote {cfg.out}, with a preview beside it. The object covers {result.mask.mean():.1%} of the picture.")
