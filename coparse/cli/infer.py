"""`coparse infer`."""

import os
import re
import secrets
from collections.abc import Callable, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

from filelock import FileLock
from hydra.core.hydra_config import HydraConfig
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf

from coparse.api import parse
from coparse.cli.arguments import quoted, unquoted
from coparse.errors import CoparseError
from coparse.report.summary import print_summary
from coparse.report.sweep import summarise_sweep
from coparse.report.tracking import log_run
from coparse.system.files import natural_key
from coparse.system.wandb_runs import check_login


def main(cfg: DictConfig) -> float:
    """Make one run, and return what a sweeper maximises: its leading score or, without truth, its mean confidence."""
    # torch's idle threads spin by default, which on a busy machine makes learning ten times slower.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    options: Any = OmegaConf.to_container(cfg, resolve=True)
    hydra, logger, group = HydraConfig.get(), options.pop("logger"), None
    if hydra.mode == RunMode.MULTIRUN:
        options |= {"out": Path(hydra.sweep.dir, str(hydra.sweep.subdir)), "report": False}
        group = Path(hydra.sweep.dir).name
    if tracked := logger.pop("name") == "wandb":
        check_login(logger["mode"])
    run = parse(**options)
    if run.seconds:  # of several processes, only the first has them
        if options["videos"] is None and options["dataset"] in (None, "demo"):
            print("The demo's clips are camera moves over photographs that ship with scikit-image.")
        print_summary(run, run.seconds)
        if tracked:
            log_run(run, group=group, **logger)
    if run.failed:
        raise CoparseError(
            f"{len(run.failed)} of {len(run.failed) + len(run.videos)} videos failed. The rest are done."
        )
    metrics = run.metrics or {}
    return next((metrics[name] for name in ("objectIoU", "mIoU") if metrics.get(name) is not None), run.mean_confidence)


def with_output(launch: Callable[..., None], arguments: Sequence[str], sweep: bool) -> None:
    """Launch into out=, or into a new folder named for the time, and end a sweep with its table."""
    given = [argument for argument in arguments if re.match(r"\+*(out|hydra\.sweep\.dir)=", argument)]
    named = unquoted(given[-1].partition("=")[2]) if given else ""
    fresh = f"runs/{datetime.now():%Y-%m-%d_%H-%M-%S}_{secrets.token_hex(3)}"  # runs may start in the same second
    out = Path(fresh if named in ("", "null") else named).expanduser()

    def finished() -> set[tuple[Path, int]]:
        return {(path.parent, path.stat().st_mtime_ns) for path in out.glob("*/run.json")} if sweep else set()

    earlier, others = finished(), [argument for argument in arguments if argument not in given]
    # Hydra takes its overrides in one unbroken run, between or after its own flags.
    first = next((at for at, argument in enumerate(others) if "=" in argument and argument[0] != "-"), len(others))
    try:
        launch(*others[:first], f"out={quoted(str(out))}", *others[first:])
    finally:
        if jobs := sorted((folder for folder, _ in finished() - earlier), key=lambda folder: natural_key(folder.name)):
            with FileLock(out / ".coparse-sweep.lock"):  # under torchrun or srun, every process comes here
                summarise_sweep(out, jobs)
