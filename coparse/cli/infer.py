"""`coparse infer`."""

from collections.abc import Callable, Sequence
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Any

from hydra.core.hydra_config import HydraConfig
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf

from coparse.api import parse
from coparse.errors import CoparseError
from coparse.media.files import natural_key
from coparse.progress import console
from coparse.results.summary import print_summary
from coparse.results.sweep import summarise_sweep
from coparse.results.tracking import check_login, log_run


def main(cfg: DictConfig) -> float:
    """Make one run, and return what a sweeper maximises: its leading score or, without truth, its mean confidence."""
    options: Any = OmegaConf.to_container(cfg, resolve=True, throw_on_missing=True)
    hydra, logger, group = HydraConfig.get(), options.pop("logger"), None
    if hydra.mode == RunMode.MULTIRUN:
        options |= {"out": hydra.runtime.output_dir, "report": False}
        group = Path(hydra.sweep.dir).name
    if tracked := logger.pop("name") == "wandb":
        check_login(logger["mode"])
    if options["videos"] is None and options["dataset"] in (None, "demo") and options["tags"] is None:
        console.print("The demo: short clips, made as camera moves over photographs that ship with scikit-image.")
    run = parse(**options)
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
    given = [argument.removeprefix("out=") for argument in arguments if argument.startswith("out=")]
    stamp = datetime.now().strftime("runs/%Y-%m-%d_%H-%M-%S")
    free = next(path for number in count() if not (path := Path(f"{stamp}-{number}" if number else stamp)).exists())
    out = Path(given[-1].strip("\"'")).expanduser() if given and given[-1] != "null" else free
    if sweep and "," in str(out):
        raise CoparseError(
            f"out={out}: a sweep has one folder, with no comma in its name. Each job gets its own in it."
        )

    def finished() -> set[tuple[Path, int]]:
        return {(path.parent, path.stat().st_mtime_ns) for path in out.glob("*/run.json")} if sweep else set()

    earlier, others = finished(), [argument for argument in arguments if not argument.startswith("out=")]
    first = next((at for at, argument in enumerate(others) if "=" in argument and argument[0] != "-"), len(others))
    try:
        launch(*others[:first], f"out={out}", *others[first:])
    finally:
        if jobs := sorted((folder for folder, _ in finished() - earlier), key=lambda folder: natural_key(folder.name)):
            summarise_sweep(out, jobs)
