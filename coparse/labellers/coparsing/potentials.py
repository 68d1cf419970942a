"""ψ: a first guess at each row's label, from the tags' names, the classifier, and which videos have which tags.

Each source gives logits that are about 0 where it is content with a label, and fall from there. They are added.
With incomplete tags, the best of the common words stands for "none of the tags".
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from coparse.describe.rows import Rows
from coparse.labellers.base import Bag, Task
from coparse.labellers.coparsing.evidence import evidence, fit_evidence
from coparse.labellers.coparsing.naming import THINGS, class_logits, class_table, margins, text_logits, thingness
from coparse.networks.classes import kind_of
from coparse.networks.vocabulary import WORDS, is_code

EVIDENCE = 10  # logits for each unit of the tags' evidence, which is neutral at one half
YIELDS = 1  # the logit that a code gives up to the named things of its video
UNSEEN = 6  # the most logits that a tag loses in a video where the text model does not find it
EDGE = 0.6  # a thing ends this far from its lowest lead over the other labels to its highest,
FAINT, GLARING = 1, 3  # unless that would add more logits than the first of these, or take more than the second


@dataclass(frozen=True)
class Potentials:
    evidence: Tensor  # (dim + 1, labels)
    reliance: Tensor  # (labels,): the weight of that evidence
    named: Tensor  # (labels,) bool: whether the text model can use the name
    things: Tensor  # (labels,) bool: whether it is sought only among objects
    kinds: Tensor  # (classes, labels): how far each of the classifier's classes may be each label

    @classmethod
    def fit(cls, bags: Sequence[Bag], task: Task, others: bool = True) -> "Potentials":
        """Without others, the evidence of which videos have which tags is left out."""
        text = bool(bags[0].rows.text.shape[1])
        weights, reliability, things = _fit_evidence(bags, task, not task.complete and (text or bool(task.classes)))
        named = torch.tensor([text and not is_code(name) for name in task.names])
        kinds = class_table(task.names, task.classes).clone()
        for label in task.ids:  # a name that the synonyms lack is judged by what the text model finds for it
            having = [bag.rows for bag in bags if bag.tags and label in bag.tags][:100]
            if having and named[label] and not kind_of(task.names[label]):
                found = [text_logits(rows, task)[0][:, label].clamp(max=0).exp() for rows in having]
                if reliability[label] > 0.05 and torch.stack([each.max() for each in found]).median() < 0.2:
                    named[label] = False  # such as "Bella": its videos share something, but not what the name says
                elif task.classes:
                    votes = torch.cat(found) ** 2 @ torch.cat([rows.classes for rows in having])
                    kinds[:, label] = kinds[:, label].maximum(votes / votes.max()) ** 2
        if not text:  # which would know better than the classifier what is an object
            kinds[:, things] = torch.tensor([name == "object" for name in task.classes]).float()[:, None]
        return cls(weights, others * torch.where(named, reliability, 1.0), named, things, kinds)

    @classmethod
    def from_tensors(cls, tensors: Mapping[str, Tensor]) -> "Potentials":
        return cls(*(tensors[name] for name in ("evidence", "reliance", "named", "things", "kinds")))

    def tensors(self) -> dict[str, Tensor]:
        return dict(vars(self))

    def of(self, bag: Bag, task: Task) -> Callable[[Rows], Tensor]:
        """The function from any of a video's rows to their (n, len(bag.labels(task))) logits."""
        tags = list(bag.labels(task)[1:])
        bias = torch.zeros(len(tags))
        if self.named[tags].any():
            bias = self._faintness(bag, tags, task) if task.complete and bag.tags else self._absence(bag, tags, task)
        bias = self.named[tags] * bias
        if not task.complete and self.things[tags].any():
            scenery = bag.sizes @ bag.rows.classes @ (1 - self.kinds[:, tags])
            bias = bias + self.things[tags] * _contrast(self._logits(bag.rows, tags, bias, task), scenery)
        return lambda rows: self._logits(rows, tags, bias, task)

    def _faintness(self, bag: Bag, tags: list[int], task: Task) -> Tensor:
        """Every complete tag is somewhere, so one that scores low all over its video needs less to win."""
        usual = bag.sizes @ text_logits(bag.rows, task)[0][:, tags]
        return (usual[self.named[tags]].mean() - usual) / 4

    def _absence(self, bag: Bag, tags: list[int], task: Task) -> Tensor:
        """A tag keeps the benefit of the doubt only if it is the best word, or nearly, for something in view."""
        own, common = text_logits(bag.rows, task)
        rival = _with_classes(common, bag.rows, task).amax(dim=1, keepdim=True)
        lead = own[:, tags].maximum(own[:, tags] + class_logits(bag.rows, self.kinds[:, tags]) - rival)
        best = lead.topk(min(len(lead), 3), dim=0).values.mean(dim=0)
        # A rarer name, such as "mallard", may well lose to the common word for the same thing.
        slack = torch.tensor([1 if task.names[tag].casefold() in WORDS else 3 for tag in tags])
        return (3 * (best + slack)).clamp(-UNSEEN, 0)

    def _logits(self, rows: Rows, tags: list[int], bias: Tensor, task: Task) -> Tensor:
        if not tags:
            return torch.zeros(len(rows), 1)
        logits = EVIDENCE * self.reliance[tags] * (evidence(rows.features, self.evidence[:, tags]) - 0.5)
        named, things = self.named[tags], self.things[tags]
        # Evidence among things says nothing of the scenery, and a code's says nothing against a name that fits.
        for peers in (named & things, named & ~things, ~named & things, ~named & ~things):
            logits -= peers * (logits * peers).amax(dim=1, keepdim=True).clamp(min=0)
        logits += class_logits(rows, self.kinds[:, tags]) + bias
        other = torch.full((len(rows), 1), -torch.inf if task.complete else -1.0)
        if rows.text.shape[1]:
            own, common = text_logits(rows, task)
            some_thing = common[:, THINGS].amax(dim=1, keepdim=True) - YIELDS * (named & things).any()
            logits += torch.where(named, own[:, tags], things * some_thing)
            if not task.complete:
                rivals = _with_classes(common, rows, task) - margins(tuple(task.names[tag] for tag in tags))
                other = rivals.amax(dim=1, keepdim=True)
        return torch.cat([other, logits], dim=1)


def _contrast(logits: Tensor, scenery: Tensor) -> Tensor:
    """For each tag, the bias that puts its edge between its best row and its worst.

    The text model sees an aeroplane all over an airport, and a person only in the face. A tag that wins nowhere, as a
    false one, gains nothing. scenery is the share of the video that the classifier takes for something else: where that
    is small, the thing may well fill the frame, and loses nothing.
    """
    first, second = logits.topk(2, dim=1).values.split(1, dim=1)
    lead = (logits - torch.where(logits == first, second, first))[:, 1:]
    worst, best = lead.aminmax(dim=0)
    return (-worst.lerp(best, EDGE)).minimum(best.clamp(0, FAINT)).maximum(-GLARING * scenery**2)


def _fit_evidence(bags: Sequence[Bag], task: Task, may_focus: bool) -> tuple[Tensor, Tensor, Tensor]:
    """fit_evidence's results, and which labels it fitted on the videos' objects alone.

    People who tag only some of what they see mostly tag things, which a video's mean feature would drown. So a name of
    unknown kind is taken for a thing, unless whole videos explain it clearly better.
    """
    weights, reliability = fit_evidence(bags, task)
    if not may_focus:
        return weights, reliability, torch.zeros(len(task.names), dtype=torch.bool)
    focused, fit = fit_evidence(bags, task, [thingness(bag.rows, task) for bag in bags])
    kinds = [None if is_code(name) else kind_of(name) for name in task.names]
    unknown, objects = (torch.tensor([kind == wanted for kind in kinds]) for wanted in (None, "object"))
    things = objects | (unknown & (fit > reliability - 0.2))
    return torch.where(things, focused, weights), torch.where(things, fit, reliability), things


def _with_classes(common: Tensor, rows: Rows, task: Task) -> Tensor:
    return common + class_logits(rows, class_table(WORDS, task.classes))
