import csv
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from coparse.annotations.legend import Legend, tidy
from coparse.annotations.tag_lists import MARKS, joined, unescaped
from coparse.annotations.tags import read_tags
from coparse.datasets.own import gather
from coparse.results.tables import write_table, write_tables
from tests.results.runs import run_of

PICTURE = np.zeros((2, 2, 3), np.uint8)


def rows(path):
    return list(csv.reader(path.read_text(encoding="utf-8").splitlines()))


def test_tracks_and_counts_worked_by_hand(tmp_path):
    masks = [[[1, 1, 0, 1], [1, 0, 0, 2]], [[0, 0, 0, 0], [0, 1, 1, 2]], [[0] * 4] * 2]
    ids = [[[7, 7, 0, 300], [7, 0, 0, 0]], [[0, 0, 0, 0], [0, 9, 9, 0]], [[0] * 4] * 2]
    run = run_of(tmp_path, {"a": (masks, ids), "none": (masks[2:], ids[2:])})
    assert rows(tmp_path / "tracks.csv") == [
        ["video", "frame", "time", "object", "label", "x0", "y0", "x1", "y1", "pixels", "confidence"],
        ["a", "000000", "0.0", "7", "ball", "0", "0", "2", "2", "3", "0.8"],
        ["a", "000000", "0.0", "300", "ball", "3", "0", "4", "1", "1", "0.8"],
        ["a", "000001", "0.04", "9", "ball", "1", "1", "3", "2", "2", "0.8"],
    ]
    assert rows(tmp_path / "counts.csv") == [["video", "label", "objects", "most_at_once"], ["a", "ball", "3", "2"]]
    assert rows(tmp_path / "tags.csv") == [["video", "tags"], ["a", "ball, grass"], ["none", "-"]]
    assert [row.object for row in run.tracks["a"]] == [row.object for row in run.tracks["a"]] == [7, 300, 9]
    assert run.counts == {"a": {"ball": (3, 2)}, "none": {}} and run.tags == {"a": ["ball", "grass"], "none": []}


def test_an_object_keeps_only_the_pixels_that_have_its_label(tmp_path):
    run = run_of(tmp_path, {"a": ([[[0, 0, 0, 2, 2, 1, 0]]], [[[5, 5, 5, 5, 5, 5, 6]]])})
    assert run.instances["a"][0].tolist() == [[0, 0, 0, 5, 5, 0, 0]]
    assert [(row.label, row.x0, row.x1, row.pixels) for row in run.tracks["a"]] == [("grass", 3, 5, 2)]


def test_a_run_that_sought_no_objects_claims_no_counts(tmp_path):
    run_of(tmp_path, {"a": ([[[1]]], None)})
    assert sorted(path.name for path in tmp_path.glob("*.csv")) == ["cover.csv", "tags.csv"]


def test_tags_read_back_whatever_the_names(tmp_path):
    labels = ["=1+1", "cat, domestic", "bat (animal, flying)", "?", "-", '5" nail', "'em", "[x", "海", "a\\,b", "007"]
    legend = Legend.from_names(labels)
    names = ["=a", "-", " @b", 'c;"d', "caf\udce9", "site 1/e.v2", "f.mp4", "f", "'g", "2024", "h  i"]
    videos = {name: ([[[at]]], None) for at, name in enumerate(names, start=1)}
    videos |= {"all": ([[legend.ids]], None), "nothing": ([[[0]]], None)}
    run = run_of(tmp_path, videos, legend, failed={"broken": "cut short"})
    back = gather(dict.fromkeys([*videos, "broken"], PICTURE), tmp_path / "tags.csv")
    assert back.legend.names == legend.names
    assert back.tags == {video: set(map(legend.id_of, tags)) for video, tags in run.tags.items()}
    assert not [cell for row in rows(tmp_path / "tags.csv") for cell in row if cell[0] in "=+-@" and cell != "-"]


@settings(deadline=None, max_examples=200, derandomize=True)
@given(st.lists(st.text(MARKS + "=c u", max_size=5).map(tidy).filter(bool), min_size=1, max_size=3))
def test_any_labels_survive_a_cell(tmp_path_factory, names):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    write_table(path, ("video", "tags"), [("a", joined(names)), ("b", joined(names))])
    assert [list(map(unescaped, entry.tags)) for entry in read_tags(path)] == [names] * 2


@pytest.mark.parametrize("work", [write_tables, lambda run: sum(1 for _ in run.tracks["a"])])
def test_memory_does_not_grow_with_a_videos_length(tmp_path, work):
    peaks = []
    for frames in (20, 100):
        run = run_of(tmp_path / str(frames), {"a": (np.ones((frames, 1, 30)), [[range(1, 31)]] * frames)})
        tracemalloc.start()
        work(run)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.5 * peaks[0]
