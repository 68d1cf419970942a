"""What each label's name means, in terms of the common words and the detector's classes.

It goes by the names' text embeddings, so that it holds in any language. Without those, it goes by spelling.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from coparse.networks.classes import kind_of
from coparse.networks.vocabulary import KINDS, WORDS, is_code

# On the cosine of two centred embeddings. A translation has about 0.7, a related word 0.45, and any other under 0.3.
SYNONYM, RELATED, SAME, TEMPERATURE = 0.55, 0.3, 0.85, 0.05
UNSURE = 0.3  # a class's probability of being what a name of unknown kind means


@dataclass(frozen=True)
class Lexicon:
    kinship: Tensor  # (labels, common words): the cosine
    synonyms: Tensor  # (labels, common words): the probability that the word is what the label means
    class_kinship: Tensor  # (labels, the detector's classes), likewise
    class_synonyms: Tensor

    @classmethod
    def embedded(cls, labels: Tensor, words: Tensor, classes: Tensor) -> "Lexicon":
        """Each argument is (n, dim). A name that tells nothing has zeros."""
        centre = words.mean(dim=0)
        labels, words, classes = (
            F.normalize(each - centre) * each.any(dim=1)[:, None] for each in (labels, words, classes)
        )
        synonyms, kinship = _synonyms(labels @ words.T), labels @ classes.T
        through_words = synonyms @ _synonyms(classes @ words.T).T
        return cls(labels @ words.T, synonyms, kinship, through_words.maximum(_above(kinship, SAME)))

    @classmethod
    def spelt(cls, names: Sequence[str], classes: Sequence[str] = ()) -> "Lexicon":
        words, detected = (
            torch.tensor([[name.casefold() == other for other in others] for name in names])
            .float()
            .view(len(names), -1)
            for others in (WORDS, classes)
        )
        return cls(words, words, detected, detected)

    def kinds(self, names: Sequence[str], classes: Sequence[str]) -> Tensor:
        """(classes, labels): how far each of a classifier's classes may be each label, by its nearest common words.

        A name that is near none of them is looked up in the table of English synonyms.
        """
        sure = _above(self.kinship.amax(dim=1), RELATED)
        listed = kind_table([None if is_code(name) else kind_of(name) for name in names], classes)
        return listed.lerp(word_kinds(classes) @ (self.kinship / TEMPERATURE).softmax(dim=1).T, sure)


def word_kinds(classes: Sequence[str]) -> Tensor:
    return kind_table(list(KINDS.values()), classes)


def kind_table(kinds: Sequence[str | None], classes: Sequence[str]) -> Tensor:
    """(classes, kinds): 1 for the class of each kind. The generalized classifier has one class for all scenery."""
    table = torch.full((len(classes), len(kinds)), UNSURE)
    for column, kind in enumerate(kinds):
        if kind not in (None, "other"):
            kind = "scene" if kind != "object" and "scene" in classes else kind
            table[:, column] = torch.tensor([name == kind for name in classes])
    return table


def _synonyms(kinship: Tensor) -> Tensor:
    return (kinship / TEMPERATURE).softmax(dim=1) * _above(kinship.amax(dim=1, keepdim=True), SYNONYM)


def _above(cosines: Tensor, level: float) -> Tensor:
    return ((cosines - level) / TEMPERATURE).sigmoid()
