"""Turn linear scores into logits."""

from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import Tensor

from coparse.labellers.svm import margins

ROWS = 300  # the most of each class that the fit sees
GAP = 5.0  # the most nats between the median row's best label and its second. More leaves edges no room to move


def calibrate(weights: Tensor, features: Tensor, labels: Tensor) -> Tensor:
    """Scale (dim + 1, classes) weights and shift their biases, so that the softmax of the scores predicts the labels.

    Scores that were learned with the classes balanced draw a halo round rare things, which would grow in every round.
    """
    counts, order = labels.bincount(minlength=weights.shape[1]), labels.argsort(stable=True)
    strides = counts // ROWS + 1
    rows = torch.cat([own[::stride] for own, stride in zip(order.split(counts.tolist()), strides, strict=True)])
    scores, labels, worth = margins(features[rows], weights), labels[rows], strides[labels[rows]].float()
    spread = scores.std().clamp(min=1e-6)

    def logits(fit: Tensor) -> Tensor:  # the log of the scale, and then the biases
        return fit[0].exp() * scores / spread + fit[1:]

    def loss(fit: Tensor) -> Tensor:
        mistakes = F.cross_entropy(logits(fit), labels, reduction="none") @ worth / worth.sum()
        return mistakes + 1e-3 * fit[0].square() + 1e-4 * fit[1:].square().mean()

    fit = minimise(loss, torch.zeros(len(counts) + 1), 25)
    weights = weights * fit[0].exp() / spread
    weights[-1] += fit[1:]
    first, second = logits(fit).topk(2).values.T
    return weights * GAP / (first - second).median().clamp(min=GAP)


def minimise(loss: Callable[[Tensor], Tensor], start: Tensor, steps: int) -> Tensor:
    """Take that many steps of L-BFGS."""
    point = start.clone().requires_grad_()
    optimizer = torch.optim.LBFGS([point], max_iter=steps, line_search_fn="strong_wolfe")

    def evaluate() -> Tensor:
        optimizer.zero_grad()
        (value := loss(point)).backward()
        return value.detach()

    optimizer.step(evaluate)
    return point.detach()
