from dataclasses import replace

import pytest
import torch

import coparse
from coparse.describe.rows import Rows
from coparse.errors import CoparseError
from coparse.labellers.paper.method import SHARPNESS, Paper, potentials
from coparse.networks.vgg import VGG16
from coparse.settings import Match, Select, load_settings
from tests import farm as farms
from tests.labellers.bags import accuracy, make_bag, make_bags, make_task, predict, with_box, with_marks
from tests.networks.weights import needs

MATCHING, GAIN = Paper("matching"), Paper("gain")
CLASSES = ("building", "sky", "grass", "object", "water")  # those of the made-up ids 0 to 4
SCENES = [[1, 2], [1, 3], [2, 3, 3], [1, 4], [3, 4]]


def paper_task(labels=4, complete=True, classes=CLASSES, top=5):
    select = Select("sum", 1.0, 10, 1.0, 10_000)
    return replace(make_task(labels, complete), classes=classes, select=select, match=Match(top, 15))


def by_hand(task, tags, features, classes):
    bag, _ = make_bag(task, tags, size=len(features))
    return replace(bag, rows=Rows(torch.tensor(features), torch.tensor(classes), bag.rows.text))


def classified(task, scenes, **options):
    bags, truths = make_bags(task, scenes, **options)
    rows = [replace(bag.rows, classes=0.9 * torch.eye(5)[ids] + 0.02) for bag, ids in zip(bags, truths, strict=True)]
    return [replace(bag, rows=each) for bag, each in zip(bags, rows, strict=True)], truths


def test_the_experiment_has_the_papers_settings():
    settings = load_settings(experiment="paper")
    assert (settings.select, settings.match) == (paper_task().select, Match(top=5, k=15))
    assert (settings.supervoxels["neighbours"], settings.supervoxels["level"]) == (26, 15)
    assert settings.method["by"] == "matching" and settings.describe.features == "vgg"
    assert not settings.text and not settings.paint.refine


def test_equations_1_to_6_worked_by_hand():
    # Sky's pool is a, b, c, with the mean (8/15, 0.6). Its gains, f·mean − 1 + ψ, are 8/15, 0.3 and −0.4.
    # Grass's pool is b, c, with the mean (0.3, 0.9). Its gains are 0.4 and 0.9.
    task, (a, b, c) = paper_task(2, classes=("sky", "grass", "object")), ([1.0, 0], [0.6, 0.8], [0.0, 1])
    bags = [by_hand(task, [1], [a], [[1.0, 0, 0]]), by_hand(task, [1, 2], [b, c], [[0.5, 0.5, 0], [0, 1, 0]])]
    learned = MATCHING.learn(bags, task)
    assert learned.examples == [(1, 0, 0), (1, 1, 0), (2, 1, 1), (2, 1, 0)]
    for method, expected in ((MATCHING, [[0.8, 0.9], [0.4, 0.9]]), (GAIN, [[0.3, 0.4], [-0.4, 0.9]])):
        verdict = method.decide(learned.tensors, bags[1], task)
        scores = verdict.score(bags[1].rows) / SHARPNESS
        torch.testing.assert_close(scores[:, 1:], torch.tensor(expected), atol=1e-4, rtol=0)
        assert scores[:, 0].isneginf().all()
        assert verdict.fixed.tolist() == [1, -1]  # both went to grass, so sky is handed its best
    assert MATCHING.decide(learned.tensors, bags[0], task).labels == (0, 1)


def test_equal_potentials_go_to_the_greater_energy_gain():
    # Both tags choose both regions, so every potential is 0.8.
    task = paper_task(2, classes=("sky", "grass", "object"))
    bag = by_hand(task, [1, 2], [[1.0, 0], [0.6, 0.8]], [[0.499, 0.501, 0], [0.7, 0.3, 0]])
    verdict = MATCHING.decide(MATCHING.learn([bag], task).tensors, bag, task)
    torch.testing.assert_close(verdict.score(bag.rows)[:, 1:] / SHARPNESS, torch.full((2, 2), 0.8), atol=1e-4, rtol=0)
    assert verdict.score(bag.rows).argmax(dim=1).tolist() == [2, 1] and verdict.fixed.tolist() == [-1, -1]


def test_tags_reach_classes_by_synonyms_and_unknown_ones_are_objects():
    task = replace(paper_task(2), names=("unlabelled", "river", "zorblax"))
    rows = Rows(torch.zeros(1, 1), torch.tensor([[0.1, 0.15, 0.2, 0.25, 0.3]]), torch.zeros(1, 0))
    torch.testing.assert_close(potentials(rows, task), torch.tensor([[0.45, 0.3, 0.25]]))
    general = replace(rows, classes=torch.tensor([[0.7, 0.3]]))
    found = potentials(general, replace(task, classes=("scene", "object")))
    torch.testing.assert_close(found, torch.tensor([[0, 0.7, 0.3]]))
    assert potentials(replace(rows, classes=rows.text), replace(task, classes=())).tolist() == [[0, 0, 0]]


@pytest.mark.parametrize("method", [MATCHING, GAIN])
@pytest.mark.parametrize(("complete", "others"), [(True, []), (False, []), (False, [0, 0])])
def test_it_labels_tagged_and_untagged_videos_and_leaves_only_other_things(method, complete, others):
    task = paper_task(complete=complete)
    tagged, truths = classified(task, [scene + others for scene in SCENES])
    untagged, more = classified(task, [[1, 2, 3, 4, *others]], tagged=False, seed=1)
    learned = method.learn(tagged + untagged, task)
    assert all(bag < len(tagged) for _, bag, _ in learned.examples)
    assert accuracy(method, learned.tensors, tagged + untagged, truths + more, task) == 1


def test_strokes_become_representatives_where_tags_cannot_tell():
    task = paper_task(2, classes=())
    bag, truth = make_bag(task, [1, 2, 2])
    assert accuracy(MATCHING, MATCHING.learn([bag], task).tensors, [bag], [truth], task) < 0.8
    bag = with_marks(with_marks(bag, [0], 1), [1], 2)
    assert accuracy(MATCHING, MATCHING.learn([bag], task).tensors, [bag], [truth], task) == 1


def test_a_box_keeps_representatives_inside_it():
    task = paper_task(2, classes=())
    bag, truth = make_bag(task, [1, 2, 2])
    bag = with_box(bag, truth == 1, 1)
    assert predict(MATCHING, MATCHING.learn([bag], task).tensors, bag, task).equal(truth)


def test_a_label_that_no_video_has_is_never_given():
    task = paper_task()
    learned = GAIN.learn(classified(task, [[1, 2]])[0], task).tensors
    (bag,), _ = classified(task, [[1, 2, 3]], tagged=False)
    for method in (MATCHING, GAIN):
        assert predict(method, learned, bag, task).unique().tolist() == [1, 2]


def test_faults_are_named():
    with pytest.raises(CoparseError, match='Did you mean "gain"'):
        Paper("gains")
    with pytest.raises(CoparseError, match="no video has one"):
        MATCHING.learn(classified(paper_task(), SCENES, tagged=False)[0], paper_task())


@needs(VGG16)
def test_a_saved_model_paints_the_same_masks(farm):
    first = farms.parse(experiment="paper", supervoxels={"level": 1}, out="first")
    assert farms.masks(farms.parse(model="first")) == farms.masks(first)
    assert farms.parse(tags=None, model="first").videos == first.videos


@needs(VGG16)
@needs("timm/vit_small_patch14_reg4_dinov2.lvd142m")
def test_it_reaches_the_papers_figures(real_data):
    real_data("suny24")
    for classifier, printed in (("generalized", 21.6), ("detailed", 35.42)):
        run = coparse.parse(dataset="suny24", experiment="paper", classifier=classifier, report=False)
        assert run.metrics["aveAcc"] >= printed
