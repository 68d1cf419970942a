"""The default method: a first guess ψ, corrected by matching to the representatives that it selects.

A row is drawn to the label whose nearest representative it most resembles. Each label has representatives from the
whole collection, which carry what is clear in one video to the others, and then from the video itself.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from coparse.labellers.base import Bag, Labeller, Learned, Task, Verdict, widen
from coparse.labellers.coparsing.correction import Correction, Scorer, mend
from coparse.labellers.coparsing.potentials import Potentials
from coparse.labellers.hinted import hinted
from coparse.labellers.missing import hand_out_missing
from coparse.labellers.representatives import Representatives, choose, draw_pools

MATCH = 20  # logits for each unit of cosine with the nearest representative
UNLIKE = 0.3  # a cosine below this counts as this, so a far representative is no better than none
SURE = 0.8  # a candidate's ψ is at least this share of its label's highest in the video
OWN_POOL = 200  # the most regions that one video's own representatives of a label are chosen from
IN_VIEW = 0.01  # an untagged video shows the labels that are sure of this share of its regions


@dataclass(frozen=True)
class CoParsing(Labeller):
    others: bool
    matching: bool

    def learn(self, bags: Sequence[Bag], task: Task) -> Learned:
        potentials = Potentials.fit(bags, task, self.others)
        shared, examples = _represent(bags, [potentials.of(bag, task) for bag in bags], potentials.named, task)
        fits = [Correction.fit(self._guide(potentials, shared, bag, task), bag, task) for bag in bags if hinted(bag)]
        correction = Correction.join(fits, shared.features.shape[1], task)
        return Learned(potentials.tensors() | shared.tensors() | correction.tensors(), examples)

    def decide(self, learned: Mapping[str, Tensor], bag: Bag, task: Task) -> Verdict:
        potentials, shared = Potentials.from_tensors(learned), Representatives.from_tensors(learned)
        correction, forced = Correction.from_tensors(learned), bag.tags is not None

        def scorer(representatives: Representatives) -> Scorer:
            return correction.apply(self._scorer(potentials, representatives, bag, task), bag.labels(task))

        shared = shared if self.others else Representatives(shared.features[:0], shared.labels[:0])
        if bag.tags is None:
            bag = replace(bag, tags=_in_view(scorer(shared)(bag.rows), bag, task))
        guide = correction.apply(self._guide(potentials, shared, bag, task), bag.labels(task))
        alone = replace(task, select=replace(task.select, pool=min(task.select.pool, OWN_POOL)))
        score = mend(scorer(shared + _represent([bag], [guide], potentials.named, alone)[0]), bag, task)
        return Verdict(bag.labels(task), score, hand_out_missing(score(bag.rows), bag, task) if forced else None)

    def _guide(self, potentials: Potentials, shared: Representatives, bag: Bag, task: Task) -> Scorer:
        """A few shared representatives cannot stand for all that is untagged, so they guide only complete tags."""
        return self._scorer(potentials, shared, bag, task) if task.complete else potentials.of(bag, task)

    def _scorer(self, potentials: Potentials, representatives: Representatives, bag: Bag, task: Task) -> Scorer:
        guess, labels, weight = potentials.of(bag, task), bag.labels(task), MATCH * self.matching
        return lambda rows: guess(rows) + weight * representatives.best_match(rows.features, labels, UNLIKE)


def _represent(
    bags: Sequence[Bag], scorers: Sequence[Scorer], named: Tensor, task: Task
) -> tuple[Representatives, list[tuple[int, int, int]]]:
    """Select among each label's surest regions in the tagged videos. An incomplete tag that wins nowhere gets none."""
    potentials, candidates = [], []
    spreads = ~(named & task.complete)  # without a named rival for every pixel, ψ spills over a label's edges
    spreads[0] = False
    for bag, score in zip(bags, scorers, strict=True):
        whole = widen(mend(score, bag, task)(bag.rows), bag.labels(task), len(task.names))
        psi = whole.softmax(dim=1) * bag.allowed
        if hinted(bag):  # that a hint rules out a row's best label makes it no surer of the next
            psi *= (whole.logsumexp(dim=1) - score(bag.rows).logsumexp(dim=1)).clamp(max=0).exp()[:, None]
        wins = (psi >= psi.amax(dim=1, keepdim=True)) | task.complete
        sure = (psi > 0) & (psi >= SURE * psi.amax(dim=0)) & wins & (bag.tags is not None)
        lead = (whole - whole.topk(2, dim=1).values[:, 1:]).masked_fill(~sure, torch.nan)
        candidates.append(sure & ~(spreads & (lead < lead.nanmedian(dim=0).values)))
        potentials.append(psi)
    return choose(bags, draw_pools(bags, candidates, task), torch.cat(potentials), task)


def _in_view(logits: Tensor, bag: Bag, task: Task) -> frozenset[int]:
    """The labels of an untagged video: those that it has hints for, and those that it clearly shows."""
    shares = (logits.softmax(dim=1) > SURE).float().mean(dim=0)
    shown = {label for label, share in zip(bag.labels(task), shares.tolist(), strict=True) if share >= IN_VIEW}
    if task.complete:
        shown.add(bag.labels(task)[int(logits.softmax(dim=1).sum(dim=0).argmax())])
    return frozenset((shown | hinted(bag)) - {0})
