"""Fit the default method's weights, on all the sets and with each left out in turn.

Each set is seen as it is, and with tags missing and false, with codes for names, with no tags, and without the text
model. The first guess is fitted once. The terms of the objects' model and of the final one depend on the weights,
through the representatives, so measuring those terms and fitting take turns.
"""

import argparse
import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from benchmarks import sets
from benchmarks.samples import VOID, Sample, samples, variants
from coparse.labellers.base import Bag, Learned, Task
from coparse.labellers.context import context_terms
from coparse.labellers.coparsing.method import CoParsing
from coparse.labellers.coparsing.potentials import Potentials
from coparse.labellers.coparsing.weights import MODES, SHIPPED, Table, Terms, shipped
from coparse.labellers.thesis.calibration import minimise
from coparse.system.devices import library_threads
from coparse.system.workers import parallel

SETS = ("voc", "action", "outdoors", "suny24", "msrc21/8", "clothing", "crops", "leaves", "underwater")
MODELS = ("guess", "objects", "final")
LABELS = 20  # a set weighs the root of its number of labels, up to this many
PENALTY = 5e-4  # on the squares of the weights, for terms of unit size
# A sure detection of one tag counts this much against the others. Too few objects in these sets contest one to fit it.
FIXED = {"detected_as_rival": -2.5}


@dataclass(frozen=True)
class LeftOut(CoParsing):
    """The default method with other weights: those under a key of a JSON file."""

    file: str
    key: str

    def learn(self, bags: Sequence[Bag], task: Task) -> Learned:
        return self.learn_with(json.loads(Path(self.file).read_bytes())[self.key], bags, task)


@dataclass(frozen=True)
class Examples:
    """Rows with their tags, as pairs. A row is right if it takes a pair that is, or none where it has no such pair."""

    terms: Mapping[str, Tensor]  # each (pairs,)
    rows: Tensor  # (pairs,)
    right: Tensor  # (pairs,) bool
    weights: Tensor  # (rows,)
    closed: bool  # whether "none" is ruled out

    @classmethod
    def of(cls, terms: Terms, truth: Tensor, weights: Tensor, bag: Bag, task: Task, tags: frozenset[int], closed: bool):
        labels = torch.tensor(bag.labels(task)[1:])
        right = (truth[:, None] == labels) | (truth[:, None] == sets.TAGGED) & torch.isin(labels, torch.tensor([*tags]))
        kept = (truth != VOID) & (weights > 0) & (right.any(dim=1) | (not closed))
        flat = {name: term.expand(right.shape)[kept].flatten() for name, term in terms.items()}
        rows = torch.arange(int(kept.sum())).repeat_interleave(len(labels))
        return cls(flat, rows, right[kept].flatten(), weights[kept], closed)

    @classmethod
    def join(cls, parts: Sequence["Examples"], total: float) -> "Examples":
        starts = np.cumsum([0, *(len(part.weights) for part in parts)]).tolist()
        names = {name for part in parts for name in part.terms}
        terms = {name: torch.cat([part.terms.get(name, 0.0 * part.rows) for part in parts]) for name in names}
        rows = torch.cat([part.rows + start for part, start in zip(parts, starts, strict=False)])
        weights = total * F.normalize(torch.cat([part.weights for part in parts]), p=1, dim=0)
        return cls(terms, rows, torch.cat([part.right for part in parts]), weights, parts[0].closed)

    def loss(self, logits: Tensor) -> Tensor:
        top = torch.full_like(self.weights, -1e4 * self.closed).scatter_reduce(0, self.rows, logits.detach(), "amax")
        odds, none = (logits - top[self.rows]).exp(), 0 * top if self.closed else (-top).exp()
        labelled = torch.zeros_like(top).index_add(0, self.rows, self.right.float()) > 0
        right = (none * ~labelled).index_add(0, self.rows, odds * self.right)
        # A little label noise keeps a few faults in the truth from setting the scale.
        return -self.weights @ (right / none.index_add(0, self.rows, odds) + 0.01).log()


Measured = dict[tuple[str, str, str, str], Examples]  # by set, variant, mode and model


def examples(
    task: Task, varied: Sequence[Sample], given: Sequence[Sample], table: Table | None
) -> dict[str, list[Examples]]:
    """For each model. Without weights, only the first guess has any."""
    bags, method, found = [each.bag for each in varied], CoParsing(others=True, matching=True), defaultdict(list)
    potentials = Potentials.fit(bags, task)
    learned = method.learn_with(table, bags, task).tensors if table else {}
    for each, tags in zip(varied, (each.bag.tags for each in given), strict=True):
        bag, labels = each.bag, each.bag.labels(task)
        some = slice(None, None, 3 if bag.tags is None else 1)  # an untagged video has many pairs
        patches, answers = each.patches[some], (each.truth[some], each.weights[some], bag, task, tags, task.complete)
        found["guess"].append(Examples.of(potentials.terms(bag, task)(patches), *answers))
        if not table:
            continue
        shared, own = [method.shared(learned, task)] * 2 if bag.tags is None else method.guesses(learned, bag, task)
        named = {} if bag.tags is None else shared.objects(bag)
        chosen = {track: named[number] for track, number in enumerate(each.ids) if number in named}
        columns, sure = (
            [labels.index(one.label) for one in chosen.values()],
            [one.confidence for one in chosen.values()],
        )
        context = context_terms(each.cover[[*chosen]], columns, sure, len(labels))
        terms = {name: term[each.places[some], 1:] for name, term in context.items()}
        found["final"].append(Examples.of({**own.final_terms(bag)(patches), **terms}, *answers))
        if bag.objects:
            answers = each.object_truth, bag.objects.areas**0.4, bag, task, tags, False
            found["objects"].append(Examples.of(shared.object_terms(bag.objects, bag), *answers))
    return found


def fit(parts: Sequence[Examples]) -> dict[str, float]:
    names, total = sorted({name for part in parts for name in part.terms}), sum(part.weights.sum() for part in parts)
    tables = [torch.stack([part.terms.get(name, 0.0 * part.rows) for name in names], dim=1) for part in parts]
    moments = (
        sum(table.T @ (table * part.weights[part.rows, None]) for table, part in zip(tables, parts, strict=True))
        / total
    )
    sizes = moments.diag().sqrt().clamp(min=1e-3)
    whiten = torch.linalg.inv(
        torch.linalg.cholesky(moments + 1e-2 * torch.diag(sizes**2))
    ).T  # L-BFGS then needs few steps

    def loss(point: Tensor) -> Tensor:
        weights = whiten @ point
        mistakes = sum(part.loss(table @ weights) for table, part in zip(tables, parts, strict=True))
        return mistakes / total + PENALTY * (weights * sizes).square().sum()

    point = minimise(loss, torch.zeros(len(names)), 60)
    weights = zip(names, (whiten @ point).tolist(), strict=True)
    return {name: FIXED.get(name, round(weight, 3)) for name, weight in weights}


def measure(data: Mapping[str, tuple[Task, list[Sample]]], table: Table | None) -> Measured:
    def one(job: tuple) -> Measured:
        name, given, variant, share, task, varied = job
        total, found = share * min(len(task.ids), LABELS) ** 0.5, examples(task, varied, given, table)
        return {(name, variant, MODES[task.complete], model): Examples.join(found[model], total) for model in found}

    jobs = ((name, given, *variant) for name, (task, given) in data.items() for variant in variants(task, given))
    return {key: each for part in parallel(one, jobs) for key, each in part.items()}


def fit_without(left_out: str | None, measured: Measured) -> Table:
    def weights(*wanted: str) -> dict[str, float]:
        parts = [each for key, each in measured.items() if key[0] != left_out and key[2:] == wanted]
        return fit(parts) if parts else {"guess": 1.0} if wanted[1] == "final" else {"bias": -100.0}

    return {mode: {model: weights(mode, model) for model in MODELS} for mode in MODES}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=SETS)
    parser.add_argument("--cache", help="the cache's folder")
    parser.add_argument("--folds", type=Path, required=True, help="a JSON file for the weights with each set left out")
    parser.add_argument("--resume", action="store_true", help="take one more turn from the shipped weights")
    arguments = parser.parse_args()
    with library_threads(1):
        data, table = (
            {name: samples(name, arguments.cache) for name in arguments.sets},
            shipped() if arguments.resume else None,
        )
        for _ in range(1 if arguments.resume else 3):
            table = fit_without(None, measured := measure(data, table))
        SHIPPED.write_text(json.dumps(table, indent=1) + "\n")
        folds = parallel(lambda name: (name.partition("/")[0], fit_without(name, measured)), data)
        arguments.folds.write_text(json.dumps(dict(folds), indent=1) + "\n")


if __name__ == "__main__":
    main()
