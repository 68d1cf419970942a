"""The scene classifiers: a head on a backbone, and the files that hold them."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
from safetensors import safe_open
from safetensors.torch import load_file, save
from torch import Tensor, nn

from coparse.checks import check_format
from coparse.errors import CoparseError
from coparse.networks.backbones import build_backbone, is_own_backbone
from coparse.networks.contract import Backbone
from coparse.system.atomic import atomic

FORMAT = 1
HEADS = Path(__file__).with_name("heads")
SHIPPED = ("detailed", "generalized")


class Classifier(nn.Module):
    """A fully convolutional network: (B, 3, H, W) RGB in 0..1 to (B, classes, H / stride, W / stride) logits.

    Given a trunk, the classifier owns it, and trains and stores it. Without one it shares the unchanged backbone that
    the spec names: `head` then works on that backbone's cached patches, and only `forward` ever builds it.
    """

    def __init__(
        self,
        classes: Sequence[str],
        backbone_spec: Mapping[str, Any],
        channels: int,
        hidden: int = 0,
        trunk: Backbone | None = None,
    ) -> None:
        super().__init__()
        self.classes, self.backbone_spec = tuple(classes), dict(backbone_spec)
        self.channels, self.hidden = channels, hidden
        self.shares_trunk, self.own_trunk = trunk is None, trunk
        score = nn.Conv2d(hidden or channels, len(classes), 1)
        nn.init.zeros_(score.weight)  # so that the first steps do not shake a pretrained trunk
        self.head = nn.Sequential(nn.Conv2d(channels, hidden, 1), nn.GELU(), score) if hidden else nn.Sequential(score)

    @property
    def trunk(self) -> Backbone:
        """The backbone, on the head's device and in its precision."""
        if self.own_trunk is not None:
            return self.own_trunk
        return self._shared_trunk.to(next(self.head.parameters()))

    @cached_property
    def _shared_trunk(self) -> Backbone:  # not a submodule, so it is never trained or stored
        return build_backbone(self.backbone_spec).requires_grad_(False)

    def forward(self, images: Tensor) -> Tensor:
        return self.head(self.trunk(images))

    def record(self) -> dict[str, Any]:
        """The plain data that rebuilds this classifier around its weights."""
        return {
            "format": FORMAT,
            "classes": list(self.classes),
            "backbone": self.backbone_spec,
            "channels": self.channels,
            "hidden": self.hidden,
            "shares_trunk": self.shares_trunk,
        }

    @cached_property
    def fingerprint(self) -> str:
        """The SHA-256 of the record and of the weights as they were loaded."""
        digest = hashlib.sha256(json.dumps(self.record(), sort_keys=True).encode())
        for tensor in self.state_dict().values():
            digest.update(tensor.cpu().float().contiguous().numpy().data)
        return digest.hexdigest()

    def save(self, path: Path, **provenance: Any) -> None:
        """Write a safetensors file that load_classifier reads. provenance says how the weights were made."""
        weights = {name: tensor.contiguous() for name, tensor in self.state_dict().items()}
        with atomic(path) as partial:  # safetensors' own save_file ignores the umask
            partial.write_bytes(save(weights, {"coparse": json.dumps(self.record() | provenance)}))


def load_classifier(source: str | Path, trusted: Mapping[str, Any] | None = None) -> Classifier:
    """Load "detailed" or "generalized", which ship with the package, or a checkpoint that train.py wrote.

    A file runs no code. If it names a backbone other than coparse's own, trusted must be that same spec.
    """
    path = HEADS / f"{source}.safetensors" if source in SHIPPED else Path(source).expanduser()
    record, weights = read_checkpoint(path)
    try:
        spec = dict(record["backbone"])
        own = is_own_backbone(spec)
        if not own and spec != {key: value for key, value in (trusted or {}).items() if value is not None}:
            raise CoparseError(
                f"{path} asks for the backbone {json.dumps(spec)}, which may run code that is not coparse's. "
                "If you trust it, give the same values as backbone._target_=... and so on (in Python, trusted=...)."
            )
        # The file holds a fine-tuned trunk whole, so the pretrained weights need not be here.
        trunk = None if record["shares_trunk"] else build_backbone(spec | {"pretrained": False} if own else spec)
        classifier = Classifier(record["classes"], spec, record["channels"], record["hidden"], trunk)
        classifier.load_state_dict(weights)
    except (KeyError, TypeError, ValueError, RuntimeError) as error:
        raise CoparseError(f"{path} is damaged: its weights do not fit the network it names. Train again.") from error
    _ = classifier.fingerprint  # fixed now, before any change of precision
    return classifier.requires_grad_(False).eval()


def read_checkpoint(path: Path) -> tuple[dict[str, Any], dict[str, Tensor]]:
    """Return the record and the weights in a Lightning checkpoint or a safetensors file, read as data only."""
    if not path.is_file():
        raise CoparseError(f"{path}: no such checkpoint. Give the best.ckpt that train.py wrote.")
    try:
        if path.suffix == ".safetensors":
            with safe_open(path, "pt") as file:
                record, weights = json.loads(file.metadata()["coparse"]), load_file(path)
        else:
            saved = torch.load(path, map_location="cpu", weights_only=True, mmap=True)
            record = saved["coparse"]
            weights = {name.removeprefix("classifier."): tensor for name, tensor in saved["state_dict"].items()}
        found = int(record["format"])
    except Exception as error:  # damage surfaces as almost any error of zip, pickle or safetensors
        raise CoparseError(
            f"{path} is damaged, holds more than weights, or was not written by train.py. Copy it or train it again."
        ) from error
    check_format(path, found, FORMAT)
    return record, weights
