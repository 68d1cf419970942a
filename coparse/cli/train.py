"""`coparse train`."""

import shlex
import sys
from pathlib import Path
from typing import Any

from hydra.core.hydra_config import HydraConfig
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf

from coparse.cli.arguments import written
from coparse.errors import CoparseError
from coparse.system.progress import console
from coparse.training.recipe import Recipe


def main(cfg: DictConfig) -> float:
    """Train, and return the best validation mIoU."""
    options: Any = OmegaConf.to_container(cfg, resolve=True, throw_on_missing=True)
    if options["data"] is None or options["out"] is None:
        raise CoparseError("data= and out= must each name a folder.")
    data, out = (Path(str(options.pop(name))).expanduser() for name in ("data", "out"))
    if HydraConfig.get().mode == RunMode.MULTIRUN:
        out /= str(HydraConfig.get().job.num)
    recipe, logger = Recipe(**options.pop("network")), options.pop("logger")
    wandb = logger if logger.pop("name") == "wandb" else None

    from pytorch_lightning.utilities import rank_zero_only

    from coparse.training.fit import fit

    best = fit(data=data, out=out, recipe=recipe, wandb=wandb, **options)
    miou, constant = best["val/miou"], best["val/constant_miou"]
    if rank_zero_only.rank == 0:  # type: ignore[attr-defined]
        console.print(f"Validation mIoU {miou:.1f}, where a constant prediction gets {constant:.1f}. To use it:")
        print(infer_command(out / "best.ckpt", recipe))
    return miou


def infer_command(checkpoint: Path, recipe: Recipe) -> str:
    """The command that uses a checkpoint. It names the backbone if that saves a network, or needs the user's trust."""
    from coparse.networks.backbones import DINOV2, is_own_backbone

    overrides = [f"checkpoint={written(str(checkpoint))}"]
    if not is_own_backbone(recipe.backbone) or (recipe.frozen and recipe.backbone["_target_"] == DINOV2["_target_"]):
        for key, value in ({"name": None} | dict(recipe.backbone)).items():
            if value != DINOV2.get(key):
                overrides.append(f"{'' if key in DINOV2 else '+'}backbone.{key}={written(value)}")
    installed = Path(sys.argv[0]).stem == "coparse"
    return shlex.join([*(("coparse", "infer") if installed else ("python", "infer.py")), *overrides])
