"""--help, and the message for a misspelt option. Both come from the files in conf/, so they cannot go stale."""

import re
from collections.abc import Iterator, Mapping
from importlib.metadata import version
from typing import Any

from hydra import compose, initialize_config_dir
from omegaconf import OmegaConf

from coparse.errors import CoparseError, did_you_mean
from coparse.settings import CONF

COMMANDS = sorted({path.stem for path in CONF.glob("*.yaml")} - {"common", "settings"})


def describe(command: str) -> str:
    """A command's file opens with a comment that is its help, and goes on to its options."""
    if command == "--version":
        return version("coparse")
    if command in ("-h", "--help"):
        lines = [f"  {name:<11} {_parts(name)[0].partition(chr(10))[0]}" for name in COMMANDS]
        return "\n".join(["coparse COMMAND option=value ...", "", *lines, "", "`coparse COMMAND --help` has examples."])
    if command not in COMMANDS:
        raise CoparseError(f'coparse has no command "{command}".{did_you_mean(command, COMMANDS)} Try coparse --help.')
    text, options = _parts(command)
    defaults = OmegaConf.to_container(OmegaConf.load(CONF / f"{command}.yaml")["defaults"])  # type: ignore[index]
    groups = [
        f"{group}={'|'.join(sorted(path.stem for path in (CONF / group).glob('*.yaml')))}  # default: {choice or 'none'}"
        for entry in defaults  # type: ignore[union-attr]
        if isinstance(entry, dict)
        for group, choice in entry.items()
    ]
    more = _parts("settings")[1] if "settings" in defaults else ""  # type: ignore[operator]
    sections = text, "Options, with their defaults. Set one as name=value, and a nested one as a.b=value.", options
    return "\n\n".join(filter(None, [*sections, "\n".join(groups), more]))


def explain(error: Exception, command: str) -> str:
    """Hydra offers to add an unknown option, which is never what was meant."""
    if not (
        unknown := re.match(r"Could not (?:override|find) '([^']*)'", str(error).partition("': ")[2] or str(error))
    ):
        return str(error).partition("\nConfig search path")[0].strip()
    with initialize_config_dir(str(CONF), version_base="1.3"):
        known = list(_names(OmegaConf.to_container(compose(command))))
    known += [path.name for path in CONF.glob("*/")] + [f"{path.parent.name}/{path.stem}" for path in CONF.glob("*/*")]
    message = f"There is no option {unknown[1]}.{did_you_mean(unknown[1], known)} See `coparse {command} --help`."
    return message.replace("/", "=")


def _parts(name: str) -> tuple[str, str]:
    """A file's opening comment, and its options without what is only for Hydra."""
    content = (CONF / f"{name}.yaml").read_text(encoding="utf-8")
    comment = re.match(r"(#.*\n)*", content)[0]  # type: ignore[index]
    options = re.sub(r"(?m)^(defaults|hydra):\n( .*\n)*", "", content.removeprefix(comment))
    return re.sub(r"(?m)^# ?", "", comment).strip(), options.strip()


def _names(config: Any, prefix: str = "") -> Iterator[str]:
    for name, value in config.items():
        yield f"{prefix}{name}"
        if isinstance(value, Mapping):
            yield from _names(value, f"{prefix}{name}.")
