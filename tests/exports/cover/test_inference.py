from itertools import product

import numpy as np
import pytest
from scipy.stats import binom

from coparse.exports.cover.inference import Weights, alone, powered, weigh


def even(count):
    return Weights(np.full(count, 1 / count), 1)


@pytest.mark.parametrize(("hits", "count"), [(1, 20), (7, 30), (3, 400)])
def test_the_limits_of_points_alone_leave_the_mid_p_tails(hits, count):
    rate, low, high = alone(np.arange(count) < hits, even(count))
    assert rate == pytest.approx(hits / count)
    assert binom.sf(hits, count, low) + binom.pmf(hits, count, low) / 2 == pytest.approx(0.025)
    assert binom.cdf(hits, count, high) - binom.pmf(hits, count, high) / 2 == pytest.approx(0.025)


def test_the_mean_over_every_possible_sample_is_the_truth():
    chances = {(True, True): 0.02, (False, True): 0.05, (True, False): 0.01, (False, False): 0.92}  # true, masked
    mean = 0
    for sample in product(chances, repeat=4):
        true, masked = np.array(sample).T
        mean += np.prod([chances[each] for each in sample]) * powered(true, masked, 0.07, even(4)).estimate
    assert mean == pytest.approx(0.03, abs=2e-4)  # all but what keeping it within 0 and 1 takes


@pytest.mark.parametrize(
    ("both", "false", "missed", "narrower"),
    [
        (0.3, 0.005, 0.005, 0.5),
        (0.02, 0.05, 0, 1),
        (0, 0, 0.004, 1.1),
        (0.002, 0.002, 0.001, 1.1),
        (0.05, 0.4, 0.3, 1.05),
    ],
)
def test_intervals_hold_rare_labels_too_and_gain_from_good_masks(both, false, missed, narrower):
    random, weights, held, widths = np.random.default_rng(0), even(200), [], []
    for kinds in random.choice(4, (400, 200), p=[both, false, missed, 1 - both - false - missed]):
        true = kinds % 2 == 0
        _, low, high = powered(true, kinds < 2, both + false, weights)
        plain = alone(true, weights)
        held.append(low <= both + missed <= high)
        widths.append((high - low, plain.high - plain.low))
    assert np.mean(held) >= 0.92
    assert np.divide(*np.mean(widths, axis=0)) < narrower


def test_videos_count_alike_however_many_points_they_have():
    weights = weigh(np.array([0, 0, 0, 1]), np.array([0, 0, 1, 0]), np.array([2, 1]))
    assert weights.each.tolist() == [0.125, 0.125, 0.25, 0.5]
    assert weights.inflation == 1


@pytest.mark.parametrize(("lengths", "axis"), [([1] * 1000, 0), ([1000], 1)])
def test_many_points_on_four_pictures_of_a_thousand_are_worth_four(lengths, axis):
    places = np.zeros((2, 400), int)
    places[axis] = np.arange(400) % 4
    assert 400 / weigh(*places, np.array(lengths)).inflation == pytest.approx(4, abs=0.02)
