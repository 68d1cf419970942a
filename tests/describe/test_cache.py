import ast
import os

import numpy as np

from coparse.describe.cache import Cache, folder_size, is_whole, load, store

ARRAYS = {"ids": np.arange(4), "scale": np.array(1.5)}


def fill(cache, *names):
    """Store an entry for each video, the first used longest ago, and return the size of one."""
    for age, name in enumerate(names):
        with cache.writing(name) as folder:
            store(folder / "entry.npz", ARRAYS)
        os.utime(folder, (age, age))
    return folder_size(folder)


def held(cache):
    return sorted(folder.name for folder in cache.videos.iterdir())


def test_arrays_come_back_as_numpy_reads_them_without_its_parser(tmp_path, monkeypatch):
    block = np.arange(24, dtype=np.float16).reshape(2, 3, 4)
    arrays = ARRAYS | {"block": block, "turned": block.T, "part": block[:, 1], "none": block[:0], "flag": True}
    store(tmp_path / "entry.npz", arrays, compress=["block"])
    with np.load(tmp_path / "entry.npz") as file:
        expected = dict(file)
    with monkeypatch.context() as patch:
        patch.delattr(ast, "literal_eval")  # it is not safe in threads
        found = load(tmp_path / "entry.npz")
    assert found.keys() == expected.keys() and list(load(tmp_path / "entry.npz", "part")) == ["part"]
    for name, array in found.items():
        np.testing.assert_array_equal(array, expected[name], strict=True)
        assert array.flags.writeable and array.flags.f_contiguous == expected[name].flags.f_contiguous


def test_no_damage_to_any_byte_passes_for_whole(tmp_path):
    path = tmp_path / "entry.npz"
    store(path, ARRAYS, compress=["ids"])
    content = path.read_bytes()
    assert is_whole(path)
    for at, byte in enumerate(content):
        for other in (byte ^ 0xFF, byte ^ 0x06):
            path.write_bytes(content[:at] + bytes([other]) + content[at + 1 :])
            if is_whole(path):
                np.testing.assert_equal(load(path), ARRAYS)
        path.write_bytes(content[:at])
        assert not is_whole(path)


def test_the_videos_used_longest_ago_go_first_and_nothing_else_is_touched(tmp_path):
    (tmp_path / "mine.txt").write_text("x" * 10_000)
    cache = Cache(tmp_path, 0)
    cache.limit = 2 * fill(cache, "a", "b", "c")
    with cache.writing("a"):
        pass
    cache.trim()
    assert held(cache) == ["a", "c"] and (tmp_path / "mine.txt").exists()


def test_what_a_live_run_needs_is_never_dropped(tmp_path):
    cache, other = Cache(tmp_path, 0), Cache(tmp_path, 0)
    fill(cache, "a", "b", "c")
    with cache.lease(["a", "b"]):
        with other.lease(["b"]):
            assert held(cache) == ["a", "b"]
        assert held(cache) == ["a", "b"]
    other.trim()
    assert held(cache) == []


def test_a_killed_run_s_lease_and_litter_are_cleared(tmp_path):
    cache = Cache(tmp_path, 0)
    fill(cache, "a")
    (cache.leases / "killed.txt").write_text("a")
    (cache.videos / "a/.partial-1.npz").touch()
    with cache.writing("a") as folder:
        assert not list(folder.glob(".partial-*"))
    cache.trim()
    assert held(cache) == [] and not list(cache.leases.glob("killed*"))
