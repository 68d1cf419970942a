from dataclasses import replace

import pytest
import torch
import torch.nn.functional as F

from coparse.labellers.baselines import base
from coparse.labellers.baselines.base import Sample
from coparse.labellers.baselines.crane import VOTERS, Crane
from coparse.labellers.baselines.mil import Mil
from coparse.labellers.baselines.min import Min
from coparse.labellers.baselines.svm import Svm
from coparse.labellers.baselines.wild import NEIGHBOURS, Wild
from tests import farm as farms
from tests.labellers.bags import accuracy, make_bag, make_bags, make_task, predict, with_marks

METHODS = {"crane": Crane(), "min": Min(), "svm": Svm(), "mil": Mil(), "wild": Wild()}
PAIRS = [[1, 2], [1, 3], [2, 3], [3, 4], [4, 1], [2, 4]]
every_method = pytest.mark.parametrize("method", METHODS.values(), ids=METHODS)


def learn_and_score(method, task, scenes, **options):
    bags, truths = make_bags(task, scenes, **options)
    return accuracy(method, method.learn(bags, task).tensors, bags, truths, task)


@pytest.fixture
def sample(monkeypatch):
    """Twelve videos of five random regions, compared in many tiles. Tag 1 is in four of them, and tag 2 in six."""
    monkeypatch.setattr(base, "TILE", 400)
    features = F.normalize(torch.randn(60, 4, generator=torch.Generator().manual_seed(0)))
    videos = torch.arange(60) % 12
    return Sample(features, torch.stack([videos < 0, videos < 4, videos % 2 == 0], dim=1), videos)


def test_min_is_the_distance_to_the_nearest_negative(sample):
    mine, others = sample.features[sample.positive[:, 1]], sample.features[~sample.positive[:, 1]]
    expected = torch.cdist(mine, others).amin(dim=1, keepdim=True)
    torch.testing.assert_close(Min().rate(Min().fit(sample), mine, [1]), expected, atol=1e-4, rtol=0)


def test_crane_video_by_video_equals_the_plain_count(sample):
    positive, learned = sample.positive[:, 2], Crane().fit(sample)
    distances = torch.cdist(sample.features[~positive], sample.features[positive])
    near, rows = distances.min(dim=1)
    voters = rows[near.argsort()[: round(VOTERS * len(near))]]
    penalties = voters.bincount(minlength=int(positive.sum())) / len(voters)
    expected = torch.where(penalties > 0, -penalties, distances.amin(dim=0))
    for video in sample.videos[positive].unique():
        found = Crane().rate(learned, sample.features[sample.videos == video], [2])[:, 0]
        torch.testing.assert_close(found, expected[sample.videos[positive] == video], atol=1e-4, rtol=0)


def test_wild_equals_the_plain_vote(sample):
    queries, expected = sample.features.flip(1), []
    for query in queries:
        squares = [(sample.features[sample.videos == video] - query).square().sum(1).min() for video in range(12)]
        squares, videos = torch.stack(squares).topk(NEIGHBOURS, largest=False)
        weights = (-squares / sample.features.var(dim=0, correction=0).sum()).exp()
        votes = torch.stack([weights[videos < 4].sum() / 4**0.5, weights[videos % 2 == 0].sum() / 6**0.5])
        expected.append(votes / weights.norm())
    torch.testing.assert_close(Wild().rate(Wild().fit(sample), queries, [1, 2]), torch.stack(expected))


def test_mil_drops_the_regions_that_another_tag_explains():
    # The cow is never seen without the grass, which its SVM therefore takes for a sign of it.
    task = make_task()
    bags, _ = make_bags(task, [[2, 2, 3], [2, 2, 3], [2, 1], [1, 4], [1], [4]])
    grass = make_bag(task, [2], seed=9)[0].rows.features
    svm, mil = (each.rate(each.learn(bags, task).tensors, grass, [3]).mean() for each in (Svm(), Mil()))
    assert mil < 0 < svm


@every_method
def test_it_labels_videos_that_it_has_and_has_not_seen(method):
    task = make_task()
    bags, truths = make_bags(task, PAIRS)
    untagged, more = make_bags(task, [[1, 2, 3, 4]] * 2, tagged=False, seed=1)
    learned = method.learn(bags + untagged[:1], task).tensors
    assert accuracy(method, learned, bags, truths, task) > 0.95
    assert accuracy(method, learned, untagged, more, task) > 0.9


@every_method
def test_a_tag_in_every_video_takes_what_the_others_leave(method):
    assert learn_and_score(method, make_task(), [[1, 2], [1, 3], [1, 4], [1, 2, 3]]) > 0.9


@every_method
def test_what_no_tag_claims_stays_unlabelled(method):
    assert learn_and_score(method, make_task(complete=False), [[0, 1], [0, 2], [0, 3], [0, 1, 2], [0, 3, 4]]) > 0.85


@every_method
@pytest.mark.parametrize("complete", [True, False])
def test_one_region_of_one_video_gets_its_tag_and_no_unseen_one(method, complete):
    task = make_task(complete=complete)
    learned = method.learn([make_bag(task, [2], size=1)[0]], task).tensors
    assert predict(method, learned, make_bag(task, [2], size=1, tagged=False)[0], task).tolist() == [2]


@pytest.mark.parametrize("method", [Crane(), Min(), Svm(), Mil()])  # to WILD, a region is its own nearest neighbour
def test_strokes_are_negatives_of_the_other_tags(method):
    task = make_task(2)
    bag, truth = make_bag(task, [1, 2])
    bag = with_marks(with_marks(bag, range(0, 20, 2), 1), range(1, 20, 2), 2)
    assert accuracy(method, method.learn([bag], task).tensors, [bag], [truth], task) > 0.9


@every_method
def test_what_is_learned_is_bounded_by_the_pool(method):
    task = make_task()
    task = replace(task, select=replace(task.select, pool=60))
    learned = method.learn(make_bags(task, PAIRS, size=200)[0], task)
    assert all(size <= 60 for each in learned.tensors.values() for size in each.shape)


@pytest.mark.parametrize("name", METHODS)
def test_whole_runs_paint_patches_and_reload(farm, name):
    run = farms.parse(method=name, truth="truth", out="run")
    assert run.metrics["pixelAcc"] > 85
    assert farms.masks(farms.parse(model="run")) == farms.masks(run)
