"""What a run learned, as it is kept in model/: weights in safetensors, and all else in JSON."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from coparse.annotations.legend import Legend
from coparse.checks import check_format
from coparse.errors import CoparseError
from coparse.settings import Settings, load_settings, method_names
from coparse.system.text import existing, read_json

if TYPE_CHECKING:
    from torch import Tensor

    from coparse.networks.classifier import Classifier

FORMAT = 2
KEPT = ("backbone", "classifier", "checkpoint", "text", "supervoxels", "select", "match", "paint")


@dataclass(frozen=True)
class Model:
    """A saved model. Opening it reads only its JSON, so that a fault in the tags shows before torch is imported."""

    folder: Path
    record: Mapping[str, Any]
    legend: Legend
    complete: bool

    @classmethod
    def open(cls, path: str | Path) -> "Model":
        """path is a run's folder, or its model/."""
        path = existing(path, "model=")
        folder = path if (path / "model.json").is_file() else path / "model"
        if not (folder / "model.json").is_file():
            raise CoparseError(f"{path}: holds no model. Give the folder that an earlier run's out= named.")
        record = read_json(folder / "model.json")
        try:
            check_format(folder, record["format"], FORMAT)
            kept = {name: record["settings"][name] for name in (*KEPT, "features")}
            if not all(isinstance(part, dict) for part in (kept["backbone"], record["method"], record["weights"])):
                raise TypeError("a mapping is missing")
            return cls(folder, record, Legend.from_record(record["legend"]), bool(record["complete"]))
        except (KeyError, TypeError, ValueError) as error:
            raise CoparseError(f"{folder / 'model.json'} is damaged. Copy it again.") from error

    def settings(self, given: Settings) -> Settings:
        """The given settings, with those that the model depends on taken from it. A model runs no code of its own."""
        from coparse.networks.backbones import is_own_backbone

        kept, method = self.record["settings"], self.record["method"]
        if not is_own_backbone(kept["backbone"]) and kept["backbone"] != given.backbone:
            raise self._untrusted("backbone", kept["backbone"])
        if method.get("_target_", given.method["_target_"]) != given.method["_target_"]:
            raise self._untrusted("method", method)
        options = asdict(given) | {name: kept[name] for name in KEPT} | {"method": method}
        options["describe"]["features"] = kept["features"]
        settings, usual = load_settings(**options), load_settings()
        for name in ("method", *(name for name in KEPT if name != "checkpoint")):
            if getattr(given, name) not in (getattr(settings, name), getattr(usual, name)):
                raise CoparseError(f"{self.folder} fixes {name}, which cannot be changed with model=. Leave it out.")
        if (head := self.folder / "classifier.safetensors").exists():
            return replace(settings, checkpoint=str(head))
        return replace(settings, checkpoint=settings.checkpoint and (given.checkpoint or settings.checkpoint))

    def tensors(self, weights: Mapping[str, str]) -> "dict[str, Tensor]":
        """What was learned, which holds only for the networks that it was learned with."""
        from safetensors import SafetensorError
        from safetensors.torch import load

        from coparse.networks.backbones import DINOV2, DINOV2_REPO
        from coparse.networks.hub import are_weights_of

        from_hub = self.record["settings"]["backbone"] == DINOV2
        for name, digest in self.record["weights"].items():
            differs = name in ("backbone", "classifier") and weights.get(name) != digest
            if differs and not (name == "backbone" and from_hub and are_weights_of(DINOV2_REPO, digest)):
                raise CoparseError(f"{self.folder} was learned with other weights for its {name}. Give those again.")
        try:
            return load((self.folder / "model.safetensors").read_bytes())
        except (OSError, SafetensorError) as error:
            raise CoparseError(f"{self.folder / 'model.safetensors'} is missing or damaged. Copy it again.") from error

    def _untrusted(self, part: str, spec: Mapping[str, Any]) -> CoparseError:
        return CoparseError(
            f"{self.folder} asks for the {part} {json.dumps(spec)}, which may run code that is not coparse's. "
            f"If you trust it, give the same values as {part}._target_=... and so on."
        )


def save_model(
    folder: Path,
    tensors: "Mapping[str, Tensor]",
    settings: Settings,
    legend: Legend,
    complete: bool,
    classifier: "Classifier | None",
    weights: Mapping[str, str],
) -> None:
    """A head goes into the folder too. A classifier with a trunk of its own is too large, and is named by its path."""
    from safetensors.torch import save

    kept = {name: asdict(settings)[name] for name in KEPT} | {"features": settings.describe.features}
    if settings.checkpoint:
        kept["checkpoint"] = str(Path(settings.checkpoint).expanduser().absolute())
    method = dict(settings.method)
    if name := method_names().get(method["_target_"]):
        method = {"name": name} | {key: value for key, value in method.items() if key != "_target_"}
    record = {"format": FORMAT, "legend": legend.record(), "complete": complete, "method": method, "settings": kept}
    (folder / "model.json").write_text(json.dumps(record | {"weights": dict(weights)}, indent=1) + "\n")
    (folder / "model.safetensors").write_bytes(save({key: each.clone().contiguous() for key, each in tensors.items()}))
    if classifier and classifier.shares_trunk:
        classifier.save(folder / "classifier.safetensors")
