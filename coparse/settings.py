"""The settings of a run, typed and checked. Their defaults and meanings are in conf/settings.yaml."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from omegaconf import DictConfig, ListConfig, OmegaConf
from omegaconf.errors import ConfigKeyError, OmegaConfBaseException
from platformdirs import user_cache_path

from coparse.checks import check_choice, check_names, check_range
from coparse.errors import CoparseError, did_you_mean

_PACKAGE = Path(__file__).resolve().parent
CONF = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parent / "conf"  # a wheel, or a checkout


@dataclass
class Describe:
    patches: int
    keyframes: float
    crops: int
    features: str

    def __post_init__(self) -> None:
        check_range("describe.patches", self.patches, 16, 8192)
        check_range("describe.keyframes", self.keyframes, 0.01)
        check_range("describe.crops", self.crops, 1, 256)
        check_choice("describe.features", self.features, "backbone", "vgg")


@dataclass
class Objects:
    find: bool
    detector: str | None
    proposals: float
    most: int
    side: int
    drift: float

    def __post_init__(self) -> None:
        check_range("objects.proposals", self.proposals, 0.01)
        check_range("objects.most", self.most, 1, 300)
        check_range("objects.drift", self.drift, 0.001)
        if self.side not in range(224, 1025, 32):
            raise CoparseError(f"objects.side={self.side} is not a multiple of 32 from 224 to 1024.")


@dataclass
class Select:
    objective: str
    lam: float
    n: int
    sigma: float
    pool: int

    def __post_init__(self) -> None:
        check_choice("select.objective", self.objective, "coverage", "sum")
        check_range("select.lam", self.lam, 0)
        check_range("select.n", self.n, 1, 1000)
        check_range("select.sigma", self.sigma, 0)
        check_range("select.pool", self.pool, 1)


@dataclass
class Match:
    top: int | None
    k: int

    def __post_init__(self) -> None:
        if self.top is not None:
            check_range("match.top", self.top, 1)
        check_range("match.k", self.k, 0)


@dataclass
class Paint:
    refine: bool


@dataclass
class Settings:
    backbone: dict[str, Any]
    classifier: str
    checkpoint: str | None
    text: bool
    describe: Describe
    objects: Objects
    supervoxels: dict[str, int | None]
    method: dict[str, Any]
    select: Select
    match: Match
    paint: Paint
    seed: int
    device: str
    precision: str
    devices: int
    num_nodes: int
    cache: str | None
    cache_gb: float

    def __post_init__(self) -> None:
        self.backbone = {name: value for name, value in self.backbone.items() if value is not None}
        check_choice("classifier", self.classifier, "detailed", "generalized", "none")
        check_choice("precision", self.precision, "auto", "fp32", "bf16")
        for name, low in (("seed", 0), ("devices", 1), ("num_nodes", 1), ("cache_gb", 0)):
            check_range(name, getattr(self, name), low, 2**32)
        if self.describe.features == "vgg" and self.paint.refine:
            raise CoparseError("describe.features=vgg describes whole supervoxels, so it needs paint.refine=false.")


def load_settings(
    quality: str = "balanced", method: Any = None, experiment: str | None = None, **options: Any
) -> Settings:
    """Lay the named files of conf/, and then the options, over the defaults.

    method is a name, or a mapping of a method's values that may hold its "name" or another "_target_".
    """
    chosen = _group("experiment", experiment) if experiment else OmegaConf.create()
    overrides = chosen.pop("defaults", None)  # Hydra's way for an experiment to choose the method
    implied = overrides[0]["override /method"] if overrides else "coparse"
    defaults = DictConfig(OmegaConf.load(CONF / "settings.yaml"))
    if method is None or isinstance(method, str):
        method = {} if method is None else {"name": method}
    for name, value in (options | {"method": method}).items():
        if (name == "method" or isinstance(defaults.get(name), DictConfig)) and not isinstance(value, Mapping):
            raise CoparseError(f"{name}={value}: {name} is a group of options. Set one as {name}.option=value.")
    check_names(options.get("supervoxels", ()), defaults.supervoxels, "supervoxels.")
    if "_target_" in options.get("backbone", ()):  # a class of its own does not inherit the default's name
        options["backbone"] = {"name": None, **options["backbone"]}
    method = dict(method)
    if "_target_" not in method:
        method = dict(_group("method", method.pop("name", implied))) | method
    return _merged(defaults, _group("quality", quality), chosen, {"method": method} | options)


def _merged(*layers: Any) -> Settings:
    """Merge the layers and check the result. Text in the last one is taken as it is."""
    try:
        merged = OmegaConf.merge(OmegaConf.structured(Settings), *layers[:-1], literal(layers[-1]))
        settings: Any = OmegaConf.to_object(merged)
    except ConfigKeyError as error:
        known = vars(error.object_type).get("__annotations__", ())
        raise CoparseError(f"There is no option {error.full_key}.{did_you_mean(str(error.key), known)}") from error
    except OmegaConfBaseException as error:
        raise CoparseError(f"{error.full_key}: {str(error).splitlines()[0]}.") from error
    return settings


def cache_root(folder: str | Path | None) -> Path:
    return Path(folder).expanduser().absolute() if folder else user_cache_path("coparse")


def method_names() -> dict[str, str]:
    """The name of each of coparse's own methods, by its _target_."""
    return {_group("method", path.stem)._target_: path.stem for path in (CONF / "method").glob("*.yaml")}


def _group(group: str, name: str) -> DictConfig:
    check_choice(group, name, *sorted(path.stem for path in (CONF / group).glob("*.yaml")))
    return DictConfig(OmegaConf.load(CONF / group / f"{name}.yaml"))


def literal(value: Any) -> Any:
    """Turn paths into text, and keep OmegaConf from reading ${...} in it."""
    if isinstance(value, Mapping):
        return {key: literal(item) for key, item in value.items()}
    if isinstance(value, list | tuple | ListConfig):
        return [literal(item) for item in value]
    return re.sub(r"(\\*)\$\{", r"\1\1\\${", str(value)) if isinstance(value, str | Path) else value
