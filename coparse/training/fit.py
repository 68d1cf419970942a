"""Train a scene classifier."""

import json
import logging
import os
import warnings
from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import asdict
from pathlib import Path
from typing import Any

import pytorch_lightning as pl
import torch
from lightning_fabric.utilities.exceptions import MisconfigurationException
from pytorch_lightning.loggers import CSVLogger

from coparse.checks import check_whole
from coparse.errors import CoparseError
from coparse.networks.backbones import build_backbone
from coparse.networks.classes import CLASSES
from coparse.networks.classifier import Classifier
from coparse.system.devices import choose_device, choose_dtype
from coparse.system.progress import console
from coparse.training.checkpoints import Checkpoints
from coparse.training.data import SceneData, survey
from coparse.training.lmsun import find_examples
from coparse.training.module import SceneModule
from coparse.training.recipe import Recipe
from coparse.training.tracking import MaskLogger, wandb_logger


def fit(
    classifier: str,
    data: Path,
    out: Path,
    recipe: Recipe,
    *,
    seed: int = 0,
    resume: bool = False,
    device: str = "auto",
    devices: int = 1,
    num_nodes: int = 1,
    precision: str = "auto",
    workers: int = 0,
    wandb: Mapping[str, Any] | None = None,
) -> dict[str, float]:
    """Train "detailed" or "generalized" into out/best.ckpt, and return that checkpoint's validation scores in percent.

    wandb holds the project, entity and mode of a Weights & Biases run; without it nothing leaves the machine.
    """
    if classifier not in CLASSES:
        raise CoparseError(f"classifier={classifier} cannot be trained. Choose {' or '.join(CLASSES)}.")
    check_whole("seed", seed, 0, 2**32 - 1)
    check_whole("workers", workers, 0)
    check_whole("num_nodes", num_nodes, 1)
    classes, (train, held_out) = CLASSES[classifier], find_examples(data)
    # Through JSON, as a checkpoint that holds anything but plain data cannot be loaded as weights only.
    settings = {f"network.{name}": value for name, value in json.loads(json.dumps(asdict(recipe))).items()}
    settings |= {"classifier": classifier, "seed": seed}
    checkpoints = Checkpoints(out)
    last = checkpoints.resume_from(settings) if resume else None
    if device == "auto":  # Lightning's own choice takes a GPU that torch cannot use
        device = choose_device(device, int(os.environ.get("LOCAL_RANK", 0))).type
    trainer = _trainer(checkpoints, recipe.epochs, device, devices, num_nodes, precision)
    if trainer.world_size > min(len(train), len(held_out)):
        raise CoparseError(f"{data} has too few images to give some to {trainer.world_size} processes. Lower devices=.")
    try:
        out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise CoparseError(f"{out} cannot be made a folder ({error.strerror}). Choose another with out=.") from error
    shares, unknown = survey(train, classes)
    unknown |= survey(held_out, classes)[1]
    if unknown and trainer.is_global_zero:
        console.print(f"Not in the table of synonyms, so trained as object: {', '.join(sorted(unknown))}.")

    pl.seed_everything(seed, workers=True, verbose=False)
    spec = {key: value for key, value in settings["network.backbone"].items() if value is not None}
    trunk = build_backbone(spec)
    network = Classifier(classes, spec, trunk.channels, recipe.hidden, None if recipe.frozen else trunk)
    module = SceneModule(network, recipe, shares, settings)
    tracked = wandb is not None and trainer.is_global_zero
    with wandb_logger(out, settings, **wandb or {}) if tracked else nullcontext() as logger, warnings.catch_warnings():
        if logger:
            trainer.loggers = [*trainer.loggers, logger]
            trainer.callbacks.append(MaskLogger(logger, held_out[:: trainer.world_size], classes))  # type: ignore[attr-defined]
        warnings.filterwarnings("ignore", ".*(does not have many workers|sync_dist=True|LeafSpec|logging interval)")
        try:
            trainer.fit(module, SceneData(train, held_out, network, recipe, workers), ckpt_path=last, weights_only=True)
        except (CoparseError, MisconfigurationException) as error:
            # A loader's worker puts its traceback before the message.
            raise CoparseError(str(error).rpartition("CoparseError: ")[2].strip()) from error
    return checkpoints.best


def _trainer(
    checkpoints: Checkpoints, epochs: int, device: str, devices: int, num_nodes: int, precision: Any
) -> pl.Trainer:
    for name in ("pytorch_lightning", "lightning_fabric"):
        logging.getLogger(name).setLevel(logging.WARNING)
    try:
        return pl.Trainer(
            accelerator=device,
            devices=devices,
            num_nodes=num_nodes,
            # A trunk may have layers past the features that the head reads.
            strategy="auto" if devices == num_nodes == 1 else "ddp_find_unused_parameters_true",
            precision=_fastest_precision(device) if precision == "auto" else precision,
            max_epochs=epochs,
            logger=CSVLogger(checkpoints.out, name="logs"),
            callbacks=[checkpoints],
            use_distributed_sampler=False,
            num_sanity_val_steps=0,
            enable_model_summary=False,
        )
    except (MisconfigurationException, TypeError, ValueError) as error:
        raise CoparseError(
            f"Cannot train with device={device} devices={devices} precision={precision}: {' '.join(str(error).split())}"
        ) from error


def _fastest_precision(device: str) -> Any:
    """Mixed precision on a GPU, and on a CPU only if it has bf16 instructions: without them bf16 is slower."""
    where = torch.device("cuda" if device != "cpu" and torch.cuda.is_available() else "cpu")
    if choose_dtype("auto", where) == torch.bfloat16:
        return "bf16-mixed"
    return "16-mixed" if where.type == "cuda" else "32-true"
