"""`coparse foreground`."""

from typing import Any

from omegaconf import DictConfig, OmegaConf

from coparse.assist.foreground.api import foreground
from coparse.errors import CoparseError


def main(cfg: DictConfig) -> None:
    if None in (cfg.video, cfg.out):
        raise CoparseError("Give video= and out=, as in: coparse foreground video=a.mp4 out=masks")
    options: Any = OmegaConf.to_container(cfg, resolve=True)
    result = foreground(**options)
    print(f"Wrote {len(result.shares):,} masks. See {result.path / 'overlay.mp4'}")
    if result.hints:
        print(f"For `coparse infer`: hints={result.hints}")
