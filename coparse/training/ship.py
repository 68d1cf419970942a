"""Copy a trained head into the package: `python -m coparse.training.ship CHECKPOINT "COMMAND" "DATA"`."""

import sys
from pathlib import Path

from coparse.errors import CoparseError
from coparse.networks.backbones import DINOV2
from coparse.networks.classifier import HEADS, load_classifier, read_checkpoint


def ship(checkpoint: Path, command: str, data: str, folder: Path = HEADS) -> Path:
    """Write the checkpoint's head under its classifier's name, with the command, settings and data that made it."""
    record = read_checkpoint(checkpoint)[0]
    if not record["shares_trunk"] or record["backbone"] != DINOV2:
        raise CoparseError(f"{checkpoint} is not a head on the frozen default backbone, and only those are shipped.")
    path = folder / f"{record['settings']['classifier']}.safetensors"
    load_classifier(checkpoint).save(path, command=command, settings=record["settings"], data=data)
    return path


if __name__ == "__main__":
    print(ship(Path(sys.argv[1]), sys.argv[2], sys.argv[3]))
