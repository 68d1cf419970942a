"""How well a name fits each row, by the text model and by the classifier."""

from functools import lru_cache

import torch
from torch import Tensor

from coparse.describe.rows import Rows
from coparse.labellers.base import Task
from coparse.networks.classes import class_of, kind_of
from coparse.networks.vocabulary import WORDS, covered_by, is_code

TEXT = 100  # logits for each unit of cosine, about as SigLIP was trained
UNSURE = 0.3  # the classifier's probability for a name of unknown kind
THINGS = torch.tensor([kind_of(word) == "object" for word in WORDS])


def text_logits(rows: Rows, task: Task) -> tuple[Tensor, Tensor]:
    """(n, labels) and (n, common words), less the score of each row's best common word."""
    own, common = (TEXT * rows.text).split([len(task.names), len(WORDS)], dim=1)
    best = common.amax(dim=1, keepdim=True)
    return own - best, common - best


def class_logits(rows: Rows, table: Tensor) -> Tensor:
    """(n, names) from a class_table. The floor keeps the classifier from a veto: it has seen few animals."""
    if not len(table):
        return torch.zeros(len(rows), table.shape[1])
    return (rows.classes @ table + 0.01).log()


@lru_cache
def class_table(names: tuple[str, ...], classes: tuple[str, ...]) -> Tensor:
    """(classes, names): 1 for the class that a name means. Do not change it in place."""
    table = torch.full((len(classes), len(names)), UNSURE)
    for column, name in enumerate(names if classes else ()):
        if not is_code(name) and (known := class_of(name, classes)) is not None:
            table[:, column] = torch.arange(len(classes)) == known
    return table


def thingness(rows: Rows, task: Task) -> Tensor:
    """(n,): the probability that a row is part of some object, and not of the scenery."""
    logits = class_logits(rows, class_table(WORDS, task.classes))
    if rows.text.shape[1]:
        logits = logits + text_logits(rows, task)[1]
    return (logits[:, THINGS].amax(dim=1) - logits[:, ~THINGS].amax(dim=1)).sigmoid()


@lru_cache
def margins(tags: tuple[str, ...]) -> Tensor:
    """By how many logits each common word must beat these tags to leave a row unlabelled.

    "river" is hardly a rival to the tag "water", being of its kind, and "cow" is none at all to "animal".
    """
    kinds, covered = {kind_of(tag) for tag in tags} - {None}, {word for tag in tags for word in covered_by(tag)}

    def margin(word: str) -> float:
        if word in covered:
            return torch.inf
        return 3 if kind_of(word) == "object" else 4 if kind_of(word) in kinds else 1.5

    return torch.tensor([margin(word) for word in WORDS])
