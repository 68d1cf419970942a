from dataclasses import replace

import pytest
import torch

from coparse.labellers.coparsing.method import CoParsing
from coparse.labellers.coparsing.potentials import Potentials
from coparse.labellers.coparsing.text import Reading
from coparse.labellers.coparsing.weights import Weights
from coparse.labellers.lexicon import Lexicon
from coparse.networks.vocabulary import WORDS, is_code
from tests.labellers.bags import DIM, accuracy, make_bag, make_bags, make_task, predict

METHOD = CoParsing(others=True, matching=True)
SCENES = [[1, 2], [1, 3], [2, 3], [2, 4], [1, 4], [3, 4]] * 3


def scored(bags, truths, task, method=METHOD):
    return accuracy(method, method.learn(bags, task).tensors, bags, truths, task)


@pytest.mark.parametrize("name", ["species_17", "part B", "c01", "007", "Object 3", "x", "zq07"])
def test_codes_are_known_for_what_they_are(name):
    assert is_code(name)


@pytest.mark.parametrize("name", ["cow_12", "Boeing 747", "éléphant", "海", "ox"])
def test_names_are_not_codes(name):
    assert not is_code(name)


def test_names_alone_label_one_video():
    task = make_task()
    assert scored(*make_bags(task, [[1, 2, 3]], text=True), task) == 1


@pytest.mark.parametrize("names", [("c1", "c2", "c3", "c4"), ("Bella", "Rex", "Zorblat", "Mimi")])
def test_names_that_tell_nothing_are_found_by_the_videos_that_have_them(names):
    task = replace(make_task(), names=("unlabelled", *names))
    bags, truths = make_bags(task, SCENES, text=True)
    for bag in bags:  # the text model prefers a common word, and otherwise the wrong tag
        bag.rows.text[:, 1:5], bag.rows.text[:, -1] = bag.rows.text[:, 1:5].roll(1, dims=1) / 4, 0.08
    assert scored(bags, truths, task) > 0.98
    assert scored(bags, truths, task, CoParsing(others=False, matching=True)) < 0.7


def test_matching_mends_rows_whose_text_scores_mislead():
    task = make_task()
    bags, truths = make_bags(task, [[1, 2]], text=True, size=100)
    bags[0].rows.text[:20, 1:3] = bags[0].rows.text[:20, 1:3].flip(1) / 8
    assert scored(bags, truths, task) == 1
    assert scored(bags, truths, task, CoParsing(others=True, matching=False)) < 0.9


def test_with_incomplete_tags_the_rest_is_unlabelled_and_a_false_tag_takes_nothing():
    task = make_task(complete=False)
    bags, truths = make_bags(task, [[0, 3], [0, 1]], text=True)
    both = frozenset({1, 3})
    bags[1] = replace(bags[1], tags=both, allowed=torch.from_numpy(task.opened(both)).repeat(40, 1))
    assert scored(bags, truths, task) == 1


def test_a_clip_marked_empty_stays_unlabelled():
    task = make_task(complete=False)
    assert scored(*make_bags(task, [[0, 3], [0]], text=True), task) == 1


def test_an_untagged_video_gets_only_the_labels_that_it_shows():
    task = make_task()
    learned = METHOD.learn(make_bags(task, SCENES)[0], task).tensors
    bag, truth = make_bag(task, [2, 4], tagged=False, seed=99)
    assert METHOD.decide(learned, bag, task).labels == (0, 2, 4)
    assert torch.equal(predict(METHOD, learned, bag, task), truth)


def test_a_common_word_is_less_of_a_rival_to_a_tag_that_is_akin_to_it():
    task, text = make_task(1), torch.zeros(1, 2 + len(WORDS))
    text[0, 2 + WORDS.index("river")] = 0.1
    akin = Lexicon.spelt(task.names)
    akin.kinship[1, WORDS.index("river")] = 0.5

    def rival(task):
        return Reading.of(text, torch.empty(1, 0), [1], torch.empty(0, 1), task).rival.item()

    assert (rival(task), rival(replace(task, meanings=akin))) == (0, -4)


def test_evidence_for_a_code_takes_nothing_from_a_named_tag_in_the_scenery():
    task = replace(make_task(2, complete=False), names=("unlabelled", "sky", "species_17"))
    bag, truth = make_bag(task, [1, 2], text=True)
    bag.rows.text[truth == 1, 3 + WORDS.index("water")] = 0.06
    bag.rows.text[truth == 2, 3 + WORDS.index("bird")] = 0.1
    everywhere = torch.zeros(DIM + 1, 3).index_fill(0, torch.tensor(DIM), 2)
    coded = torch.tensor([False, False, True])
    potentials = Potentials(everywhere, coded.float(), 1 - coded.float(), coded.float(), torch.empty(0, 3))
    assert torch.equal(potentials.of(bag, task, Weights.of({}, task.complete))(bag.rows).argmax(dim=1), truth)


def test_a_code_leaves_a_thing_to_the_tag_that_names_it():
    task = replace(make_task(2, complete=False), names=("unlabelled", "cow", "species_1"))
    bag, truth = make_bag(task, [0, 1], text=True)
    bag.rows.text[truth == 1, 3 + WORDS.index("cow")] = 0.08
    bag.rows.text[truth == 0, 3 + WORDS.index("grass")] = 0.2
    both = frozenset({1, 2})
    bag = replace(bag, tags=both, allowed=torch.from_numpy(task.opened(both)).repeat(40, 1))
    assert scored([bag], [truth], task) == 1


def test_without_text_the_classifier_finds_an_incomplete_tags_object():
    task = replace(make_task(3, complete=False), classes=("scene", "object"))
    bag, truth = make_bag(task, [0, 3])
    bag = replace(bag, rows=replace(bag.rows, classes=torch.eye(2)[(truth > 0).long()]))
    assert scored([bag], [truth], task) == 1


def test_a_thing_whose_name_tints_the_whole_picture_does_not_take_the_scenery():
    task = replace(make_task(complete=False), classes=("grass", "object"))
    bag, truth = make_bag(task, [0, 0, 0, 3], text=True)
    text, share = torch.zeros_like(bag.rows.text), torch.where(truth == 3, 0.9, 0.05)
    text[:, 3] = torch.where(truth == 3, 0.09, 0.025)  # "cow" leads the common words everywhere
    bag = replace(bag, rows=replace(bag.rows, text=text, classes=torch.stack([1 - share, share], dim=1)))
    assert scored([bag], [truth], task) == 1
