import pytest
import torch
import torch.nn.functional as F

from coparse.labellers.svm import margins
from coparse.labellers.thesis.calibration import GAP, calibrate


@pytest.mark.parametrize("scale", [0.01, 100])
def test_calibration_finds_the_true_probabilities_at_any_scale(scale):
    torch.manual_seed(0)
    features = torch.randn(20_000, 3)
    true = (1.5 * features + torch.tensor([0, -2, -4])).softmax(dim=1)
    weights = calibrate(scale * torch.eye(4, 3), features, true.multinomial(1)[:, 0])
    assert (margins(features, weights).softmax(dim=1) - true).abs().mean() < 0.02


def test_separable_labels_keep_some_doubt_and_an_empty_class_never_wins():
    labels = torch.arange(100) % 2 + 1
    features = F.one_hot(labels, 3).float()
    logits = margins(features, calibrate(torch.eye(4, 3), features, labels))
    assert logits.argmax(dim=1).equal(labels)
    assert (logits[:, 1] - logits[:, 2]).abs().median() == pytest.approx(GAP, abs=0.5)
