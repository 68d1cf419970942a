"""`coparse evaluate`."""

import json
from pathlib import Path

from omegaconf import DictConfig

from coparse.api import evaluate
from coparse.errors import CoparseError
from coparse.report.summary import print_scores
from coparse.system.atomic import atomic


def main(cfg: DictConfig) -> float:
    if cfg.run is None:
        raise CoparseError("Give run=, the folder that out= named.")
    out = cfg.out and Path(cfg.out).expanduser()
    if out and out.exists():
        raise CoparseError(f"{out} is there already. Choose another out=.")
    metrics = evaluate(cfg.run, cfg.truth, cfg.dataset)
    print_scores(metrics, by_class=True)
    if out:
        with atomic(out) as partial:
            partial.write_text(json.dumps(metrics, indent=1) + "\n")
    return metrics["mIoU"]
