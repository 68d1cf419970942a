"""Every feature, as a command and from Python, on a small and a large input: one Markdown table.

Python's seconds are those of a process that has used the feature before. The baseline merely reads the input: it
decodes the videos or pictures, or for evaluate the masks and their truth. Peak memory is the command's.
"""

import argparse
import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import redirect_stdout
from dataclasses import dataclass, field, replace
from io import StringIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from omegaconf import OmegaConf
from PIL import Image

import coparse
from benchmarks.inputs import INPUTS, Options
from benchmarks.meter import measure, seconds_of
from benchmarks.table import print_head, print_row
from coparse.settings import CONF
from coparse.system.progress import console


@dataclass(frozen=True)
class Feature:
    command: str
    inputs: tuple[str, ...]  # the smallest first
    options: Options = field(default_factory=dict)


FILMS = ("small", "long", "4k", "portrait", "tags", "few", "many")
SHAPES = ("small", "long", "4k", "many")
FEATURES = {
    "first-run": Feature("infer", FILMS),
    "rerun": Feature("infer", FILMS),
    "hints": Feature("infer", ("small", "long")),
    "model": Feature("infer", ("few", "many")),
    "max_margin": Feature("infer", ("few", "many"), {"method": "max_margin"}),
    "latent_crf": Feature("infer", ("few", "many"), {"method": "latent_crf"}),
    "evaluate": Feature("evaluate", SHAPES),
    **{name: Feature("export", SHAPES) for name in ("cvat", "coco", "mmseg")},
    "train": Feature("train", ("scenes", "more-scenes")),
    "cutout": Feature("cutout", ("photo", "large-photo")),
    "foreground": Feature("foreground", ("road", "long-road", "4k-road")),
    "summarize": Feature("summarize", ("small", "long-road", "4k")),
}


class Bench:
    """Its folder holds each input, with that input's cache and first run. Later rows start from those."""

    def __init__(self, folder: Path, shrink: int) -> None:
        self.folder, self.out = folder, folder / "out"
        self.inputs = {name: replace(each, count=max(each.count // shrink, 8)) for name, each in INPUTS.items()}

    def row(self, feature: str, name: str) -> None:
        command, options = FEATURES[feature].command, self.options(feature, name)
        self.clear(feature, name)
        cost = measure([command, *arguments(options)], self.folder)
        seconds = self.in_python(feature, name)
        baseline = seconds_of(lambda: self.read(feature, name))
        figures = f"{cost.seconds:.1f}", f"{seconds:.2f}", f"{cost.gigabytes:.2f}", f"{seconds / baseline:,.1f}x"
        title = command if command == feature else f"{command}: {feature}"
        print_row(title, str(self.inputs[name]), *figures)

    def in_python(self, feature: str, name: str) -> float:
        function, options = function_of(FEATURES[feature].command), self.options(feature, name)
        self.clear(feature, name)
        with redirect_stdout(StringIO()):
            return seconds_of(lambda: function(**options))

    def options(self, feature: str, name: str) -> Options:
        home, out = self.home(name), self.out / "result"
        given = self.inputs[name].options(home) | FEATURES[feature].options
        match feature, FEATURES[feature].command:
            case "first-run", _:
                return given | {"cache": home / "cache", "out": home / "run"}
            case _, "infer":
                self.run(name)
                more = {"hints": {"hints": home / "hints"}, "model": {"model": self.run("few")}}
                return given | {"cache": home / "cache", "out": out} | more.get(feature, {})
            case _, "evaluate":
                return {"run": self.run(name), "truth": self.run(name) / "masks"}
            case _, "export":
                return {"run": self.run(name), "format": feature, "out": out}
            case _, "foreground" | "summarize":
                return {"video": given["videos"], "out": out}
            case _, "cutout":
                return given | {"out": self.out / "mask.png"}
        return given | {"out": out}

    def home(self, name: str) -> Path:
        """The input's folder, built when it is first needed."""
        home = self.folder / f"{name}-{self.inputs[name].count}"
        if not home.exists():
            with TemporaryDirectory(dir=self.folder) as draft:
                self.inputs[name].build(Path(draft))
                Path(draft).rename(home)
        return home

    def run(self, name: str) -> Path:
        """The input's first run, made now if its row was left out."""
        if not ((run := self.home(name) / "run") / "run.json").exists():
            self.in_python("first-run", name)
        return run

    def clear(self, feature: str, name: str) -> None:
        for path in [self.home(name) / "cache", self.home(name) / "run"] if feature == "first-run" else [self.out]:
            shutil.rmtree(path, ignore_errors=True)

    def read(self, feature: str, name: str) -> None:
        if feature == "evaluate":
            for path in 2 * list(self.run(name).glob("masks/**/*.png")):
                Image.open(path).load()
        else:
            self.inputs[name].read(self.home(name))


def function_of(command: str) -> Callable[..., object]:
    return train if command == "train" else getattr(coparse, "parse" if command == "infer" else command)


def train(data: Path, out: Path, network: Options) -> None:
    """What the command calls. Training has no public function."""
    from coparse.training.fit import fit
    from coparse.training.recipe import Recipe

    defaults: Any = OmegaConf.to_container(OmegaConf.load(CONF / "network" / "dinov2.yaml"))
    fit("detailed", data, out, Recipe(**defaults | network), workers=OmegaConf.load(CONF / "train.yaml").workers)


def arguments(options: Mapping[str, Any], prefix: str = "") -> Iterator[str]:
    """A function's options, as they are typed on the command line."""
    for name, value in options.items():
        if isinstance(value, Mapping):
            yield from arguments(value, f"{name}.")
        else:
            yield f"{prefix}{name}=[{','.join(value)}]" if isinstance(value, list) else f"{prefix}{name}={value}"


def main() -> None:
    commands = {feature.command for feature in FEATURES.values()}
    parser = argparse.ArgumentParser(description=__doc__)
    known = f"features ({', '.join(FEATURES)}), infer, export, or inputs ({', '.join(INPUTS)})"
    parser.add_argument("names", nargs="*", help=f"run only these {known}")
    parser.add_argument("--cache", type=Path, help="keep the inputs and their first runs in this folder, for next time")
    parser.add_argument("--shrink", type=int, default=1, help="divide the inputs' sizes by this, for a quick trial")
    given, console.quiet = parser.parse_args(), True
    if unknown := set(given.names) - {*FEATURES, *commands, *INPUTS}:
        parser.error(f"{min(unknown)} is none of the {known}")
    inputs = set(given.names) & set(INPUTS) or set(INPUTS)
    features = set(given.names) - inputs or commands
    print_head(["Feature", "Input"], ["Command, s", "Python, s", "Peak, GB", "Python, to reading the input"])
    with TemporaryDirectory() as scratch:
        folder = (given.cache or Path(scratch)).resolve() / "features"
        folder.mkdir(parents=True, exist_ok=True)
        bench = Bench(folder, given.shrink)
        for title, feature in FEATURES.items():
            names = [name for name in feature.inputs if name in inputs]
            if names and {title, feature.command} & features:
                bench.in_python(title, feature.inputs[0])  # imports, and numba's compiling
                for name in names:
                    bench.row(title, name)


if __name__ == "__main__":
    main()
