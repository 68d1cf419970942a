"""Prediction-powered inference (Angelopoulos et al., 2023) of a share, with an interval that holds for rare labels."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq
from scipy.special import betainc

TAIL = 0.025  # on each side of a 95% interval


class Interval(NamedTuple):
    estimate: float
    low: float
    high: float


class Weights(NamedTuple):
    """each is a point's weight, and they add up to 1. inflation is the design effect of crowded points, from 1."""

    each: np.ndarray
    inflation: float


def weigh(videos: np.ndarray, frames: np.ndarray, lengths: np.ndarray) -> Weights:
    """Weigh points so that all videos count alike, and all of a video's frames.

    videos and frames give each point's place, and lengths is the number of frames of every video, with points or not.
    Where points crowd on some of the frames or videos, the others may differ by any amount, so the variance is bounded
    by that of one point on each.
    """
    places, place, on_frame = np.unique(videos * lengths.max() + frames, return_inverse=True, return_counts=True)
    seen, video, in_video = np.unique(places // lengths.max(), return_inverse=True, return_counts=True)
    each = 1 / (len(seen) * in_video[video] * on_frame)[place]

    def between(drawn: np.ndarray | int, of: np.ndarray | int) -> float:
        return float(np.sum((of - drawn) / np.maximum(of - 1, 1) / drawn))

    crowded = max(between(in_video, lengths[seen]) / len(seen) ** 2, between(len(seen), len(lengths)))
    return Weights(each, max(crowded / float(each @ each), 1))


def powered(true: np.ndarray, masked: np.ndarray, share: float, weights: Weights) -> Interval:
    """Estimate a label's share from the masks' share of it, and from whether each point has it and is masked as it.

    The estimate is mean(true - trust * (masked - share)). The best trust is the label's rate inside its masks less
    its rate outside. Each point takes that from the other points alone, which leaves the estimate without bias.

    This comes to share * inside + (1 - share) * outside, so the interval joins those of the two rates by adding their
    squared distances (the method of variance estimates recovery). A normal interval would have no width for a rate at
    which no point has erred yet.
    """
    rates, centre, below, above = [], 0.0, 0.0, 0.0
    for within, part in ((masked, share), (~masked, 1 - share)):
        weight = weights.each * within
        others = np.where(within.sum() > within, weight.sum() - weight, np.nan)
        rates.append((weight @ true - weight * true) / others)
        rate, low, high = alone(true[within], Weights(weight[within], weights.inflation))
        centre, below, above = (
            centre + part * rate,
            math.hypot(below, part * (rate - low)),
            math.hypot(above, part * (high - rate)),
        )
    trust = np.nan_to_num(rates[0] - rates[1])
    estimate = min(max(float(weights.each @ (true - trust * (masked - share))), 0.0), 1.0)
    return Interval(estimate, max(min(centre - below, estimate), 0.0), min(max(centre + above, estimate), 1.0))


def alone(true: np.ndarray, weights: Weights) -> Interval:
    """The share of the points that have a label, with the mid-p binomial interval at their effective number."""
    if not len(true):
        return Interval(0.0, 0.0, 1.0)
    total = weights.each.sum()
    hits, misses = (
        round(float(weights.each @ side * total / (weights.each @ weights.each) / weights.inflation), 9)
        for side in (true, ~true)
    )
    return Interval(hits / (hits + misses), _lower_limit(hits, misses), 1 - _lower_limit(misses, hits))


@lru_cache(maxsize=4096)
def _lower_limit(hits: float, misses: float) -> float:
    """The rate at which more hits than these, plus half of just as many, have the probability TAIL."""

    def excess(rate: float) -> float:
        return (betainc(hits, misses + 1, rate) + (betainc(hits + 1, misses, rate) if misses else 0)) / 2 - TAIL

    return min(brentq(excess, 0, 1), hits / (hits + misses)) if hits else 0.0
