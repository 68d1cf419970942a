"""How well a video's tags name each row, against the common words, by the text model and by the classifier."""

from dataclasses import dataclass
from functools import lru_cache

import torch
from torch import Tensor

from coparse.describe.rows import Rows
from coparse.labellers.base import Task
from coparse.labellers.lexicon import word_kinds
from coparse.networks.vocabulary import KINDS, WORDS

SCALE = 100  # logits for each unit of cosine, about as SigLIP was trained
FLOOR = -12.0  # a name that trails by more is no less absent
KINSHIP = (
    8.0  # the logits that a common word gives up for each unit of cosine with a tag: "river" hardly rivals "water"
)
THINGS = torch.tensor([kind == "object" for kind in KINDS.values()])

_word_kinds = lru_cache(word_kinds)


@dataclass(frozen=True)
class Reading:
    """Logits, of which the text model's are relative to each row's best common word. Without a model, its part is 0."""

    text: Tensor  # (n, tags): the tag's, or its synonym's among the common words if that is higher
    kind: Tensor  # (n, tags): the classifier's for the tag's kind
    rival: Tensor  # (n, 1): the sum of both for the best common word, less its kinship with the tags

    @classmethod
    def of(cls, cosines: Tensor, classes: Tensor, tags: list[int], kinds: Tensor, task: Task) -> "Reading":
        """cosines is as Rows.text, classes as Rows.classes, and kinds is (classes, tags)."""
        kind = class_logits(classes, kinds)
        if not cosines.shape[1]:
            return cls(torch.zeros_like(kind), kind, torch.zeros(len(kind), 1))
        own, common = _relative(cosines)
        text = own[:, tags].maximum((common.exp() @ task.lexicon.synonyms[tags].T).log()).clamp(min=FLOOR)
        kinship = torch.cat([task.lexicon.kinship[tags], torch.zeros(1, len(WORDS))]).amax(dim=0)
        rivals = common + class_logits(classes, _word_kinds(task.classes)) - KINSHIP * kinship
        return cls(text, kind, rivals.amax(dim=1, keepdim=True).clamp(min=FLOOR))

    @property
    def lead(self) -> Tensor:
        return self.text + self.kind - self.rival


def class_logits(classes: Tensor, kinds: Tensor) -> Tensor:
    """(n, names). The floor keeps the classifier from a veto: it has seen few animals."""
    if not classes.shape[1]:
        return torch.zeros(len(classes), kinds.shape[1])
    return (classes @ kinds + 0.01).log()


def thingness(rows: Rows, task: Task) -> Tensor:
    """(n,): the probability that a row is part of some object, and not of the scenery."""
    logits = class_logits(rows.classes, _word_kinds(task.classes))
    if rows.text.shape[1]:
        logits = logits + _relative(rows.text)[1]
    return (logits[:, THINGS].amax(dim=1) - logits[:, ~THINGS].amax(dim=1)).sigmoid()


def _relative(cosines: Tensor) -> tuple[Tensor, Tensor]:
    logits = SCALE * (cosines - cosines[:, -len(WORDS) :].amax(dim=1, keepdim=True))
    return logits[:, : -len(WORDS)], logits[:, -len(WORDS) :]
