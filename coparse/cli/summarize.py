"""`coparse summarize`."""

from typing import Any

from omegaconf import DictConfig, OmegaConf

from coparse.assist.summary.api import summarize
from coparse.assist.summary.storyboard import clock
from coparse.errors import CoparseError


def main(cfg: DictConfig) -> None:
    if None in (cfg.video, cfg.out):
        raise CoparseError("Give video= and out=, as in: coparse summarize video=a.mp4 out=summary")
    options: Any = OmegaConf.to_container(cfg, resolve=True)
    summary = summarize(**options)
    print(f"Chose {', '.join(map(clock, summary.times))}. Open {summary.path / 'storyboard.html'}")
