"""What both of the thesis's methods must do."""

from dataclasses import replace
from itertools import combinations

import pytest
import torch
from safetensors.torch import load, save

from coparse.errors import CoparseError
from coparse.labellers.build import build_labeller
from coparse.settings import load_settings
from tests.labellers.bags import PROTOTYPES, accuracy, make_bag, make_bags, make_task, predict, with_box, with_marks

PAIRS = [list(pair) for pair in combinations(range(1, 5), 2)] * 2


def build(name, **options):
    return build_labeller(load_settings(method={"name": name} | options).method)


@pytest.fixture(params=["max_margin", "latent_crf"])
def method(request):
    return build(request.param)


def test_tags_alone_teach_a_saved_model_to_label_untagged_videos(method):
    task = make_task()
    bags, truths = make_bags(task, PAIRS)
    learned = method.learn(bags, task)
    tensors = load(save({name: each.contiguous() for name, each in learned.tensors.items()}))
    assert accuracy(method, tensors, bags, truths, task) == 1
    assert {label for label, _, _ in learned.examples} == {1, 2, 3, 4}
    assert all(truths[bag][row] == label for label, bag, row in learned.examples)
    for shown in ([3], [1, 4], [1, 2, 3]):
        bag, truth = make_bag(task, shown, tagged=False, seed=99)
        assert method.decide(tensors, bag, task).labels == (0, *shown)
        assert predict(method, tensors, bag, task).equal(truth)


def test_videos_with_no_tag_teach_what_is_none_of_the_tags(method):
    task = make_task(2, complete=False)
    bags, truths = make_bags(task, [[0, 0, 1], [0, 0, 2], [0]] * 3)
    tensors = method.learn(bags, task).tensors
    assert accuracy(method, tensors, bags, truths, task) == 1
    for shown, labels in (([0], (0,)), ([0, 2], (0, 2))):
        assert method.decide(tensors, make_bag(task, shown, tagged=False, seed=99)[0], task).labels == labels


def test_names_tell_apart_tags_that_always_come_together(method):
    task = make_task(2, complete=False)
    bags, truths = make_bags(task, [[0, 1, 2]], text=True)
    assert accuracy(method, method.learn(bags, task).tensors, bags, truths, task) == 1


@pytest.mark.parametrize("complete", [True, False])
@pytest.mark.parametrize("tagged", [True, False])
def test_one_mark_for_each_label_reaches_every_video(method, tagged, complete):
    task = make_task(3, complete)
    bags, truths = make_bags(task, [[1, 2, 3] if complete else [1, 2, 3, 0]] * 3, tagged=tagged)
    for row in range(3):
        bags[1] = with_marks(bags[1], [row], row + 1)
    learned = method.learn(bags, task)
    assert accuracy(method, learned.tensors, bags, truths, task) > 0.98
    assert all(truths[bag][row] == label for label, bag, row in learned.examples)


@pytest.mark.parametrize("label", [1, 2])
def test_a_loose_box_reaches_every_video(method, label):
    task = make_task(2)
    bags, truths = make_bags(task, [[1, 2, 3 - label]] * 3)
    bags[0] = with_box(bags[0], (truths[0] == label) | (torch.arange(40) < 15), label)
    assert accuracy(method, method.learn(bags, task).tensors, bags, truths, task) == 1


def test_hints_are_obeyed_against_the_evidence(method):
    task = make_task()
    tensors = method.learn(make_bags(task, PAIRS)[0], task).tensors
    bag = with_box(with_marks(make_bag(task, [1], tagged=False)[0], [0], 2), torch.arange(40) > 35, 3)
    labels = predict(method, tensors, bag, task)
    assert labels[0] == 2 and (labels[1:36] == 1).all() and (labels[36:] == 3).any()


@pytest.mark.parametrize("complete", [True, False])
def test_an_unseen_tag_takes_one_region_only_if_tags_are_complete(method, complete):
    task = make_task(complete=complete)
    tensors = method.learn(make_bags(task, PAIRS)[0], task).tensors
    bag = make_bag(task, [1, 2])[0]
    bag = replace(bag, rows=make_bag(task, [1])[0].rows)
    assert (predict(method, tensors, bag, task) == 2).sum() == complete


@pytest.mark.parametrize(("seed", "complete"), [(0, True), (1, True), (2, False)])
def test_cosegmentation_finds_unequal_groups_and_repeats_itself(method, seed, complete):
    task = make_task(4, complete, seed)
    bags, truths = make_bags(task, [[1, 1, 1, 1, 2], [1, 1, 3], [2, 3, 1, 1, 1, 1, 4]] * 2, tagged=False)
    tensors, again = (method.learn(bags, task).tensors for _ in range(2))
    groups = torch.cat([predict(method, tensors, bag, task) for bag in bags])
    assert len(groups.unique()) == len({*zip(groups.tolist(), torch.cat(truths).tolist(), strict=True)}) == 4
    assert all(tensors[name].equal(again[name]) for name in tensors)


def test_groups_are_things_and_not_whole_videos(method):
    task = make_task(2)
    bags, truths = make_bags(task, [[1, 2]] * 2, tagged=False)
    for at, bag in enumerate(bags):  # each video's setting shows in all its features, more than its things do
        features = torch.nn.functional.normalize(bag.rows.features + 1.3 * PROTOTYPES[10 + at])
        bags[at] = replace(bag, rows=replace(bag.rows, features=features))
    assert accuracy(method, method.learn(bags, task).tensors, bags, truths, task) in (0, 1)


@pytest.mark.parametrize("complete", [True, False])
@pytest.mark.parametrize("tagged", [True, False])
@pytest.mark.parametrize(("shown", "size"), [([1], 1), ([1], 9), ([1, 2, 3], 2), ([0], 5)])
def test_a_lone_blank_video_gets_finite_probabilities(method, shown, size, tagged, complete):
    task = make_task(3, complete)
    bag = make_bag(task, shown, size=size, noise=0, tagged=tagged)[0]
    verdict = method.decide(method.learn([bag], task).tensors, bag, task)
    assert verdict.score(bag.rows).softmax(dim=1).isfinite().all()
    assert bag.allowed[torch.arange(size), torch.tensor(verdict.labels)[verdict.score(bag.rows).argmax(dim=1)]].all()


def test_gaps_in_the_ids_are_never_given(method):
    task = replace(make_task(4), ids=(1, 4))
    tensors = method.learn(make_bags(task, [[1], [4], [1, 4]])[0], task).tensors
    bag = make_bag(task, [1, 2, 4], tagged=False)[0]
    assert method.decide(tensors, bag, task).labels == (0, 1, 4)


def test_without_ilt_no_label_is_ruled_out():
    task, method = make_task(), build("max_margin", ilt=False)
    tensors = method.learn(make_bags(task, PAIRS)[0], task).tensors
    assert method.decide(tensors, make_bag(task, [3], tagged=False)[0], task).labels == (0, 1, 2, 3, 4)


@pytest.mark.parametrize("transductive", [True, False])
def test_untagged_videos_join_only_transductive_learning(transductive):
    task, method = make_task(), build("max_margin", transductive=transductive)
    tagged, (untagged, truths) = make_bags(task, PAIRS)[0], make_bags(task, PAIRS, tagged=False, seed=1)
    alone, mixed = method.learn(tagged, task), method.learn(untagged + tagged, task)
    assert alone.tensors["regions"].equal(mixed.tensors["regions"]) != transductive
    assert any(bag < len(untagged) for _, bag, _ in mixed.examples) == transductive
    assert accuracy(method, mixed.tensors, untagged, truths, task) == 1


@pytest.mark.parametrize(("name", "value"), [("cost", 0), ("rounds", 0), ("anchor", "x"), ("ilt", "flase")])
def test_a_bad_option_is_named(name, value):
    with pytest.raises(CoparseError, match=f"method.{name}={value} "):
        build("max_margin", **{name: value})
