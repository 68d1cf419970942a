from collections import Counter

import pytest

from coparse.networks.classes import _TABLE, DETAILED, GENERALIZED, class_of, kind_of

KINDS = {
    "water": ["water", "Sea", " rivers ", "rough-sea", "body of water", "sea_2"],
    "vegetation": ["bushes", "leaves", "palm trees", "trees in the fog"],
    "sky": ["skies", "clouds"],
    "grass": ["grass", "fields"],
    "ground": ["sand", "dirt road"],
    "road": ["main road", "zebra crossing"],
    "mountain": ["pile of rocks"],
    "object": ["red kayak", "sea lion", "water buffalo", "man on a rock", "bottle of water", "wolves", "geese", "skis"],
    None: ["axolotl", "sea anemone", "", "007", "s", "海"],
}


@pytest.mark.parametrize("kind", KINDS)
def test_a_name_goes_by_its_head_noun(kind):
    assert [kind_of(name) for name in KINDS[kind]] == [kind] * len(KINDS[kind])


def test_both_classifiers_share_the_table():
    assert [class_of(name, GENERALIZED) for name in ("river", "sky", "duck", "axolotl")] == [0, 0, 1, None]
    assert [DETAILED[class_of(name, DETAILED)] for name in ("river", "duck")] == ["water", "object"]


def test_each_name_in_the_table_is_there_once_and_can_be_reached():
    entries = [(name.strip(), kind) for kind, names in _TABLE.items() for name in (kind, *names.split(","))]
    assert [name for name, count in Counter(name for name, _ in entries).items() if count > 1] == []
    assert [name for name, kind in entries if kind_of(name) != kind] == []
