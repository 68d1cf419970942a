import torch

from coparse.labellers.thesis.marks import hinted_labels
from tests.labellers.bags import make_bag, make_task, with_box


def test_a_box_shows_its_label_on_what_is_not_outside_it():
    bag, truth = make_bag(make_task(3), [1, 1, 3])
    labels = hinted_labels(with_box(bag, (truth == 3) | (torch.arange(40) < 12), 3), torch.zeros(40, 4))
    assert set(truth[labels == 3].tolist()) == {3} and set(labels.tolist()) == {-1, 3}
