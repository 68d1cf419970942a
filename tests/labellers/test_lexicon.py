import pytest
import torch
from safetensors.torch import load_file

from coparse.labellers.lexicon import UNSURE, Lexicon
from coparse.networks.siglip import TextTower
from coparse.networks.vocabulary import EMBEDDINGS, WORDS

CLASSES = ("water", "grass", "object")


@torch.no_grad()
def test_a_name_in_any_language_has_the_kind_and_the_detectors_class_of_its_english_word():
    names, words, tower = ("kuh", "лодка", "水", "motorbike"), load_file(EMBEDDINGS)["words"].float(), TextTower()
    detected = words[[WORDS.index(name) for name in ("cow", "boat", "motorcycle", "bicycle")]]
    lexicon = Lexicon.embedded(torch.stack([tower(name) for name in names]), words, detected)
    assert lexicon.class_synonyms.round().tolist() == [[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 0, 0], [0, 0, 1, 0]]
    assert lexicon.kinds(names, CLASSES).argmax(dim=0).tolist() == [2, 2, 0, 2]


def test_without_embeddings_names_go_by_spelling_and_a_code_is_of_no_kind():
    names = ("Cow", "pond", "zq01")
    lexicon = Lexicon.spelt(names, ("boat", "cow"))
    assert lexicon.class_synonyms.tolist() == [[0, 1], [0, 0], [0, 0]]
    expected = [0, 0, 1, 1, 0, 0, UNSURE, UNSURE, UNSURE]
    assert lexicon.kinds(names, CLASSES).T.flatten().tolist() == pytest.approx(expected, abs=0.01)
