from dataclasses import replace

import torch

from coparse.labellers.representatives import Representatives, choose, draw_pools
from coparse.settings import Match, Select
from tests.labellers.bags import make_bag, make_bags, make_task

CHOSEN = Representatives(torch.tensor([[1.0, 0], [0, 1], [0.6, 0.8]]), torch.tensor([1, 1, 3]))
ROWS = torch.tensor([[1.0, 0], [-0.6, 0.8]])


def test_mean_match_is_equation_5():
    expected = torch.tensor([[0.5, -torch.inf, 0.6], [0.1, -torch.inf, 0.28]])
    torch.testing.assert_close(CHOSEN.mean_match(ROWS, [1, 2, 3]), expected)


def test_best_match_takes_the_nearest_or_the_floor():
    expected = torch.tensor([[1, 0.3, 0.6], [0.8, 0.3, 0.3]])
    torch.testing.assert_close(CHOSEN.best_match(ROWS, [1, 2, 3], floor=0.3), expected)


def test_pools_are_bounded_even_and_seeded():
    task = replace(make_task(2), select=Select("sum", 1, 10, 1, pool=20))
    bags = [make_bag(task, shown, size=size)[0] for shown, size in (([1], 100), ([1, 2], 12))]
    allowed = [bag.allowed for bag in bags]
    none, first, second = draw_pools(bags, allowed, task)
    assert not len(none) and sorted(second.tolist()) == list(range(100, 112))
    assert len(first.unique()) == 20 and (first < 100).sum() == 10
    assert first.equal(draw_pools(bags, allowed, task)[1])
    assert not first.equal(draw_pools(bags, allowed, replace(task, seed=1))[1])


def test_choose_keeps_the_top_in_order_and_says_where_they_are():
    task = replace(make_task(2), select=Select("sum", 100, 10, 1, 1000), match=Match(2, 15))
    bags, _ = make_bags(task, [[1], [1, 2]], size=5)
    psi = torch.zeros(10, 3)
    psi[[5, 4, 0], 1], psi[9, 2] = torch.tensor([0.9, 0.8, 0.7]), 1
    chosen, examples = choose(bags, draw_pools(bags, [bag.allowed for bag in bags], task), psi, task)
    assert examples == [(1, 1, 0), (1, 0, 4), (2, 1, 4)]  # the second tag's other gains are negative
    assert chosen.labels.tolist() == [1, 1, 2]
    assert chosen.features.equal(torch.stack([bags[bag].rows.features[row] for _, bag, row in examples]))
