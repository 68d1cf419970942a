import hashlib
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

from coparse.annotations.masks import VOID
from coparse.datasets import suny24
from coparse.datasets.known import load_dataset
from coparse.errors import CoparseError
from coparse.media.sampling import Sampling
from tests.clips import scene, write_clip, write_frames

PIXELS, IDS = scene(3)


def tags_of(collection, video):
    return sorted(collection.legend.names[at] for at in collection.tags[video])


@pytest.fixture
def served(tmp_path, monkeypatch):
    """A SUNY-24 of one short video, on a loopback server. Yields the server's folder."""
    source = tmp_path / "source"
    monkeypatch.setattr(suny24, "CLIPS", {"bus": (3, "bus_cif")})
    names = [name for part in suny24.clip_files("bus") for name in part]
    for name, array in zip(names, [*PIXELS, *np.array([0, 0, 2, 7], np.uint8)[IDS]], strict=True):
        write_frames((source / name).parent, [array], [(source / name).name])
    content = b"".join((source / name).read_bytes() for name in names)
    monkeypatch.setattr(suny24, "SHA256", hashlib.sha256(content).hexdigest())
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=source)) as server:
        monkeypatch.setattr(suny24, "URL", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield source
        server.shutdown()


def test_suny24_is_downloaded_where_it_is_absent(tmp_path, served, monkeypatch):
    monkeypatch.setenv("COPARSE_DATA", str(tmp_path / "data"))
    collection = load_dataset("suny24", sampling=Sampling(2))
    assert collection.complete and tags_of(collection, "bus") == ["grass", "sky"]
    assert [frame.name for frame in collection.videos[0].frames()] == ["00001", "00003"]
    assert (collection.truth.mask("bus", "00003", 2) == np.array([0, VOID, 1, 2])[IDS[2]]).all()
    (tmp_path / "data/suny24/dataset/Chen_png/bus/00002.png").unlink()
    with pytest.raises(CoparseError, match=r"00002\.png: is missing"):
        load_dataset("suny24")


def test_a_failed_download_says_where_the_files_go_and_resumes(tmp_path, served):
    frames = served / "dataset/Chen_png/bus"
    (frames / "00003.png").rename(served / "held")
    with pytest.raises(CoparseError, match=r"cannot be downloaded.*Copy dataset/ and groundtruth/ .*data.suny24"):
        load_dataset("suny24", tmp_path / "data")
    assert not (tmp_path / "data" / "suny24").exists()
    (served / "held").rename(frames / "00003.png")
    (frames / "00001.png").unlink()
    assert len(list(load_dataset("suny24", tmp_path / "data").videos[0].frames())) == 3


def test_a_wrong_download_is_not_kept(tmp_path, served):
    (served / "dataset/Chen_png/bus/00002.png").write_text("a login page")
    with pytest.raises(CoparseError, match="SHA-256 differs"):
        load_dataset("suny24", tmp_path / "data")
    assert not list((tmp_path / "data").rglob("*.png"))


def test_real_suny24(real_data):
    folder = real_data("suny24")
    collection = load_dataset("suny24", folder.parent)
    assert (len(collection.legend.ids), sum(video.estimated_frames for video in collection.videos)) == (17, 639)
    assert tags_of(collection, "garden") == ["building", "flower", "sky", "tree"]
    names = [name for video in suny24.CLIPS for part in suny24.clip_files(video) for name in part]
    assert hashlib.sha256(b"".join((folder / name).read_bytes() for name in names)).hexdigest() == suny24.SHA256


def test_real_msrc21(real_data):
    splits = [load_dataset("msrc21", real_data("msrc21").parent, split=split) for split in ("train", "val", "test")]
    assert [(len(split.videos), len(split.legend.ids)) for split in splits] == [(276, 21), (59, 21), (256, 21)]


def test_msrc21_as_microsoft_ships_it(tmp_path):
    horse_grass_sky = np.array([(0, 0, 0), (128, 0, 128), (0, 128, 0), (128, 128, 128)], np.uint8)
    write_frames(tmp_path / "msrc21" / "Images", PIXELS[:2], ["1_1_s.bmp", "1_2_s.bmp"])
    write_frames(tmp_path / "msrc21" / "GroundTruth", horse_grass_sky[IDS[:2]], ["1_1_s_GT.bmp", "1_2_s_GT.bmp"])
    collection = load_dataset("msrc21", tmp_path)
    assert tags_of(collection, "1_2_s") == ["grass", "sky"]
    assert ((collection.truth.mask("1_2_s", "1_2_s", 0) == VOID) == (IDS[1] == 1)).all()
    with pytest.raises(CoparseError, match=r"msrcTestList\.txt: is missing"):
        load_dataset("msrc21", tmp_path, split="test")
    (tmp_path / "msrc21" / "Test.txt").write_text("1_2_s.bmp\r\n")
    assert [video.name for video in load_dataset("msrc21", tmp_path, split="test").videos] == ["1_2_s"]


def test_wild8_has_truth_for_some_videos(tmp_path):
    with pytest.raises(CoparseError, match="videos: is missing"):
        load_dataset("wild8", tmp_path)
    for name in "ab":
        write_clip(tmp_path / "wild8" / "videos" / f"{name}.avi", PIXELS)
    write_frames(tmp_path / "wild8" / "truth" / "b", IDS)
    (tmp_path / "wild8" / "tags.csv").write_text("video,tags\na,sky\nb,bird,grass,sky\n")
    collection = load_dataset("wild8", tmp_path)
    assert (collection.complete, len(collection.videos), collection.truth.videos) == (True, 2, ("b",))


def test_the_demo_is_filmed_once(tmp_path):
    collection = load_dataset("demo", tmp_path)
    frames = list(collection.videos[0].frames())
    assert (len(collection.videos), len(frames), frames[0].pixels.shape) == (4, 24, (320, 480, 3))
    assert np.abs(frames[0].pixels.astype(int) - frames[-1].pixels).mean() > 10
    assert sum(map(len, collection.tags.values())) > len(collection.legend.ids)
    written = [video.path.stat().st_mtime_ns for video in collection.videos]
    assert [video.path.stat().st_mtime_ns for video in load_dataset("demo", tmp_path).videos] == written


def test_a_misspelt_name_gets_the_nearest():
    with pytest.raises(CoparseError, match='Did you mean "suny24"'):
        load_dataset("sunny")
