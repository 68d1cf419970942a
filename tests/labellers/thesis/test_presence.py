from itertools import product

import pytest
import torch

from coparse.labellers.thesis import presence
from coparse.labellers.thesis.presence import STRAY, log_odds, most_probable


def model(seed, regions, classes):
    torch.manual_seed(seed)
    return (2 * torch.randn(regions, classes)).softmax(dim=1), 2 * torch.rand(regions), torch.randn(classes) - 1.5


def states(classes):
    return [torch.tensor([True, *rest]) for rest in product([False, True], repeat=classes - 1)]


def energy(y, beliefs, weights, own):
    return float(own[y].sum() + weights @ (STRAY + beliefs[:, y].sum(dim=1)).log())


def joint(y, beliefs, own):
    """The CRF's unnormalised probability of y, summed over every choice of hidden labels."""
    every = map(list, product(range(len(y)), repeat=len(beliefs)))
    return own[y].sum().exp() * sum((beliefs[range(len(h)), h] * (y[h] + STRAY)).prod() for h in every)


@pytest.mark.parametrize("seed", range(4))
def test_inference_agrees_with_enumerating_presence_and_hidden_labels(seed):
    beliefs, _, own = model(seed, 3, 4)
    chances = {tuple(y.tolist()): joint(y, beliefs, own) for y in states(4)}
    best = torch.tensor(max(chances, key=chances.get))
    assert most_probable(beliefs, torch.ones(3), own) == best.nonzero()[:, 0].tolist()
    for y in chances:
        odds = log_odds(beliefs, torch.ones(3), torch.zeros(3, dtype=torch.long), own[None], torch.tensor([y]))[0]
        for c in range(1, 4):
            with_it, without = (chances[(*y[:c], value, *y[c + 1 :])] for value in (True, False))
            assert float(odds[c]) == pytest.approx(float((with_it / without).log()), abs=1e-4)


@pytest.mark.parametrize("seed", range(40))
def test_the_search_finds_the_best_classes_that_include_the_known(seed):
    problem, known = model(seed, 12, 8), [3] * (seed % 2)
    best = max((y for y in states(8) if y[known].all()), key=lambda y: energy(y, *problem))
    assert most_probable(*problem, known) == best.nonzero()[:, 0].tolist()


def test_the_search_beats_greedy_and_falls_back_on_it(monkeypatch):
    beliefs = torch.tensor([[0, 0.4, 0.6, 0], [0, 0.4, 0, 0.6]])  # class 1 is half right for both regions
    problem = beliefs, torch.full((2,), 10.0), torch.tensor([0, -12, -9.5, -9.5])
    assert most_probable(*problem) == [0, 2, 3]
    monkeypatch.setattr(presence, "BRANCHES", 2)
    assert most_probable(*problem) == [0, 1]
