from itertools import combinations

import numpy as np
import pytest

from coparse.annotations.legend import Legend
from coparse.exports.dataset import export
from coparse.exports.splitting import split_videos
from tests.results.runs import run_of


@pytest.mark.parametrize("seed", range(4))
def test_no_other_split_of_that_size_has_more_labels_on_both_sides(tmp_path, seed):
    random = np.random.default_rng(seed)
    shown = {f"v{at}": set(random.integers(1, 15, 3).tolist()) for at in range(14)}
    legend = Legend.from_names(f"c{at:02}" for at in range(14))
    subsets = split_videos(run_of(tmp_path, {name: ([[list(ids)]], None) for name, ids in shown.items()}, legend), 0.2)

    def labels(videos):
        return set().union(*map(shown.get, videos))

    allowed = [val for val in combinations(shown, 3) if labels(set(shown) - set(val)) == labels(shown)]
    val = tuple(video for video in shown if subsets[video] == "val")
    assert val in allowed and len(labels(val)) == max(len(labels(other)) for other in allowed)


def test_a_thing_counts_only_where_it_has_an_object_and_what_a_side_lacks_is_named(tmp_path, capsys):
    videos = {f"smudge {at}": ([[[1, 2]]], [[[0, 0]]]) for at in range(7)}
    videos |= {"a": ([[[1, 2]]], [[[1, 0]]]), "b": ([[[1, 2]]], [[[1, 0]]]), "c": ([[[3, 2]]], [[[0, 0]]])}
    export(run_of(tmp_path / "run", videos), "yolo", tmp_path / "out", val=0.1, images=False)
    assert [path.name[0] for path in (tmp_path / "out/labels/val").iterdir()] in (["a"], ["b"])
    said = capsys.readouterr().err
    assert "train: 9 of 10 videos. It has every label" in said and "val: 1 of 10 videos. It lacks sky." in said
