"""The weights of the method's log-linear models. `python -m benchmarks.fit` fits them."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, fields
from pathlib import Path

import torch
from torch import Tensor

SHIPPED = Path(__file__).with_suffix(".json")

Terms = Mapping[str, Tensor]  # by name. Each broadcasts to (rows, tags)
MODES = ("open", "complete")  # with complete tags there is no "none of the tags" to beat, which is another problem
Table = Mapping[str, Mapping[str, Mapping[str, float]]]  # by mode, model and term


@dataclass(frozen=True)
class Weights:
    """For one mode, by term."""

    guess: Mapping[str, float]  # ψ of a region
    objects: Mapping[str, float]
    final: Mapping[str, float]  # of a region's ψ, its matches, and the objects round it

    @classmethod
    def of(cls, tensors: Mapping[str, Tensor], complete: bool) -> "Weights":
        """From a model's tensors. One of format 1 has no weights, and gets those that ship."""
        if not any(key.startswith("weights.") for key in tensors):
            return cls(**shipped()[MODES[complete]])
        prefixes = (f"weights.{MODES[complete]}.{each.name}." for each in fields(cls))
        return cls(
            *({key.removeprefix(at): float(tensors[key]) for key in tensors if key.startswith(at)} for at in prefixes)
        )


def shipped() -> Table:
    return json.loads(SHIPPED.read_bytes())


def as_tensors(table: Table) -> dict[str, Tensor]:
    return {
        f"weights.{mode}.{model}.{term}": torch.tensor(weight, dtype=torch.float64)
        for mode, models in table.items()
        for model, weights in models.items()
        for term, weight in weights.items()
    }


def combine(terms: Terms, weights: Mapping[str, float], rows: int, complete: bool) -> Tensor:
    """(rows, 1 + tags) logits. "None of the tags" has 0, unless the tags are complete and there are some.

    A term that a model was stored without counts for nothing.
    """
    logits = sum((weights.get(name, 0) * term for name, term in terms.items()), torch.zeros(rows, 1))
    return torch.cat([torch.full((rows, 1), -torch.inf if complete and logits.shape[1] else 0.0), logits], dim=1)
