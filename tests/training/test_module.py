import pytest
import torch

from coparse.networks.classifier import Classifier
from coparse.training.module import SceneModule, class_ious, constant_miou
from tests.tiny import TINY
from tests.training.scenes import recipe

CONFUSION = torch.tensor([[6, 1, 1], [1, 1, 0], [0, 0, 0]])  # rows are the truth


def test_iou_is_over_the_classes_in_the_truth():
    torch.testing.assert_close(class_ious(CONFUSION), torch.tensor([6 / 9, 1 / 3, torch.nan]), equal_nan=True)


def test_the_constant_is_the_best_of_all_constants():
    constants = [CONFUSION.sum(dim=1, keepdim=True) * row for row in torch.eye(3)]
    assert constant_miou(CONFUSION) == max(class_ious(each).nanmean() for each in constants) == pytest.approx(0.4)


def test_rare_classes_and_objects_weigh_more():
    shares, network = torch.tensor([0.8, 0.2]), Classifier(("scene", "object"), TINY, 32)
    scene, thing = SceneModule(network, recipe(balance=0.5, object_weight=3), shares, {}).weights
    assert thing / scene == pytest.approx(6) and 0.8 * scene + 0.2 * thing == pytest.approx(1)
