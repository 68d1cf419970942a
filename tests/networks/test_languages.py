import pytest

from coparse.networks.languages import language_of


@pytest.mark.parametrize(
    ("names", "language"),
    [
        ("boot, wasser, himmel", "de"),
        ("bateau, eau, ciel", "fr"),
        ("barco, agua, cielo", "es"),
        ("boot", "en"),
        ("boot, person, hut", "en"),
        ("coffee leaf, leaf lesion", "en"),
        ("eastern fox squirrel, virginia opossum", "en"),
        ("лодка, вода, небо", "en"),
    ],
)
def test_the_other_names_tell_a_word_s_language(names, language):
    assert language_of(names.split(", ")) == language
