from collections import Counter
from itertools import islice

import pytest

from coparse.annotations.legend import Legend
from coparse.errors import CoparseError
from coparse.exports.cover.checking import Checker
from coparse.exports.cover.survey import Point, Survey
from tests.exports.cover.plots import run_of, stripes


@pytest.fixture
def run(tmp_path):
    return run_of(
        tmp_path / "run", {"a": [stripes(30)] * 3, "=b": [stripes(30)]}, Legend.from_names(["+ball", "grass", "sky"])
    )


def test_points_are_seeded_and_spread_evenly(run):
    points = list(islice(Survey(run).draw(3), 12))
    assert points == list(islice(Survey(run).draw(3), 12)) != list(islice(Survey(run).draw(4), 12))
    assert Counter(point[:2] for point in points) == {("a", 0): 2, ("a", 1): 2, ("a", 2): 2, ("=b", 0): 6}


def test_answers_are_on_the_disk_at_once_and_can_be_corrected(run):
    checker = Checker(run)
    for label in (1, None, 0):
        assert checker.next() == checker.next() == Checker(run).next()
        checker.record(checker.next(), label)
    checker.record(next(iter(checker.answers)), 3)
    assert list(checker.answers.values()) == [3, None, 0]
    assert Checker(run).answers == checker.answers
    assert checker.estimates()[0].points == 2


def test_answers_mend_the_masks_figure_and_outlive_a_new_run(run):
    checker = Checker(run)
    for _ in range(200):
        point = checker.next()
        checker.record(point, int(stripes(10)[point.y, point.x]))
    ball = checker.estimates()[1]
    assert ball.masks == pytest.approx(0.3) and ball.low < 0.1 < ball.high < 0.16
    better = run_of(run.path, {"a": [stripes(10)] * 3, "=b": [stripes(10)]}, run.legend)
    again = Checker(better).estimates()[1]
    assert again.cover == pytest.approx(0.1) and again.high - again.low < 0.5 * (again.points_high - again.points_low)


def test_a_chosen_point_or_an_unknown_id_is_refused(run):
    checker = Checker(run)
    with pytest.raises(CoparseError, match="not drawn at random"):
        checker.record(Point("a", 0, 0, 0), 1)
    with pytest.raises(CoparseError, match="id 9"):
        checker.record(checker.next(), 9)
    assert not (run.path / "points.csv").exists()
