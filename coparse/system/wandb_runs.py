"""Open runs in Weights & Biases, for training and for inference alike. It never prompts."""

from typing import Any

from coparse.errors import CoparseError


def check_login(mode: str) -> Any:
    """Return the mode to use. Refuse, without a prompt, to go online with no login. Call it before the work too."""
    import wandb

    if mode not in ("online", "offline", "disabled"):
        raise CoparseError(f"logger.mode={mode} cannot be used. Give online, offline or disabled.")
    if mode == "online":  # WANDB_MODE and `wandb offline` can still keep a run on this machine
        mode = wandb.setup().settings.mode
    if mode == "online" and not wandb.login(prompt=False, verify=False):
        raise CoparseError("wandb has no login. Run `wandb login`, set WANDB_API_KEY, or give logger.mode=offline.")
    return mode


def new_run(mode: str, **options: Any) -> Any:
    """Start a run of its own, to use in a with block. A run that the caller has open stays theirs."""
    import wandb

    return wandb.init(mode=check_login(mode), reinit="create_new", **options)
