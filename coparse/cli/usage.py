"""--help, and the message for a misspelt option. Both come from the files in conf/, so they cannot go stale."""

import re
from collections.abc import Iterator, Mapping, Sequence
from importlib.metadata import version
from itertools import takewhile
from typing import Any

import yaml
from hydra import compose, initialize_config_dir
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.errors import MissingConfigException, OverrideParseException
from omegaconf import OmegaConf

from coparse.cli.arguments import quote_text
from coparse.errors import CoparseError, did_you_mean
from coparse.settings import CONF

COMMANDS = sorted({path.stem for path in CONF.glob("*.yaml")} - {"common", "settings"})
SWEEP = {"-m", "--multirun", "hydra.mode=MULTIRUN"}


def describe(command: str) -> str:
    """A command's file opens with a comment that is its help, and goes on to its options."""
    if command == "--version":
        return version("coparse")
    if command in ("-h", "--help"):
        lines = [f"  {name:<11} {_parts(name)[0].splitlines()[0]}" for name in COMMANDS]
        return "\n".join(["coparse COMMAND option=value ...", "", *lines, "", "`coparse COMMAND --help` has examples."])
    if command not in COMMANDS:
        raise CoparseError(f'coparse has no command "{command}".{did_you_mean(command, COMMANDS)} Try coparse --help.')
    text, options = _parts(command)
    groups = [f"{name}={'|'.join(_choices(name))}  # default: {usual}" for name, usual in _groups(command).items()]
    more = _parts("settings")[1] if "settings" in yaml.safe_load(_read(command))["defaults"] else ""
    sections = text, "Options, with their defaults. Set one as name=value, and a nested one as a.b=value.", options
    return "\n\n".join(filter(None, [*sections, "\n".join(groups), more]))


def explain(error: Exception, command: str, arguments: Sequence[str]) -> str:
    """Find the option that Hydra refused. Its own messages speak of its grammar, and offer to add a misspelt one."""
    see = f"See `coparse {command} --help`."
    if isinstance(error, OverrideParseException):
        return f"Cannot read {error.override}. Write each option as name=value. {see}"
    if isinstance(error, MissingConfigException) and error.options:
        group, _, choice = str(error.missing_cfg_file).rpartition("/")
        hint = did_you_mean(f"{group}={choice}", (f"{group}={each}" for each in error.options))
        return f"There is no option {group}={choice}.{hint} There are {', '.join(error.options)}."
    choices = [f"{group}={choice}" for group in _groups(command) for choice in _choices(group)]
    with initialize_config_dir(str(CONF), version_base="1.3"):
        # Which options there are depends on the groups that were chosen, such as method=max_margin.
        known = [*_names(OmegaConf.to_container(compose(command, [each for each in arguments if each in choices])))]
    known, sweep = [*known, *_groups(command)], bool(SWEEP & set(arguments))
    typed = [quote_text(each, sweep) for each in arguments if "=" in each and each[0] not in "-+~"]
    for override in OverridesParser.create().parse_overrides(typed):
        if override.is_sweep_override() and not sweep:
            return f"{override.input_line} gives several values. To run with each of them, add -m after `{command}`."
        if (name := override.key_or_group) not in known and not override.is_hydra_override():
            return f"There is no option {name}.{did_you_mean(name, known)} {see}"
    return str(error)


def _groups(command: str) -> dict[str, str]:
    """A command's config groups, each with its default choice."""
    defaults = yaml.safe_load(_read(command))["defaults"]
    return {group: choice or "none" for entry in defaults if isinstance(entry, dict) for group, choice in entry.items()}


def _read(name: str) -> str:
    return (CONF / f"{name}.yaml").read_text(encoding="utf-8")


def _choices(group: str) -> list[str]:
    return sorted(path.stem for path in (CONF / group).glob("*.yaml"))


def _parts(name: str) -> tuple[str, str]:
    """A file's opening comment, and its options without what is only for Hydra."""
    content = _read(name)
    comment = "".join(takewhile(lambda line: line.startswith("#"), content.splitlines(keepends=True)))
    options = re.sub(r"(?m)^(defaults|hydra):\n( .*\n)*", "", content.removeprefix(comment))
    return re.sub(r"(?m)^# ?", "", comment).strip() or name, options.strip()


def _names(config: Any, prefix: str = "") -> Iterator[str]:
    for name, value in config.items():
        yield f"{prefix}{name}"
        if isinstance(value, Mapping):
            yield from _names(value, f"{prefix}{name}.")
