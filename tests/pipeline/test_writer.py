import csv
import json
import multiprocessing
import pickle
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image

from coparse.annotations.legend import Legend
from coparse.errors import CoparseError, VideoError
from coparse.media.video import Video
from coparse.paint.painted import Painted
from coparse.pipeline.writer import RunWriter
from tests.clips import scene
from tests.results.runs import LEGEND, ArrayTruth, contents, finish, make_run, paint

PIXELS, IDS = scene()


def add(writer, name, tags=frozenset({1, 2, 3}), masks=IDS, overlay=False, **options):
    video = Video(name, PIXELS)
    writer.write_video(video, tags, paint(video, masks, **options), overlay)


def broken(video, error):
    frames = paint(video, IDS)
    yield from (next(frames) for _ in range(5))
    raise error


def test_layout(tmp_path):
    with RunWriter(tmp_path, LEGEND).begin() as writer:
        add(writer, "site 1/海.v2", overlay=True)
        (writer.model_folder / "model.json").write_text("{}")
        truth = ArrayTruth(LEGEND.names, {"site 1/海.v2": IDS})
        finish(writer, settings={"select": {"n": 5}}, weights={"net": "abc"}, truth=truth, report=True)
    files = set(contents(tmp_path))
    assert {"labels.json", "metrics.json", "run.json", "report.html", "cover.csv", "model/model.json"} <= files
    assert sorted(f for f in files if f.startswith("masks")) == [f"masks/site 1/海.v2/00000{i}.png" for i in range(6)]
    with Image.open(tmp_path / "masks/site 1/海.v2/000003.png") as mask:
        assert mask.mode == "P" and len(mask.getpalette()) == 768 and np.array_equal(mask, IDS[3])
    assert json.loads((tmp_path / "labels.json").read_text())["labels"] == ["unlabelled", "ball", "grass", "sky"]
    record = json.loads((tmp_path / "run.json").read_text())
    assert (record["format"], record["settings"], record["weights"]) == (2, {"select": {"n": 5}}, {"net": "abc"})
    assert record["version"]
    assert json.loads((tmp_path / "metrics.json").read_text())["mIoU"] == 100


def test_cover_and_confidence_worked_by_hand(tmp_path):
    legend = Legend.from_names(["=1+1", "a,b", "never"])
    video = Video("@clip", np.zeros((2, 2, 4, 3), np.uint8))
    masks = np.array([[[1, 1, 1, 0], [1, 0, 0, 0]], [[1, 0, 0, 0], [0, 0, 0, 0]]], np.uint8)
    scores = np.array([[[[0, 255, 0], [204, 51, 0]]], [[[153, 102, 0], [255, 0, 0]]]], np.uint8)  # left, right
    with RunWriter(tmp_path, legend).begin() as writer:
        painted = (Painted(frame, masks[frame.index], scores[frame.index], (0, 1, 2)) for frame in video.frames())
        writer.write_video(video, frozenset({1, 2, 3}), painted, False)
        run = finish(writer)
    assert list(csv.reader((tmp_path / "cover.csv").read_text().splitlines())) == [
        ["video", "frame", "time", "label", "pixels", "share", "confidence"],
        ["'@clip", "000000", "0.0", "unlabelled", "4", "0.5", "0.6"],
        ["'@clip", "000000", "0.0", "'=1+1", "4", "0.5", "0.8"],
        ["'@clip", "000000", "0.0", "a,b", "0", "0.0", ""],
        ["'@clip", "000000", "0.0", "never", "0", "0.0", ""],
        ["'@clip", "000001", "0.04", "unlabelled", "7", "0.875", "0.8286"],
        ["'@clip", "000001", "0.04", "'=1+1", "1", "0.125", "0.4"],
        ["'@clip", "000001", "0.04", "a,b", "0", "0.0", ""],
        ["'@clip", "000001", "0.04", "never", "0", "0.0", ""],
    ]
    assert run.confidence["@clip"] == pytest.approx({"unlabelled": 8.2 / 11, "=1+1": 3.6 / 5})


def test_flags(tmp_path):
    speck, brief = np.where(IDS == 1, 2, IDS).astype(np.uint8), np.where(IDS == 1, 2, IDS).astype(np.uint8)
    speck[:, 0, :2], brief[2, :4, :2] = 1, 1
    with RunWriter(tmp_path, LEGEND).begin() as writer:
        add(writer, "absent", masks=np.maximum(IDS, 2))
        add(writer, "brief", masks=brief)
        add(writer, "doubtful", tags=frozenset({3}), sureness=102)
        add(writer, "speck", masks=speck)
        add(writer, "untagged", tags=None, masks=speck)
        flags = finish(writer).flags
    assert [(flag.video, flag.label, flag.reason.split(" (")[0]) for flag in flags] == [
        ("absent", "ball", "no pixels"),
        ("doubtful", "sky", "low confidence"),
        ("speck", "ball", "few pixels"),
    ]


@pytest.mark.parametrize("threads", [1, 3])
def test_a_failed_video_leaves_nothing_and_spares_the_video_below_it(tmp_path, monkeypatch, threads):
    monkeypatch.setenv("COPARSE_THREADS", str(threads))
    with RunWriter(tmp_path, LEGEND).begin() as writer:
        add(writer, "a/b")
        for name in ("a", "c/d"):
            video = Video(name, PIXELS)
            with pytest.raises(VideoError, match="cut short"):
                writer.write_video(video, None, broken(video, VideoError("cut short")), True)
        run = finish(writer, failed={"a": "cut short", "c/d": "cut short"})
    assert run.videos == ["a/b"] and list(run.failed) == ["a", "c/d"]
    assert [path.name for path in (tmp_path / "masks").glob("*/*")] == ["b"]
    assert not (tmp_path / "masks/c").exists() and not (tmp_path / "report").exists()
    assert sorted(contents(tmp_path / "scores")) == ["a/b.bin", "a/b.jsonl"]


def test_a_run_whose_videos_all_fail_keeps_the_earlier_one(tmp_path):
    make_run(tmp_path)
    before = contents(tmp_path)
    with pytest.raises(CoparseError, match=r"b\.mp4: empty"):
        finish(RunWriter(tmp_path, LEGEND).begin(), failed={"b": "b.mp4: empty"})
    assert contents(tmp_path) == before


def test_a_faulty_truth_file_costs_only_the_scores(tmp_path):
    class Faulty(ArrayTruth):
        def mask(self, *_):
            raise CoparseError("truth/a/3.png: unknown colour")

    with pytest.raises(CoparseError, match=r"(?s)3\.png.*without scores"):
        make_run(tmp_path, truth=Faulty(LEGEND.names, {"a": IDS}))
    assert "masks/a/000005.png" in contents(tmp_path) and not (tmp_path / "metrics.json").exists()


@pytest.mark.parametrize("name", ["../x", "/x", "a/../../x"])
def test_a_name_cannot_leave_the_folder(tmp_path, name):
    with RunWriter(tmp_path / "out", LEGEND).begin() as writer, pytest.raises(VideoError, match="plain name"):
        add(writer, name)


def test_threads_and_processes_give_the_same_run(tmp_path, monkeypatch):
    names = ["v1", "v2", "v3", "v10"]
    make_run(tmp_path / "one", names)
    monkeypatch.setenv("COPARSE_THREADS", "3")
    with RunWriter(tmp_path / "many", LEGEND).begin() as writer:
        video = Video("v10", PIXELS)
        arguments = video, frozenset({1, 2, 3}), list(paint(video, IDS)), False
        worker = multiprocessing.get_context("spawn").Process(target=writer.write_video, args=arguments)
        worker.start()
        with pickle.loads(pickle.dumps(writer)) as copy:  # closing a copy must not end the run
            add(copy, "v3")
        with ThreadPoolExecutor(2) as pool:
            list(pool.map(add, [writer, RunWriter(tmp_path / "many", LEGEND)], ["v2", "v1"]))
        worker.join()
        assert finish(writer).videos == names
    assert contents(tmp_path / "many") == contents(tmp_path / "one")


def test_a_killed_worker_is_noticed(tmp_path, monkeypatch):
    with RunWriter(tmp_path, LEGEND).begin() as writer:
        add(writer, "a")
        with monkeypatch.context() as killed, pytest.raises(SystemExit):
            killed.setattr("pathlib.Path.unlink", lambda *_, **__: None)  # it has no time to clear up
            video = Video("b", PIXELS)
            writer.write_video(video, None, broken(video, SystemExit()), False)
        with pytest.raises(CoparseError, match='"b" stopped'):
            finish(writer)
    assert not contents(tmp_path)


def test_few_frames_are_held_at_once(tmp_path, monkeypatch):
    monkeypatch.setenv("COPARSE_THREADS", "64")
    pixels, ids = scene(120, (16, 16))
    video, seen, held = Video("a", pixels), [], []

    def watched():
        for painted in paint(video, ids, list(range(255, 135, -1))):
            seen.append(weakref.ref(painted))
            held.append(sum(reference() is not None for reference in seen))
            yield painted

    with RunWriter(tmp_path, LEGEND).begin() as writer:
        writer.write_video(video, None, watched(), True)
    assert len(held) == 120 and max(held) <= 12
