import json
from itertools import count, islice
from pathlib import Path
from unittest.mock import patch

import cv2
import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import coparse
from coparse.annotations.hint_files import read_hints
from coparse.annotations.legend import Legend
from coparse.assist.foreground import background
from coparse.assist.foreground.masks import moving
from coparse.errors import CoparseError
from coparse.media.video import Frame, Video
from tests.clips import write_clip, write_frames
from tests.farm import command


def street(frames=40, size=(60, 80), seed=0):
    """A square that crosses a noisy, textured scene, and its true masks."""
    random = np.random.default_rng(seed)
    ground = cv2.resize(random.uniform(70, 170, (6, 8, 3)), size[::-1])
    pixels, truth = ground + random.normal(0, 2, (frames, *size, 3)), np.zeros((frames, *size), bool)
    for index in range(frames):
        left = 2 * index % (size[1] - size[0] // 3)
        truth[index, size[0] // 3 : 2 * size[0] // 3, left : left + size[0] // 3] = True
    pixels[truth] = 220, 20, 20
    return pixels.astype(np.uint8), truth


def f_measure(found, truth):
    return 2 * (found & truth).sum() / (found.sum() + truth.sum())


def masks(result):
    return np.stack([result.mask(name) for name in result.shares]) == 255


def names(folder):
    return sorted(path.name for path in Path(folder).iterdir() if path.name != ".coparse")


def test_it_finds_a_thing_from_the_first_frame_while_the_light_fades(here):
    pixels, truth = street(130)
    fading = (pixels * np.linspace(1, 0.6, 130).clip(max=0.8)[:, None, None, None]).astype(np.uint8)
    found = masks(coparse.foreground(fading, "out"))
    assert min(map(f_measure, found, truth)) > 0.9


def test_masks_have_the_source_size_when_the_work_is_smaller(here):
    pixels, truth = street(60, (91, 151))
    result = coparse.foreground(pixels, "out", pixels=5000)
    assert f_measure(masks(result), truth) > 0.9 and set(np.unique(result.mask("000007"))) == {0, 255}


@pytest.mark.parametrize("shape", [(5, 48, 64, 3), (3, 1, 1, 3), (4, 3, 200, 3)])
@pytest.mark.parametrize("level", [0, 128, 255])
def test_nothing_moves_in_a_blank_video(here, shape, level):
    assert not masks(coparse.foreground(np.full(shape, level, np.uint8), "out")).any()


def test_it_learns_anew_after_the_camera_is_turned(here):
    (before, _), (after, truth) = street(100), street(110, seed=1)
    assert f_measure(masks(coparse.foreground(np.vstack([before, 255 - after // 2]), "out"))[-50:], truth[-50:]) > 0.9


def test_an_endless_video_is_read_only_a_little_ahead():
    pixels, read = street()[0], count()
    frames = (Frame(index, "", 0, pixels[index % 40]) for index in read)
    assert len(list(islice(moving(frames, 5, 0.33, 0.002), 520))) == 520 and next(read) < 700


def test_blas_has_one_thread_while_it_runs_and_its_own_afterwards(here):
    def threads():
        return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}

    seen = set()
    with threadpool_limits(2, "blas"), patch.object(background, "turn", lambda *_: seen.update(threads())):
        before = threads()
        coparse.foreground(street(3)[0], "out")
        assert (seen, threads()) == ({1}, before)


def test_the_command_names_masks_by_source_frame_and_leaves_nothing_stale(here):
    write_clip(here / "a b, (海).mp4", street()[0])
    assert command("foreground", "video=a b, (海).mp4", "out=masks", "label=car") == 0
    Path("masks/notes.txt").write_text("mine")
    assert command("foreground", "video=a b, (海).mp4", "out=masks", "stride=10") == 0
    frames = [f"0000{tens}0.png" for tens in range(4)]
    assert names("masks") == [*frames, "notes.txt", "overlay.mp4", "preview.jpg", "run.json"]


def test_hints_lie_on_the_moving_thing_and_the_main_job_reads_them(here):
    pixels, truth = street()
    write_clip(here / "road.mp4", pixels)
    assert command("foreground", "video=road.mp4", "out=masks", "label=007 é") == 0
    legend, hints = read_hints(
        "masks/hints", [Video("road", here / "road.mp4")], Legend.from_names(["0", "sky"]), {}, False
    )
    assert [(hint.frame, hint.label) for hint in hints["road"]] == [
        (at, legend.id_of("007 é")) for at in (0, 10, 20, 30)
    ]
    for frame in (0, 10, 20, 30):
        sure = cv2.imread(f"masks/hints/road/{frame:06d}.png").any(axis=2)
        assert sure.sum() > 100 and truth[frame][sure].all()


def test_files_that_are_not_its_own_earlier_result_are_kept(here):
    pixels = street(5)[0]
    frames = write_frames(here / "frames", pixels)
    with pytest.raises(CoparseError, match="holds the video itself"):
        coparse.foreground(frames, frames)
    with pytest.raises(CoparseError, match=r"\.png is in the way"):
        coparse.foreground(pixels, frames)
    assert len(names(frames)) == 5
    coparse.foreground(pixels, "out")
    with pytest.raises(CoparseError, match="holds the video itself"):
        coparse.foreground("out/overlay.mp4", "out")
    with pytest.raises(CoparseError, match="a result of `coparse foreground`"):
        coparse.summarize(pixels, "out")
    with pytest.raises(CoparseError, match="3 frames or more"):
        coparse.foreground(pixels[:2], "out")
    assert len(names("out")) == 8 and json.loads(Path("out/run.json").read_text())["command"] == "foreground"


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("video=rod.mp4", 'Did you mean "road.mp4"'),
        ("video=null", "Give video= and out="),
        ("rank=0", "rank=0 is not a whole number"),
        ("lam=much", "lam=much is not a number"),
        ("label=background", "names no thing"),
        ("start=99", "has no frame from start="),
    ],
)
def test_a_mistake_is_named(here, option, message):
    write_clip(here / "road.mp4")
    assert message in command("foreground", "video=road.mp4", "out=masks", option)


@pytest.mark.parametrize(("name", "least"), [("highway", 0.95), ("waving-trees", 0.97)])
def test_real_scenes_with_the_defaults(real_data, tmp_path, name, least):
    folder = real_data("motion")
    result, paths = coparse.foreground(folder / f"{name}.mp4", tmp_path), sorted((folder / name).glob("*.png"))
    truth = np.stack([cv2.imread(str(path), cv2.IMREAD_GRAYSCALE) for path in paths])
    found = np.stack([result.mask(path.stem) for path in paths]) > 0
    assert f_measure(found & np.isin(truth, (0, 50, 255)), truth == 255) >= least
