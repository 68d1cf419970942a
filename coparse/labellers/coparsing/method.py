"""The default method: a first guess ψ on regions and objects, corrected by matching to the representatives it selects.

A row is drawn to the label whose nearest representative it most resembles. Each label has representatives from the
whole collection, which carry what is clear in one video to the others, and then from the video itself.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

import torch
from torch import Tensor

from coparse.describe.rows import ObjectRows, Rows
from coparse.labellers.base import Bag, Labeller, Learned, Named, Task, Verdict, widen
from coparse.labellers.coparsing.format1 import with_stored_shifts
from coparse.labellers.coparsing.naming import name_objects, object_terms
from coparse.labellers.coparsing.potentials import Potentials, Scorer
from coparse.labellers.coparsing.weights import Table, Terms, Weights, as_tensors, combine, shipped
from coparse.labellers.missing import hand_out_missing
from coparse.labellers.representatives import Representatives, choose, draw_pools

UNLIKE = 0.3  # a cosine below this counts as this, so a far representative is no better than none
TYPICAL = 0.7  # the cosine that stands in for that of "none of the tags", where tags are complete
SURE = 0.8  # a candidate's ψ is at least this share of its label's highest in the video
OWN_POOL = 200  # the most regions that one video's own representatives of a label are chosen from
IN_VIEW = 0.01  # an untagged video shows the labels that are likeliest on this share of its regions
NONE = Representatives(torch.empty(0, 0), torch.empty(0, dtype=torch.long))


@dataclass(frozen=True)
class CoParsing(Labeller):
    uses_objects: ClassVar[bool] = True
    reads_hints: ClassVar[bool] = False

    others: bool
    matching: bool

    def learn(self, bags: Sequence[Bag], task: Task) -> Learned:
        return self.learn_with(shipped(), bags, task)

    def learn_with(self, table: Table, bags: Sequence[Bag], task: Task) -> Learned:
        weights = as_tensors(table)
        guess = Guess(Potentials.fit(bags, task, self.others), Weights.of(weights, task.complete), NONE, task)
        shared, examples = _represent(guess, bags, [guess.regions(bag) for bag in bags])
        return Learned(guess.potentials.tensors() | weights | shared.tensors(), examples)

    def decide(self, learned: Mapping[str, Tensor], bag: Bag, task: Task) -> Verdict:
        forced, bag = bag.tags is not None, replace(bag, tags=self.tags(learned, bag, task))
        shared, own = self.guesses(learned, bag, task)
        score = with_stored_shifts(own.regions(bag), learned, bag.labels(task))
        objects, fixed = shared.objects(bag), hand_out_missing(score(bag.rows), bag, task) if forced else None
        if fixed is not None:
            fixed[torch.isin(fixed, torch.tensor([each.label for each in objects.values()]))] = -1
        return Verdict(bag.labels(task), score, fixed, objects, own.weights.final)

    def tags(self, learned: Mapping[str, Tensor], bag: Bag, task: Task) -> frozenset[int]:
        """An untagged video has the labels of its objects, and those that many of its regions take."""
        if bag.tags is not None:
            return bag.tags
        guess, labels = self.shared(learned, task), bag.labels(task)
        beliefs = with_stored_shifts(guess.regions(bag), learned, labels)(bag.rows).softmax(dim=1)
        sure = beliefs.amax(dim=1) > SURE if task.complete else beliefs[:, 0] < 1 - SURE
        shares = beliefs.argmax(dim=1)[sure].bincount(minlength=len(labels)) / len(beliefs)
        shown = {label for label, share in zip(labels, shares.tolist(), strict=True) if share >= IN_VIEW}
        if task.complete:
            shown.add(labels[int(beliefs.sum(dim=0).argmax())])
        return frozenset(shown | {each.label for each in guess.objects(bag).values()}) - {0}

    def concerning(self, learned: Mapping[str, Tensor], tags: frozenset[int] | None) -> Mapping[str, Tensor]:
        """A tagged video sees nothing of the other labels, and has its own representatives for "none of the tags"."""
        if tags is None:
            return learned
        own, potentials = torch.tensor([*tags], dtype=torch.long), Potentials.from_tensors(learned)
        columns = torch.isin(torch.arange(len(potentials.named)), own)
        kept = {name: each.where(columns, 0) for name, each in potentials.tensors().items()}
        return {**learned, **kept, **Representatives.from_tensors(learned).of(own).tensors()}

    def shared(self, learned: Mapping[str, Tensor], task: Task) -> "Guess":
        """With the collection's representatives."""
        shared = Representatives.from_tensors(learned) if self.others and self.matching else NONE
        return Guess(Potentials.from_tensors(learned), Weights.of(learned, task.complete), shared, task)

    def guesses(self, learned: Mapping[str, Tensor], bag: Bag, task: Task) -> tuple["Guess", "Guess"]:
        """That, and the same with the video's own representatives too."""
        shared = self.shared(self.concerning(learned, bag.tags), task)
        if not self.matching:
            return shared, shared
        guide = replace(
            self._guide(shared), task=replace(task, select=replace(task.select, pool=min(task.select.pool, OWN_POOL)))
        )
        score = with_stored_shifts(guide.regions(bag), learned, bag.labels(task))
        own = _represent(guide, [bag], [score])[0]
        return shared, replace(
            shared, representatives=own if shared.representatives is NONE else shared.representatives + own
        )

    def _guide(self, guess: "Guess") -> "Guess":
        """A few shared representatives cannot stand for all that is untagged, so they guide only complete tags."""
        return guess if guess.task.complete and self.matching else replace(guess, representatives=NONE)


@dataclass(frozen=True)
class Guess:
    """The log-linear models, matching to some representatives or to none."""

    potentials: Potentials
    weights: Weights
    representatives: Representatives
    task: Task

    def first(self, bag: Bag) -> Scorer:
        return self.potentials.of(bag, self.task, self.weights)

    def final_terms(self, bag: Bag) -> Callable[[Rows], Terms]:
        first, tags, untagged = self.first(bag), list(bag.labels(self.task)[1:]), float(bag.tags is None)
        named, things = self.potentials.named[tags], self.potentials.things[tags]
        overall = {"bias": torch.ones(len(tags)), "thing": things, "code": 1 - named}
        overall["untagged"] = torch.full((len(tags),), untagged)
        return lambda rows: {**overall, "guess": first(rows)[:, 1:], **self._matches(rows.features, bag)}

    def object_terms(self, objects: ObjectRows, bag: Bag) -> Terms:
        as_region = self.first(bag)(objects.rows).log_softmax(dim=1)[:, 1:].clamp(min=-8)
        terms = object_terms(self.potentials, objects, bag, self.task)
        return {**terms, **self._matches(objects.rows.features, bag), "as_region": as_region}

    def regions(self, bag: Bag) -> Scorer:
        if self.representatives is NONE:
            return self.first(bag)
        terms = self.final_terms(bag)
        return lambda rows: combine(terms(rows), self.weights.final, len(rows), self.task.complete)

    def objects(self, bag: Bag) -> dict[int, Named]:
        """An object may take no label even with complete tags. Its pixels then go by the regions."""
        if not (objects := bag.objects):
            return {}
        things = self.potentials.things + 1 - self.potentials.named
        logits = combine(self.object_terms(objects, bag), self.weights.objects, len(objects), complete=False)
        return name_objects(logits, objects, bag.labels(self.task), things)

    def _matches(self, features: Tensor, bag: Bag) -> Terms:
        if self.representatives is NONE:
            return {}
        none, own = self.representatives.best_match(features, bag.labels(self.task), UNLIKE).tensor_split([1], dim=1)
        return {"match" if bag.tags is not None else "match_untagged": own - (TYPICAL if self.task.complete else none)}


def _represent(
    guess: Guess, bags: Sequence[Bag], scorers: Sequence[Scorer]
) -> tuple[Representatives, list[tuple[int, int, int]]]:
    """Select among each label's objects and surest regions, in the tagged videos. A tag that wins nowhere gets none."""
    task, potentials, candidates, joined = guess.task, [], [], []
    spreads = (guess.potentials.named < 0.5) | (not task.complete)  # with no named rival, ψ spills over a label's edges
    spreads[0] = False
    for bag, score in zip(bags, scorers, strict=True):
        whole = widen(score(bag.rows), bag.labels(task), len(task.names))
        psi = whole.softmax(dim=1) * bag.allowed
        wins = (psi >= psi.amax(dim=1, keepdim=True)) | task.complete
        sure = (psi > 0) & (psi >= SURE * psi.amax(dim=0)) & wins & (bag.tags is not None)
        lead = (whole - whole.topk(2, dim=1).values[:, 1:]).masked_fill(~sure, torch.nan)
        sure &= ~(spreads & (lead < lead.nanmedian(dim=0).values))
        named = guess.objects(bag) if bag.tags is not None else {}
        own = torch.zeros(len(bag.objects or ()), len(task.names))
        for row, number in zip(own, bag.objects.ids.tolist() if bag.objects else (), strict=True):
            if number in named:
                row[named[number].label] = named[number].confidence
        joined.append(replace(bag, rows=Rows.join([bag.rows, bag.objects.rows])) if bag.objects else bag)
        candidates.append(torch.cat([sure, own > 0]))
        potentials.append(torch.cat([psi, own]))
    chosen, places = choose(joined, draw_pools(joined, candidates, task), torch.cat(potentials), task)
    # An object is shown by its likest region.
    rows = [
        row if row < len(bags[at].rows) else int((bags[at].rows.features @ features).argmax())
        for features, (_, at, row) in zip(chosen.features, places, strict=True)
    ]
    return chosen, [(label, at, row) for (label, at, _), row in zip(places, rows, strict=True)]
