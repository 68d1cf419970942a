from itertools import product

import numpy as np
import pytest
import torch
from scipy.optimize import linprog

from coparse.labellers.base import Box
from coparse.labellers.thesis.assignment import assign, assign_all, demands_of, forced
from tests.labellers.bags import make_bag, make_task, with_box, with_marks


def total(scores, labels):
    return float(scores[torch.arange(len(labels)), labels].sum())


def met(labels, demands):
    return sum(bool((labels[box.inside] == box.label).any()) for box in demands)


def test_the_slides_worked_example():
    task = make_task(3)
    bags = [make_bag(task, [1, 2], size=2)[0], make_bag(task, [2, 3], size=3)[0]]
    b, z = torch.tensor([[1, 0], [1, 0], [0, 1], [0, 1], [0, 1]]), torch.tensor([[1, 1, 0], [0, 1, 1]])
    # Each row likes best the class that its image lacks, and then the same class as its neighbours.
    scores = torch.tensor([[0.0, 1, 5, 9], [0, 4, 5, 9], [0, 9, 1, 5], [0, 9, 4, 5], [0, 9, 2, 5]])
    h = torch.nn.functional.one_hot(assign_all(scores, bags, task), 4)[:, 1:]
    assert h.tolist() == [[0, 1, 0], [1, 0, 0], [0, 0, 1], [0, 1, 0], [0, 0, 1]]
    assert torch.cat([bag.allowed for bag in bags])[:, 1:].tolist() == (b @ z).bool().tolist()
    assert (b.T @ h).tolist() == [[1, 1, 0], [0, 1, 2]]


@pytest.mark.parametrize("seed", range(30))
def test_tags_boxes_and_marks_reach_the_linear_programs_optimum(seed):
    torch.manual_seed(seed)
    task, n = make_task(6), 30
    bag = with_marks(make_bag(task, [1, 2, 3, 5, 6], size=n)[0], [0, 1], 2)
    bag = with_box(with_box(bag, torch.arange(n) < 8, 3), torch.arange(n) < 6, 5)
    scores, demands = torch.randn(n, 7) + 3 * torch.randn(7), demands_of(bag, task)
    lower = np.stack([np.outer(box.inside, np.arange(7) == box.label).ravel() for box in demands]).astype(float)
    bounds = [(0, int(each)) for each in bag.allowed.flatten()]
    peer = linprog(-scores.numpy().ravel(), -lower, -np.ones(5), np.kron(np.eye(n), np.ones(7)), np.ones(n), bounds)
    labels = assign(scores, bag.allowed, demands)
    assert bag.allowed[torch.arange(n), labels].all() and met(labels, demands) == 5
    assert total(scores, labels) == pytest.approx(-peer.fun, abs=1e-4)


@pytest.mark.parametrize("seed", range(60))
def test_overlapping_and_impossible_demands_agree_with_enumeration(seed):
    torch.manual_seed(seed)
    scores, allowed = torch.randn(4, 3) + torch.tensor([2, 0, 0]), torch.rand(4, 3) < torch.tensor([1, 0.8, 0.8])
    demands = [Box(int(torch.randint(1, 3, ())), torch.rand(4) < 0.5) for _ in range(2 + seed % 5)]
    every = map(torch.tensor, product(*(row.nonzero()[:, 0].tolist() for row in allowed)))
    best = max((met(labels, demands), total(scores, labels)) for labels in every)
    labels = assign(scores, allowed, demands)
    assert allowed[torch.arange(4), labels].all()
    assert (met(labels, demands), total(scores, labels)) == pytest.approx(best)


def test_boxes_whose_linear_program_is_fractional():
    boxes = [Box(1, torch.arange(3) != row) for row in range(3)]  # half of each row would meet them all
    scores = torch.tensor([[0, -1.0], [0, -1.1], [0, -1.2]])
    assert assign(scores, torch.ones(3, 2, dtype=torch.bool), boxes).tolist() == [1, 1, 0]


@pytest.mark.parametrize(("complete", "expected"), [(True, [-1, -1, 2]), (False, [-1, -1, -1])])
def test_only_complete_tags_are_forced(complete, expected):
    task = make_task(2, complete)
    scores = torch.tensor([[-torch.inf, 5, 0], [-torch.inf, 5, 1], [-torch.inf, 5, 2]])
    assert forced(scores, make_bag(task, [1, 2], size=3)[0], task).tolist() == expected
