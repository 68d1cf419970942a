"""A training run's best.ckpt and last.ckpt."""

from collections.abc import Mapping
from itertools import count
from pathlib import Path
from typing import Any

import pytorch_lightning as pl
from pytorch_lightning.callbacks import Checkpoint

from coparse.errors import CoparseError
from coparse.networks.classifier import read_checkpoint
from coparse.system.atomic import atomic
from coparse.system.progress import console
from coparse.system.storage import storage_errors

BEST, LAST = "best.ckpt", "last.ckpt"


class Checkpoints(Checkpoint):
    """Keeps the weights with the best validation mIoU, and all that is needed to resume after the last epoch.

    Lightning's own ModelCheckpoint forgets its best score when the folder moves, and overwrites an earlier run.
    """

    def __init__(self, out: Path) -> None:
        self.out = out
        self.best: dict[str, float] = {}

    def resume_from(self, settings: Mapping[str, Any]) -> Path:
        """Return last.ckpt, having checked that it was trained with the same settings, but for the epochs."""
        last = self.out / LAST
        if not last.is_file():
            raise CoparseError(
                f"{last} does not exist, so there is nothing to resume. Drop resume=true, or check out=."
            )
        earlier = read_checkpoint(last)[0].get("settings", {})
        for name, value in settings.items():
            if name != "network.epochs" and earlier.get(name) != value:
                raise CoparseError(f"{last} was trained with {name}={earlier.get(name)}. Give that again to resume.")
        return last

    def on_train_epoch_end(self, trainer: pl.Trainer, module: pl.LightningModule) -> None:
        if not self.best and trainer.is_global_zero:
            self._set_earlier_run_aside()
        scores = {name: float(value) for name, value in trainer.callback_metrics.items() if name.startswith("val/")}
        if not self.best or scores["val/miou"] > self.best["val/miou"]:
            self.best = scores
            self._save(trainer, BEST, weights_only=True)
        self._save(trainer, LAST, weights_only=False)

    def _save(self, trainer: pl.Trainer, name: str, weights_only: bool) -> None:
        if trainer.is_global_zero:
            with storage_errors(out=self.out), atomic(self.out / name) as partial:
                trainer.save_checkpoint(partial, weights_only)
        else:
            trainer.save_checkpoint(self.out / name, weights_only)  # writes nothing, but all processes must take part

    def _set_earlier_run_aside(self) -> None:
        if earlier := [self.out / name for name in (BEST, LAST) if (self.out / name).exists()]:
            aside = next(folder for number in count(1) if not (folder := self.out / f"earlier-{number}").exists())
            aside.mkdir()
            for path in earlier:
                path.rename(aside / path.name)
            console.print(f"Moved the earlier run's checkpoints to {aside}.")

    def state_dict(self) -> dict[str, Any]:
        return self.best

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self.best = state_dict
