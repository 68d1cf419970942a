import csv
import json
from pathlib import Path

import numpy as np
import pytest

import coparse
from coparse.annotations.hint_files import read_hints
from coparse.annotations.legend import Legend
from coparse.assist.summary.features import pool
from coparse.assist.summary.fixations import find_fixations
from coparse.assist.summary.subshots import cut
from coparse.media.images import image_size
from coparse.media.video import Video
from tests.clips import write_clip, write_frames
from tests.farm import command
from tests.tiny import TINY

COLOURS = np.uint8([(220, 30, 30), (30, 200, 30), (30, 30, 220), (230, 230, 40)])
EVENTS = np.repeat(range(4), [200, 15, 60, 25])
FILM = np.ascontiguousarray(np.broadcast_to(COLOURS[EVENTS][:, None, None], (300, 48, 64, 3)))
BACKBONE = f"backbone._target_={TINY['_target_']}"


def chosen(video=FILM, **options):
    return [each.index for each in coparse.summarize(video, "out", backbone=TINY, **options).subshots]


def write_gaze(resting):
    """Gaze that darts about, but on these frames."""
    rows = (f"{at},{0.5 if at in resting else 0.1 + 0.2 * (at % 2)},0.25\n" for at in range(300))
    Path("gaze.csv").write_text("frame,x,y\n" + "".join(rows))


def test_every_event_is_covered_however_short(here):
    assert EVENTS[chosen(count=4)].tolist() == [0, 1, 2, 3]


def test_blocks_limit_each_stretch_of_the_timeline(here):
    assert [at // 100 for at in chosen(count=6, blocks=3, per_block=1)] == [0, 1, 2]


def test_lambda_turns_the_choice_to_what_was_looked_at(here):
    write_gaze(range(280, 295))
    assert chosen(gaze="gaze.csv", count=1, lam=2) == [287]
    assert EVENTS[chosen(gaze="gaze.csv", count=1, lam=0)] == 0


def test_a_jump_or_a_blink_ends_a_fixation_and_a_dropped_sample_does_not():
    x = np.array([0.2] * 3 + [np.nan] + [0.21] * 2 + [0.4] + [0.6] * 4 + [np.nan] * 5 + [0.6] * 4)
    found = find_fixations(np.column_stack([x, x]), np.arange(20) / 25)
    assert found.tolist() == [0] * 6 + [-1] + [1] * 4 + [-1] * 5 + [2] * 4


def test_subshots_end_at_cuts_and_never_within_a_fixation():
    fixations = np.where((np.arange(300) >= 10) & (np.arange(300) < 90), 0, -1)
    subshots = [each for each, _ in cut(Video("a", FILM).frames(), 1, fixations, np.full((300, 2), 0.5))]
    assert [each.first for each in subshots] == [0, 90, 115, 140, 165, 190, 200, 215, 240, 265, 275]
    assert (subshots[0].fixated, subshots[0].index, subshots[0].gaze, subshots[1].gaze) == (80, 50, (0.5, 0.5), None)


def test_features_lean_towards_the_gaze():
    grid = np.zeros((1, 9, 12))
    grid[0, :4, 8:] = 1
    assert pool(grid, (0.85, 0.2)) > 2 * pool(grid, None) > 2 * pool(grid, (0.2, 0.85))


def test_the_command_writes_a_page_a_film_times_and_frames_and_leaves_nothing_stale(here):
    write_clip(here / "<b>#1 海.mp4", FILM)
    write_gaze(range(280, 295))
    for options in (["count=9"], ["count=4", "gaze=gaze.csv", "stride=2"]):
        assert command("summarize", "video=<b>#1 海.mp4", "out=out", BACKBONE, *options) == 0
    rows = list(csv.DictReader(Path("out/summary.csv").read_text().splitlines()))
    frames = [int(row["frame"]) for row in rows]
    assert EVENTS[frames].tolist() == [0, 1, 2, 3] and [float(row["time"]) for row in rows] == [
        at / 25 for at in frames
    ]
    pictures = sorted(Path("out/frames/<b>#1 海").iterdir())
    assert [(int(path.stem), image_size(path)) for path in pictures] == [(at, (48, 64)) for at in frames]
    played = [frame.pixels[0, 0] for frame in Video("film", here / "out/summary.mp4").frames()]
    wanted = [at for row in rows for at in range(int(row["first_frame"]), int(row["last_frame"]) + 1)]
    assert np.abs(np.int16(played) - COLOURS[EVENTS[wanted]]).max() < 12
    page = Path("out/storyboard.html").read_text()
    assert "<b>#1" not in page and "frames/%3Cb%3E%231" in page and "http" not in page and "left: 50.0%" in page


@pytest.mark.parametrize("folder", [False, True])
def test_drawing_on_a_chosen_frame_gives_a_hint_on_that_frame(here, folder):
    film = FILM[190:230]
    path = write_frames(here / "walk", film, [f"f{at + 1}.png" for at in range(40)]) if folder else here / "walk.mp4"
    if not folder:
        write_clip(path, film)
    last = coparse.summarize(path, "out", count=3, backbone=TINY).subshots[-1]
    shape = {"label": "cup", "shape_type": "rectangle", "points": [[5, 5], [30, 30]]}
    drawing = {"shapes": [shape], "imagePath": f"{last.name}.jpg", "imageHeight": 48, "imageWidth": 64}
    Path(f"out/frames/walk/{last.name}.json").write_text(json.dumps(drawing))
    videos = [Video("walk", path), Video("other", FILM)]
    for _ in range(2):  # the drawing outlives the next summary
        assert [hint.frame for hint in read_hints("out/frames", videos, Legend(), {}, False)[1]["walk"]] == [last.index]
        chosen(path, count=1)


def test_a_video_of_one_frame_is_its_own_summary(here):
    assert chosen(FILM[:1]) == [0]


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("gaze=gase.csv", 'Did you mean "gaze.csv"'),
        ("gaze=gaze.csv", "never rests"),
        ("count=0", "count=0 is not a whole number"),
        ("per_block=1.5", "per_block=1.5 is not a whole number"),
        ("lam=-1", "lam=-1 is not a number"),
        ("start=99", "has no frame from start="),
    ],
)
def test_a_mistake_is_named(here, option, message):
    write_clip(here / "a.mp4", FILM)
    write_gaze(())
    assert message in command("summarize", "video=a.mp4", "out=out", BACKBONE, option)


def test_a_real_clip_with_its_gaze(real_data, tmp_path):
    clip = real_data("gaze") / "clip"
    summary = coparse.summarize(clip / "worldCamera.mp4", tmp_path, gaze=clip / "gazeData_world.tsv", count=3)
    assert 2 <= len(summary.times) <= 3 and all(each.fixated for each in summary.subshots)


def test_play_stops_at_the_end_of_its_own_moment(here, visit):
    chosen(count=4)
    page = visit(here / "out/storyboard.html")
    play = page.get_by_text("Play").nth(1)
    play.click()
    last = float(play.get_attribute("data-last"))
    page.wait_for_function(f"film.paused && Math.abs(film.currentTime - {last}) < 0.01")
    assert float(play.get_attribute("data-first")) < last < page.evaluate("film.duration") - 0.2
