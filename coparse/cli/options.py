"""From Hydra's config to a function's arguments."""

from typing import Any

from omegaconf import DictConfig, OmegaConf

from coparse.errors import CoparseError


def read_options(cfg: DictConfig, command: str, **required: str) -> Any:
    """The options as plain values. required holds an example of each one that the command cannot do without."""
    if any(cfg[name] is None for name in required):
        *others, last = (f"{name}=" for name in required)
        example = " ".join(f"{name}={value}" for name, value in required.items())
        names = f"{', '.join(others)} and {last}" if others else last
        raise CoparseError(f"Give {names}, as in: coparse {command} {example}")
    return OmegaConf.to_container(cfg, resolve=True)
