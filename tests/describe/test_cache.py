import ast
import os
from dataclasses import dataclass

import numpy as np
import pytest

from coparse.describe.cache import Cache, folder_size, is_whole, load, store


@dataclass
class Entry:
    ids: np.ndarray
    flag: bool


ENTRY, BLOCK = Entry(np.arange(4), False), np.arange(24, dtype=np.float16).reshape(2, 3, 4)


def fill(cache, *names):
    """Store an entry for each video, the first used longest ago, and return the size of one."""
    for age, name in enumerate(names):
        with cache.writing(name) as folder:
            store(folder / "entry.zip", ENTRY)
        os.utime(folder, (age, age))
    return folder_size(folder)


def held(cache):
    return sorted(folder.name for folder in cache.videos.iterdir())


@pytest.mark.parametrize("array", [BLOCK, BLOCK.T, BLOCK[:, 1], BLOCK[:0], BLOCK > 3, BLOCK.astype(np.uint16)])
def test_values_come_back_with_their_types_and_without_ast(tmp_path, monkeypatch, array):
    store(tmp_path / "entry.zip", Entry(array, True), compress=True)
    store(tmp_path / "array.zip", array)
    with monkeypatch.context() as patch:
        patch.delattr(ast, "literal_eval")  # it is not safe in threads
        entry, alone = load(tmp_path / "entry.zip", Entry), load(tmp_path / "array.zip", np.ndarray)
    assert entry.flag is True
    for found in (entry.ids, alone):
        np.testing.assert_array_equal(found, array, strict=True)
        assert found.flags.writeable


def test_no_damage_to_any_byte_passes_for_whole(tmp_path):
    path = tmp_path / "entry.zip"
    store(path, ENTRY, compress=True)
    content = path.read_bytes()
    assert is_whole(path)
    for at, byte in enumerate(content):
        for other in (byte ^ 0xFF, byte ^ 0x06):
            path.write_bytes(content[:at] + bytes([other]) + content[at + 1 :])
            if is_whole(path):
                np.testing.assert_equal(vars(load(path, Entry)), vars(ENTRY))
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
    (cache.videos / "a/.partial-1.zip").touch()
    with cache.writing("a") as folder:
        assert not list(folder.glob(".partial-*"))
    cache.trim()
    assert held(cache) == [] and not list(cache.leases.glob("killed*"))
