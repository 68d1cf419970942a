"""ψ: the terms by which a row earns a label, from the tag's name, the classifier, and which videos have which tags.

Each term compares a tag with "none of the tags", which the best of the common words stands for.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from coparse.describe.rows import Rows
from coparse.labellers.base import Bag, Task
from coparse.labellers.coparsing.evidence import evidence, fit_evidence
from coparse.labellers.coparsing.text import Reading, thingness
from coparse.labellers.coparsing.weights import Terms, Weights, combine
from coparse.labellers.lexicon import UNSURE
from coparse.networks.vocabulary import is_code

Scorer = Callable[[Rows], Tensor]  # to (n, len(bag.labels(task))) logits

PEAK = 3  # rows, whose mean is a score's peak in a video
ASKED = 100  # the most videos in which a name is sought, to see whether the text model can use it
FOUND = -3.0  # it is found in a video where it comes this near to the best common word
RELIABLE = 0.15  # evidence this reliable can stand in for a name that is not found


@dataclass(frozen=True)
class Potentials:
    """What the tagged videos teach about each label."""

    evidence: Tensor  # (dim + 1, labels)
    reliance: Tensor  # (labels,): the weight of that evidence
    named: Tensor  # (labels,): from 0 to 1, how far the text model can use the name
    things: Tensor  # (labels,): the probability that it is a thing, and not scenery
    kinds: Tensor  # (classes, labels): how far each of the classifier's classes may be each label

    @classmethod
    def fit(cls, bags: Sequence[Bag], task: Task, others: bool = True) -> "Potentials":
        """Without others, the evidence of which videos have which tags is left out.

        People who tag only some of what they see mostly tag things, which a video's mean feature would drown. So the
        evidence for a thing is fitted on its videos' objects. A name of unknown kind is taken for a thing, unless whole
        videos explain it clearly better.
        """
        lexicon, text = task.lexicon, bool(bags[0].rows.text.shape[1])
        weights, reliability = fit_evidence(bags, task)
        scenery, things = lexicon.kinds(task.names, ("scene", "object"))
        unknown = ((1 - scenery - things) / (1 - 2 * UNSURE)).clamp(0, 1)
        things = things - UNSURE * unknown
        if not task.complete and (text or task.classes):
            focused, fit = fit_evidence(bags, task, [thingness(bag.rows, task) for bag in bags])
            things = things + unknown * (fit > reliability - 0.2)
            weights, reliability = (
                torch.where(things > 0.5, focused, weights),
                torch.where(things > 0.5, fit, reliability),
            )
        named = torch.tensor([text and not is_code(name) for name in task.names]).float()
        named *= 1 - (reliability / RELIABLE).clamp(max=1) * (1 - _found(bags, task)) if text else 0
        kinds = lexicon.kinds(task.names, task.classes)
        return cls(weights, others * reliability.lerp(torch.ones(()), 1 - named), named, things, kinds)

    @classmethod
    def from_tensors(cls, tensors: Mapping[str, Tensor]) -> "Potentials":
        return cls(*(tensors[name].float() for name in ("evidence", "reliance", "named", "things", "kinds")))

    def tensors(self) -> dict[str, Tensor]:
        return dict(vars(self))

    def of(self, bag: Bag, task: Task, weights: Weights) -> Scorer:
        terms = self.terms(bag, task)
        return lambda rows: combine(terms(rows), weights.guess, len(rows), task.complete)

    def terms(self, bag: Bag, task: Task) -> Callable[[Rows], Terms]:
        """The function from any of a video's rows to their terms, for its tags."""
        tags = list(bag.labels(task)[1:])
        named, things, sample = self.named[tags], self.things[tags], self.read(bag.rows, tags, task)
        tagged = float(bag.tags is not None)
        peak = peak_of(sample.lead)
        undetected = torch.zeros(len(tags))
        if bag.objects is not None and bag.objects.votes.shape[1]:
            classes = task.lexicon.class_synonyms[tags]
            best = torch.cat([bag.objects.votes @ classes.T, undetected[None]]).amax(dim=0)
            undetected = (classes.sum(dim=1).clamp(max=1) - best).clamp(min=0)
        overall = {
            "undetected": undetected,
            "undetected_untagged": undetected * (1 - tagged),
            "bias": torch.ones(len(tags)),
            "thing": things,
            "code": 1 - named,
            "untagged": torch.full((len(tags),), 1 - tagged),
            "absent": named * peak.clamp(-8, 0),
            "glaring": named * (1 - things) * peak.clamp(0, 8) * tagged,
            "usual": named * (bag.sizes @ sample.text) * tagged,
        }

        def terms(rows: Rows) -> Terms:
            reading = self.read(rows, tags, task)
            seen = self.reliance[tags] * (evidence(rows.features, self.evidence[:, tags]) - 0.5)
            return overall | {
                "text": named * reading.text,
                "rival": named * reading.rival,
                "kind": reading.kind,
                "kind_thing": reading.kind * things,
                "some_thing": (1 - named) * things * thingness(rows, task)[:, None].clamp(min=1e-3).log(),
                "below_peak": named * (reading.lead - peak).clamp(-6, 0) * tagged,
                "evidence": seen,
                "evidence_code": seen * (1 - named),
            }

        return terms

    def read(self, rows: Rows, tags: list[int], task: Task) -> Reading:
        return Reading.of(rows.text, rows.classes, tags, self.kinds[:, tags], task)


def peak_of(values: Tensor) -> Tensor:
    return values.topk(min(len(values), PEAK), dim=0).values.mean(dim=0)


def _found(bags: Sequence[Bag], task: Task) -> Tensor:
    """(labels,): from 0 to 1, whether the text model finds each name in its videos, as it does not `Bella`."""
    peaks: list[list[Tensor]] = [[] for _ in task.names]
    for bag in bags:
        if tags := [tag for tag in bag.tags or () if len(peaks[tag]) < ASKED]:
            reading = Reading.of(bag.rows.text, bag.rows.classes[:, :0], tags, torch.empty(0, len(tags)), task)
            for tag, peak in zip(tags, peak_of(reading.text), strict=True):
                peaks[tag].append(peak)
    usual = torch.stack([torch.stack(each).median() if each else torch.zeros(()) for each in peaks])
    return (2 * (usual - FOUND)).sigmoid()
