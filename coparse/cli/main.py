"""The `coparse` command. Each sub-command is a file in conf/ and a module here whose main takes that config."""

import atexit
import gc
import os
import sys
from importlib import import_module
from io import TextIOWrapper
from typing import Any

import hydra
from hydra.errors import ConfigCompositionException, HydraException, OverrideParseException
from omegaconf import DictConfig
from omegaconf.errors import OmegaConfBaseException

from coparse.cli import usage
from coparse.cli.arguments import quote_text
from coparse.errors import CoparseError
from coparse.settings import CONF
from coparse.system.storage import storage_errors


def main(command: str | None = None) -> None:
    """Run a sub-command, by default the first argument. A fault that the user can mend gets no traceback."""
    typed = list(sys.argv)
    _escape_unprintable()
    # Collecting among the objects that importing torch makes, and once more at exit, would take over half a second.
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)
    try:
        _run(*([command, *typed[1:]] if command else typed[1:] or ["--help"]), typed=typed)
    except (ConfigCompositionException, OverrideParseException) as error:
        sys.exit(usage.explain(error, command or typed[1], typed[1:]))
    except (HydraException, OmegaConfBaseException) as error:
        sys.exit(str(error).partition("\nSee https://")[0])
    except (CoparseError, OSError) as error:
        sys.exit(_message(error))
    except KeyboardInterrupt:
        print("Stopped. The same command will reuse whatever was cached.", file=sys.stderr)
        sys.exit(130)
    finally:
        sys.argv = typed


def _escape_unprintable() -> None:
    """Print a character that stdout's encoding lacks as its escape, as stderr does. Windows' pipes are not UTF-8."""
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


def _message(error: Exception) -> str:
    advice = ". Mend that and give the command again: it will reuse whatever was cached."
    return f"{error}{advice if isinstance(error, OSError) else ''}"


def _run(command: str, *arguments: str, typed: list[str]) -> None:
    if command not in usage.COMMANDS or {"-h", "--help"} & set(arguments):
        print(usage.describe(command))
        return
    sweep = bool(usage.SWEEP & set(arguments))
    os.environ["HYDRA_FULL_ERROR"] = "1"  # so that errors reach main

    @hydra.main(config_path=str(CONF), config_name=command, version_base="1.3")
    def start(cfg: DictConfig) -> Any:
        _escape_unprintable()  # a launcher may run this in another process
        sys.argv = typed  # Lightning's Trainer starts its other processes from this
        try:
            with storage_errors(out=cfg.get("out") and str(cfg.out)):
                return import_module(f"coparse.cli.{command}").main(cfg)
        except (CoparseError, OSError) as error:
            if sweep:  # the other jobs go on, and Hydra names the one that failed
                raise
            sys.exit(_message(error))

    def launch(*overrides: str) -> None:
        sys.argv = [typed[0], *(quote_text(argument, sweep) for argument in overrides)]
        start()

    if command == "infer":
        import_module("coparse.cli.infer").with_output(launch, arguments, sweep)
    else:
        launch(*arguments)
