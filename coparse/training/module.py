"""The Lightning module that trains every classifier."""

import math
from typing import Any

import pytorch_lightning as pl
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from coparse.annotations.masks import VOID
from coparse.errors import CoparseError
from coparse.networks.classifier import Classifier
from coparse.training.recipe import Recipe
from coparse.training.views import Batch

WARM_UP = 0.05  # of all steps


def class_ious(confusion: Tensor) -> Tensor:
    """Each class's IoU from (truth, prediction) counts. A class absent from the truth gets NaN."""
    hits, truth = confusion.diagonal(), confusion.sum(dim=1)
    return (hits / (truth + confusion.sum(dim=0) - hits)).masked_fill(truth == 0, torch.nan)


def constant_miou(confusion: Tensor) -> Tensor:
    """The mIoU of giving every pixel the commonest class, which is the best that a constant can do."""
    truth = confusion.sum(dim=1)
    return truth.max() / truth.sum() / truth.count_nonzero()


class SceneModule(pl.LightningModule):
    """Class-balanced cross-entropy at the network's stride, and validation mIoU at the labels' own size."""

    def __init__(self, classifier: Classifier, recipe: Recipe, shares: Tensor, settings: dict[str, Any]) -> None:
        super().__init__()
        self.classifier, self.recipe, self.settings = classifier.train(), recipe, settings
        weights = shares.clamp(min=1e-3) ** -recipe.balance
        weights[classifier.classes.index("object")] *= recipe.object_weight
        self.weights = nn.Buffer(weights / (weights @ shares), persistent=False)  # the average pixel weighs 1

    def forward(self, batch: Batch) -> Tensor:
        if "features" in batch:
            return self.classifier.head(batch["features"].float()).float()
        return self.classifier(batch["image"]).float()

    def training_step(self, batch: Batch) -> Tensor:
        loss = F.cross_entropy(self(batch), batch["target"], self.weights)
        self.log("train/loss", loss, prog_bar=True, on_step=False, on_epoch=True, sync_dist=True)
        return loss

    def on_validation_epoch_start(self) -> None:
        count = len(self.classifier.classes)
        self.confusion = torch.zeros(count, count, dtype=torch.long, device=self.device)

    def validation_step(self, batch: Batch) -> Tensor:
        truth, count, logits = batch["target"].long(), len(self.confusion), self(batch)
        if not logits.isfinite().all():
            raise CoparseError("Training diverged. Lower network.lr and network.trunk_lr, or use precision=32.")
        predicted = F.interpolate(logits, truth.shape[1:], mode="bilinear").max(dim=1).indices
        self.confusion += (truth * count + predicted)[truth != VOID].bincount(minlength=count**2).view(count, count)
        return predicted

    def on_validation_epoch_end(self) -> None:
        confusion = self.trainer.strategy.reduce(self.confusion, reduce_op="sum")
        ious = class_ious(confusion)
        named = zip(self.classifier.classes, ious, strict=True)
        self.log("val/miou", 100 * ious.nanmean(), prog_bar=True)
        self.log("val/constant_miou", 100 * constant_miou(confusion))
        self.log_dict({f"val/iou/{name}": 100 * iou for name, iou in named if not iou.isnan()})

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoint["coparse"] = self.classifier.record() | {"settings": self.settings}

    def configure_optimizers(self) -> Any:
        groups = [{"params": self.classifier.head.parameters(), "lr": self.recipe.lr}]
        if not self.classifier.shares_trunk:
            groups.append({"params": self.classifier.trunk.parameters(), "lr": self.recipe.trunk_lr})
        optimizer = torch.optim.AdamW(groups, weight_decay=self.recipe.weight_decay, fused=True)
        steps = self.trainer.estimated_stepping_batches

        def warm_cosine(step: int) -> float:
            return min((step + 1) / (WARM_UP * steps), (1 + math.cos(math.pi * step / steps)) / 2)

        scheduler = torch.optim.lr_scheduler.LambdaLR(optimizer, warm_cosine)
        return {"optimizer": optimizer, "lr_scheduler": {"scheduler": scheduler, "interval": "step"}}
