import numpy as np
import pytest

import coparse
from coparse.exports.render.hiding import BRIDGED, DOUBTFUL, NOTHING, SKIPPED
from tests.exports.render.walks import PERSON, black, filmed, frames_of, walk


def fill(run, folder, **options):
    rendered = coparse.render(run, "fill", folder / "out", **options or {"labels": "person"})
    return black(rendered.files["a"]), [(each.first, each.last, each.reason) for each in rendered.checks]


@pytest.mark.parametrize("frames", [slice(0, 2), slice(6, 10), slice(14, 16)])
@pytest.mark.parametrize("rows", [slice(20, 35), slice(20, 80)], ids=["head", "all"])
def test_what_the_masks_surely_miss_for_some_frames_is_hidden(tmp_path, frames, rows):
    pixels, true = walk()
    instances = true.copy()
    instances[frames, rows, :100] = 0
    hidden, checks = fill(filmed(tmp_path, pixels, instances), tmp_path)
    assert min(area[each > 0].mean() for area, each in zip(hidden, true, strict=True)) > 0.98
    assert hidden.sum() < 2 * np.count_nonzero(true)
    assert rows.stop < 80 or checks == [(frames.start, frames.stop - 1, BRIDGED)]


@pytest.mark.parametrize(("rows", "score"), [(slice(20, 30), 40), (slice(20, 80), 100)])
def test_what_is_doubtful_on_every_frame_is_hidden(tmp_path, rows, score):
    pixels, true = walk(3)
    instances = true.copy()
    instances[:, rows] = 0
    scores = np.where(instances, 250, score * (true > 0)).astype(np.uint8)
    hidden, checks = fill(filmed(tmp_path, pixels, instances, scores=scores), tmp_path)
    assert hidden[true > 0].all()
    assert score < 100 or checks == [(0, 2, DOUBTFUL)]


def test_skipped_frames_are_hidden_too(tmp_path):
    pixels, true = walk(15, (96, 320), step=6)
    hidden, checks = fill(filmed(tmp_path, pixels, true, stride=4), tmp_path)
    assert hidden[true > 0].all() and not hidden[:, :, 190:240].any()
    assert checks == [(1, 14, SKIPPED)]


@pytest.mark.parametrize("sampling", [{"fps": 2}, {"stride": 20}])
def test_too_many_skipped_frames_are_refused(tmp_path, sampling):
    run = filmed(tmp_path, *walk(), **sampling)
    with pytest.raises(coparse.CoparseError, match="too long to hide anything safely"):
        fill(run, tmp_path)
    assert not (tmp_path / "out").exists()
    assert len(frames_of(coparse.render(run, "overlay", tmp_path / "out").files["a"])) == 16


def test_one_object_is_hidden_even_where_it_has_lost_its_id(tmp_path):
    pixels, true = walk(20)
    instances = true.copy()
    instances[2:, :, :100] = 0
    run = filmed(tmp_path, pixels, instances, masks=PERSON * (true > 0).astype(np.uint8))
    hidden, _ = fill(run, tmp_path, objects=[3])
    assert hidden[true == 3].all() and not hidden[true == 7].any()


@pytest.mark.parametrize("stride", [1, 3])
def test_all_but_one_object_is_hidden(tmp_path, stride):
    pixels, true = walk(7)
    hidden, _ = fill(filmed(tmp_path, pixels, true, stride=stride), tmp_path, objects=3, invert=True)
    assert hidden[true != 3].all() and hidden[true == 3].mean() < 0.5


def test_a_video_in_which_nothing_is_hidden_is_listed(tmp_path):
    hidden, checks = fill(filmed(tmp_path, *walk(3)), tmp_path, labels="dog")
    assert not hidden.any() and checks == [(0, 2, NOTHING)]
    assert (tmp_path / "out/check.csv").read_text().splitlines()[1] == "a,0,2,0.0,0.08,nothing is hidden"


def test_a_blur_leaves_no_detail_and_feathers_outwards(tmp_path):
    pixels, true = walk(2)
    run = filmed(tmp_path, pixels, true)
    blurred = frames_of(coparse.render(run, "blur", tmp_path / "out", labels="person", feather=8).files["a"])
    before, after = (np.abs(np.diff(each[0, 20:80, 10:30].astype(int), 2, axis=0)).mean() for each in (pixels, blurred))
    assert after < before / 4
    assert (
        abs(np.corrcoef(*(np.diff(each[0, 20:80, 10:30, 1].astype(int)).ravel() for each in (pixels, blurred)))[0, 1])
        < 0.3
    )
    assert np.abs(blurred[0, :, 60:100].astype(int) - frames_of(tmp_path / "a.mp4")[0, :, 60:100]).mean() < 8
