from dataclasses import replace

import torch
import torch.nn.functional as F

from coparse.labellers.coparsing import correction
from coparse.labellers.coparsing.correction import Correction, mend
from coparse.labellers.hinted import hinted_labels
from tests.labellers.bags import PROTOTYPES, make_bag, make_task, with_box, with_marks

TASK = make_task(3)


def naming(*names):
    """A scorer that gives the look of id 1 the first name, that of id 2 the second, and so on."""
    table = F.one_hot(torch.tensor(names), 4).float()
    return lambda rows: (10 * rows.features @ PROTOTYPES[1 : len(names) + 1].T @ table).index_fill(
        1, torch.tensor(0), -50
    )


def tagged(shown, **options):
    bag, truth = make_bag(TASK, shown, **options)
    tags = frozenset(TASK.ids)
    return replace(bag, tags=tags, allowed=torch.from_numpy(TASK.opened(tags)).repeat(len(truth), 1)), truth


def test_a_stroke_turns_a_misnamed_look_here_and_in_another_video():
    (bag, truth), (other, other_truth), wrong = (
        tagged([1, 2, 3], noise=0.3),
        tagged([3, 2], noise=0.3, seed=1),
        naming(1, 2, 2),
    )
    bag = with_marks(bag, [2], 3)
    assert mend(wrong, bag, TASK)(bag.rows).argmax(dim=1).equal(truth)
    stored = Correction.from_tensors(Correction.fit(wrong, bag, TASK).tensors())
    assert stored.apply(wrong, other.labels(TASK))(other.rows).argmax(dim=1).equal(other_truth)


def test_a_stroke_that_agrees_changes_nothing():
    bag, right = with_marks(tagged([1, 2, 3])[0], [2], 3), naming(1, 2, 3)
    assert mend(right, bag, TASK)(bag.rows).equal(right(bag.rows))


def test_a_stroke_on_a_halo_leaves_the_thing():
    (bag, truth), score = tagged([1, 3], noise=0.1), naming(1, 2, 3)
    bag.rows.features[:2] = F.normalize(
        torch.tensor([[1.1, 1.0], [1.0, 1.3]]) @ PROTOTYPES[[1, 3]] + PROTOTYPES[-1] / 2
    )
    assert score(bag.rows)[1].argmax() == 3
    truth[1] = 1
    assert mend(score, with_marks(bag, [1], 1), TASK)(bag.rows).argmax(dim=1).equal(truth)


def test_a_box_shows_its_label_on_what_is_not_outside_it():
    bag, truth = tagged([1, 1, 3])
    labels = hinted_labels(with_box(bag, (truth == 3) | (torch.arange(40) < 12), 3), torch.zeros(40, 4))
    assert set(truth[labels == 3].tolist()) == {3} and set(labels.tolist()) == {-1, 3}


def test_a_model_keeps_a_lone_point_beside_many_masks():
    many, lone = (Correction(torch.full((n, 2), float(n)), torch.ones(n, 4), torch.ones(n)) for n in (5000, 1))
    kept = Correction.join([many, lone], 2, TASK).features
    assert len(kept) == correction.KEPT and (kept == 1).any()
