"""The Lightning data module."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pytorch_lightning as pl
import torch
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from coparse.errors import CoparseError
from coparse.networks.classifier import Classifier
from coparse.system.progress import track
from coparse.training.lmsun import Example, read_labels
from coparse.training.recipe import Recipe
from coparse.training.views import FRAME_AREA, Batch, Crops, Wholes

SURVEYED = 2000  # label files read to weigh the classes
REUSED_BYTES = 2 << 30  # the most that one process keeps of a frozen trunk's features


def survey(examples: Sequence[Example], classes: Sequence[str]) -> tuple[Tensor, set[str]]:
    """Return each class's share of an even sample of the images, and the names there that count as unseen objects."""
    shares, unknown = np.zeros(len(classes)), set()
    for example in examples[:: 1 + len(examples) // SURVEYED]:
        labels, names = read_labels(example.labels, classes)
        shares += np.bincount(labels.ravel(), minlength=len(classes))[: len(classes)] / labels.size
        unknown |= names
    if not shares.any():
        raise CoparseError(f"{examples[0].labels} and the files beside it label no pixel: `S` is 0 throughout.")
    return torch.from_numpy(shares / shares.sum()).float(), unknown


class SceneData(pl.LightningDataModule):
    """Gives each process its own part of the examples, so that validation counts each image exactly once.

    A frozen trunk's features are computed once and kept, if they fit in REUSED_BYTES. Otherwise every epoch reads
    and describes fresh crops.
    """

    trainer: pl.Trainer

    def __init__(
        self,
        train: Sequence[Example],
        held_out: Sequence[Example],
        classifier: Classifier,
        recipe: Recipe,
        workers: int,
    ) -> None:
        super().__init__()
        self.train, self.held_out = train, held_out
        self.classifier, self.recipe, self.workers = classifier, recipe, workers

    @cached_property
    def reuses_features(self) -> bool:
        pixels = len(self.train) * self.recipe.views * self.recipe.crop**2 + len(self.held_out) * FRAME_AREA
        cells = pixels / self.classifier.trunk.stride**2 / self.trainer.world_size
        fits = cells * (2 * self.classifier.channels + 4 * len(self.classifier.classes)) <= REUSED_BYTES
        return self.classifier.shares_trunk and self.recipe.views > 0 and fits

    def train_dataloader(self) -> DataLoader:
        rank, world = self.trainer.global_rank, self.trainer.world_size
        examples = list(self.train[rank::world][: len(self.train) // world])  # all processes take equally many steps
        examples *= self.recipe.views if self.reuses_features else 1
        crops = Crops(examples, self.classifier.classes, self.classifier.trunk.stride, self.recipe.crop)
        return self._loader(crops, self.recipe.batch_size, "training crops", shuffle=True)

    def val_dataloader(self) -> DataLoader:
        examples = self.held_out[self.trainer.global_rank :: self.trainer.world_size]
        wholes = Wholes(examples, self.classifier.classes, self.classifier.trunk.stride)
        return self._loader(wholes, 1, "validation images", shuffle=False)

    def _loader(self, views: Dataset, batch_size: int, name: str, shuffle: bool) -> DataLoader:
        if not self.reuses_features:
            return DataLoader(views, batch_size, shuffle=shuffle, num_workers=self.workers)
        batches: Any = DataLoader(views, batch_size, num_workers=self.workers)
        if self.trainer.is_global_zero:
            batches = track(batches, f"Describing the {name}", len(batches))
        described: Any = [item for batch in batches for item in self._describe(batch)]
        return DataLoader(described, batch_size, shuffle=shuffle)

    @torch.no_grad()
    def _describe(self, batch: Batch) -> list[Batch]:
        with self.trainer.precision_plugin.forward_context():
            features = self.classifier.trunk(batch["image"].to(self.trainer.strategy.root_device))
        # The clone frees a worker's shared memory, and the file descriptor that comes with it.
        pairs = zip(features.cpu().half(), batch["target"].clone(), strict=True)
        return [{"features": grid, "target": target} for grid, target in pairs]
