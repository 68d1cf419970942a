"""Training runs in Weights & Biases."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pytorch_lightning as pl
from pytorch_lightning.loggers import WandbLogger

from coparse.annotations.masks import VOID
from coparse.errors import CoparseError
from coparse.system.wandb_runs import new_run
from coparse.training.lmsun import Example, read_example

SHOWN = 8  # validation images logged after each epoch


@contextmanager
def wandb_logger(
    out: Path, config: Mapping[str, Any], project: str, entity: str | None, mode: str
) -> Iterator[WandbLogger]:
    """Yield the logger of a new run, and finish that run, so that each job of a sweep has its own."""
    import wandb

    try:
        run = new_run(mode, project=project, entity=entity, job_type="train", dir=out, config=dict(config))
    except wandb.Error as error:
        raise CoparseError(f"wandb: {error} Give logger.mode=offline to train without its server.") from error
    with run:
        run.define_metric("*", step_metric="trainer/global_step")
        yield WandbLogger(experiment=run)


class MaskLogger(pl.Callback):
    """Logs the predicted and the true masks over the first validation images."""

    def __init__(self, logger: WandbLogger, examples: Sequence[Example], classes: Sequence[str]) -> None:
        self.logger, self.examples, self.classes = logger, examples[:SHOWN], classes

    def on_validation_batch_end(
        self, trainer: pl.Trainer, module: Any, outputs: Any, batch: Any, batch_idx: int, dataloader_idx: int = 0
    ) -> None:
        if batch_idx < len(self.examples):
            image, truth = read_example(self.examples[batch_idx], self.classes)
            legend = dict(enumerate(self.classes)) | {VOID: "void"}
            masks = {"prediction": outputs[0].byte().cpu().numpy(), "truth": truth}
            layers = {name: {"mask_data": mask, "class_labels": legend} for name, mask in masks.items()}
            self.logger.log_image(f"val/masks/{batch_idx}", [image], step=trainer.global_step, masks=[layers])
