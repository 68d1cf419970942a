from itertools import combinations

import numpy as np
import pytest

from coparse.assist.summary.selection import RIDGE, Minor, select


def value(features, rewards, chosen):
    """The slides' F, from whole determinants, less that of the empty set."""
    unit = features / np.linalg.norm(features, axis=1, keepdims=True)
    kernel, inside = unit @ unit.T + RIDGE * np.eye(len(unit)), np.isin(range(len(unit)), chosen)
    parts = [np.linalg.slogdet(kernel[at][:, at])[1] for at in (inside, ~inside)]
    return (sum(parts) - np.linalg.slogdet(kernel)[1]) / 2 + rewards[inside].sum()


@pytest.mark.parametrize("seed", range(30))
def test_the_choice_is_a_local_optimum_and_near_the_best_by_enumeration(seed):
    random = np.random.default_rng(seed)
    features = random.normal(size=(9, random.choice([2, 4, 20]))) + 0.5
    features[1] = features[0]
    rewards, blocks = random.random(9) * (seed % 3) / 4, np.sort(random.integers(3, size=9))
    per_block, count = random.integers(1, 4), random.integers(1, 8)
    values = {
        frozenset(each): value(features, rewards, each)
        for size in range(1, count + 1)
        for each in combinations(range(9), size)
        if np.bincount(blocks[list(each)]).max() <= per_block
    }
    chosen = frozenset(select(features, rewards, blocks, per_block, count))
    near = [values[each] for each in values if len(each - chosen) <= 1 and len(chosen - each) <= 1]
    assert values[chosen] == pytest.approx(max(near), abs=1e-5)
    assert values[chosen] >= 0.9 * max(values.values())


def test_updates_agree_with_a_fresh_inverse_after_many_moves():
    random = np.random.default_rng(0)
    factor = random.normal(size=(30, 4))
    kernel, minor, chosen = factor @ factor.T + RIDGE * np.eye(30), Minor(factor, 1, RIDGE), []
    for item in random.integers(30, size=500).tolist():
        if item in chosen:
            minor.remove(chosen.index(item))
            chosen.remove(item)
        else:
            minor.add(item, chosen)
            chosen.append(item)
    inverse = np.linalg.inv(kernel[chosen][:, chosen])
    assert minor.inverse == pytest.approx(inverse, abs=1e-7)
    assert minor.variances == pytest.approx(
        (kernel - kernel[:, chosen] @ inverse @ kernel[chosen]).diagonal(), abs=1e-7
    )


def test_2000_repeats_of_a_few_looks_give_one_of_each():
    looks = np.repeat(range(6), [1500, 400, 80, 14, 4, 2])
    assert looks[select(np.eye(6)[looks], np.zeros(2000), np.zeros(2000, int), 6, 6)].tolist() == list(range(6))


def test_a_lone_or_blank_subshot_is_still_chosen():
    assert select(np.zeros((1, 4)), np.zeros(1), np.zeros(1, int), 3, 3) == [0]
