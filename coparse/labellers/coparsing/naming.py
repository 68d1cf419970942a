"""Name a video's objects. The detector's class is one vote, beside the object's own picture and the other videos."""

import torch
import torch.nn.functional as F
from torch import Tensor

from coparse.describe.rows import ObjectRows
from coparse.labellers.base import Bag, Named, Task
from coparse.labellers.coparsing.evidence import evidence
from coparse.labellers.coparsing.potentials import Potentials, peak_of
from coparse.labellers.coparsing.text import Reading
from coparse.labellers.coparsing.weights import Terms

# An object is painted if a label is likely, or if it surely has one of two. It is counted if a label is sure.
LIKELY, SURE = 0.55, 0.65
WITHIN = 0.7  # two objects of one label are one, if this share of either lies in the other
THING = 0.25  # a label that is less likely a thing is scenery, whose objects are painted but get no ids


def object_terms(potentials: Potentials, objects: ObjectRows, bag: Bag, task: Task) -> Terms:
    """The terms of one or more objects, for their video's tags."""
    tags, lexicon = list(bag.labels(task)[1:]), task.lexicon
    named, tagged = potentials.named[tags], float(bag.tags is not None)
    dense = potentials.read(objects.rows, tags, task)
    alone = Reading.of(objects.text, objects.rows.classes[:, :0], tags, torch.empty(0, len(tags)), task)
    peak = peak_of(potentials.read(bag.rows, tags, task).lead)
    score = torch.cat([objects.votes, torch.zeros(len(objects.ids), 1)], dim=1).amax(dim=1, keepdim=True)
    voted = (objects.votes @ lexicon.class_synonyms[tags].T).clamp(max=1)
    knows = lexicon.class_synonyms[tags].sum(dim=1).clamp(max=1)
    seen = evidence(objects.rows.features, potentials.evidence[:, tags]) - 0.5
    both = alone.lead + dense.lead
    area = objects.areas.clamp(min=1e-4).log()[:, None] + 4
    return {
        "bias": torch.ones(len(tags)),
        "code": 1 - named,
        "untagged": torch.full((len(tags),), 1 - tagged),
        "alone": named * alone.text,
        "alone_rival": named * alone.rival,
        "dense": named * dense.text,
        "dense_rival": named * dense.rival,
        "below_peak": named * (dense.lead - peak).clamp(-6, 0) * tagged,
        "below_best": named * (both - both.amax(dim=0)).clamp(min=-12) * tagged,
        "detected": score.expand_as(voted),
        "detected_code": (score * (1 - knows) + voted) * (1 - named),
        "detected_as": voted,
        "detected_as_sure": voted**8,
        "detected_akin": (objects.votes @ lexicon.class_kinship[tags].T.clamp(min=0)).clamp(max=1),
        "detected_as_rival": knows * ((voted**8).sum(dim=1, keepdim=True) - voted**8).clamp(max=1),
        "missed": knows * (score == 0),
        "evidence": potentials.reliance[tags] * seen,
        "area": area,
    }


def name_objects(logits: Tensor, objects: ObjectRows, labels: tuple[int, ...], things: Tensor) -> dict[int, Named]:
    """Each object takes its likeliest label, unless that is none. It joins a surer one of that label in its place.

    The surest of a label is counted even in doubt.
    """
    beliefs = logits.softmax(dim=1)
    (confidences, columns), pairs = beliefs.max(dim=1), F.pad(beliefs[:, 1:], (0, 2)).topk(2).values.sum(dim=1)
    shares = objects.shared / objects.shared.diag().clamp(min=1e-12)
    twins = (shares.maximum(shares.T) > WITHIN) & (columns[:, None] == columns)
    named: dict[int, Named] = {}
    kept: list[int] = []
    first: dict[int, int] = {}
    for at in (confidences * objects.areas**0.05).argsort(descending=True, stable=True).tolist():
        if (label := labels[columns[at]]) and (confidences[at] > LIKELY or pairs[at] > SURE):
            whole = next((other for other in kept if twins[at, other]), at)
            kept += [at] * (whole == at)
            counted = things[label] > THING and (whole == first.setdefault(label, whole) or confidences[whole] > SURE)
            number = int(objects.ids[whole]) if counted else 0
            named[int(objects.ids[at])] = Named(label, float(confidences[at]), number)
    return named
