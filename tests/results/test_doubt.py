import pytest

from coparse.results.doubt import rank
from tests.results.runs import make_run


def test_places_take_turns_among_videos_and_stretches_before_a_neighbour_is_listed(tmp_path):
    sureness = {"a": [250] * 50, "b": [250] * 50}
    sureness["a"][3], sureness["a"][4], sureness["a"][30], sureness["b"][7] = 51, 60, 100, 140
    run = make_run(tmp_path / "run", ("a", "b"), frames=50, sureness=sureness)
    places = rank(run, 5)
    assert [(place.video, place.index) for place in places] == [("a", 3), ("b", 7), ("a", 30), ("b", 25), ("a", 4)]
    assert places[0].doubt == pytest.approx(0.8) and places[0].object is None
    assert {place.index % 2 for place in rank(run, 9, every=2)} == {0}
