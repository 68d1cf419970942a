import errno
import itertools
import os
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from coparse.errors import CoparseError
from coparse.pipeline.writer import RunWriter
from coparse.results.folder import RunFolder
from coparse.results.run import Run
from tests.pipeline.test_writer import IDS, add
from tests.results.runs import LEGEND, ArrayTruth, contents, make_run

THEIRS = {"mine.csv": b"1", "videos/a.mp4": b"2", "masks/note.txt": b"3", "masks/old/mine.png": b"4", "report/x": b"5"}


def plant(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def test_a_new_run_replaces_the_old_and_nothing_else(tmp_path):
    out = tmp_path / "out"
    make_run(out, ["a", "old", "gone/deep"], truth=ArrayTruth(LEGEND.names, {"a": IDS}), report=True)
    plant(out, THEIRS)
    make_run(out, ["a"], frames=3)
    assert contents(out) == contents(make_run(tmp_path / "fresh", ["a"], frames=3).path) | THEIRS
    assert not (out / "masks/gone").exists()


def test_a_first_run_spares_other_files(tmp_path):
    theirs = {name: content for name, content in THEIRS.items() if not name.endswith(".png")}
    plant(tmp_path, theirs)
    make_run(tmp_path, report=True)
    make_run(tmp_path)
    assert contents(tmp_path).items() >= theirs.items()


def test_the_earlier_run_is_whole_until_the_end(tmp_path):
    make_run(tmp_path, ["a"], frames=2)
    before = contents(tmp_path)
    with pytest.raises(KeyboardInterrupt), RunWriter(tmp_path, LEGEND).begin() as writer:
        add(writer, "a")
        assert contents(tmp_path) == before
        raise KeyboardInterrupt
    assert contents(tmp_path) == before and not RunFolder(tmp_path).work.exists()


@pytest.mark.parametrize("name", ["run.json", "report.html", "masks", "masks/a/000000.png", "model/m.safetensors"])
def test_what_is_in_the_way_is_refused_at_once(tmp_path, name):
    plant(tmp_path, {name: b"mine"})
    with pytest.raises(CoparseError, match=f"{name} is in the way"):
        RunFolder(tmp_path).check()
    assert contents(tmp_path) == {name: b"mine"} and not (tmp_path / ".coparse").exists()


@pytest.mark.parametrize("name", ["masks/a/000004.png", "masks/b/000000.png", "masks/b", "scores/b.bin"])
def test_a_clash_that_only_the_new_names_show_changes_nothing(tmp_path, name):
    make_run(tmp_path, ["a"], frames=2)
    plant(tmp_path, {name: b"mine"})
    before = contents(tmp_path)
    with pytest.raises(CoparseError, match=f"{name} is in the way"):
        make_run(tmp_path, ["a", "b"])
    assert contents(tmp_path) == before


def test_a_corrected_mask_is_not_lost(tmp_path):
    make_run(tmp_path)
    mask = tmp_path / "masks/a/000001.png"
    mask.write_bytes(mask.read_bytes()[::-1])
    with pytest.raises(CoparseError, match=r"000001\.png was changed"):
        RunFolder(tmp_path).check()
    mask.unlink()
    assert len(make_run(tmp_path).masks["a"]) == 6


def test_a_copied_run_is_still_ours(tmp_path):
    make_run(tmp_path / "first", ["old"])
    shutil.copytree(tmp_path / "first", tmp_path / "copy", copy_function=shutil.copyfile)
    make_run(tmp_path / "copy", ["new"])
    assert [path.name for path in (tmp_path / "copy/masks").iterdir()] == ["new"]


def test_links_are_not_followed(tmp_path):
    make_run(tmp_path / "out")
    (tmp_path / "out/masks/a").rename(tmp_path / "kept")
    (tmp_path / "out/masks/a").symlink_to(tmp_path / "kept")
    with pytest.raises(CoparseError, match="in the way"):
        make_run(tmp_path / "out")
    assert len(contents(tmp_path / "kept")) == 6


def test_out_must_be_a_folder(tmp_path):
    plant(tmp_path, {"file": b""})
    with pytest.raises(CoparseError, match="needs a folder"):
        RunFolder(tmp_path / "file").check()
    with pytest.raises(CoparseError, match="Cannot write in"):
        RunWriter(tmp_path / "file/below", LEGEND).begin()


def test_a_live_run_holds_its_folder_and_a_killed_one_does_not(tmp_path):
    code = "import sys, pathlib, coparse.results.folder as f; o = f.RunFolder(pathlib.Path(sys.argv[1])); o.begin()"
    code += "; (o.draft / 'half').touch(); print(flush=True); input()"
    with subprocess.Popen(
        [sys.executable, "-c", code, tmp_path], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as live:
        live.stdout.readline()
        with pytest.raises(CoparseError, match="Another run is writing"):
            make_run(tmp_path)
        assert (RunFolder(tmp_path).draft / "half").exists()
        live.kill()
    with pytest.raises(CoparseError, match="has not finished"):
        Run.open(tmp_path)
    assert "half" not in contents(make_run(tmp_path).path)


@pytest.mark.parametrize("killed", [True, False], ids=["kill", "full disk"])
def test_stopping_at_any_step_leaves_a_whole_run_or_none(tmp_path, monkeypatch, killed):
    """After a kill, every later change to the disk fails too, so that nothing is cleared up."""
    small = {"frames": 1, "size": (8, 8)}
    old = make_run(tmp_path / "old", ["a", "old"], **small).path
    plant(old, THEIRS)
    new = contents(make_run(tmp_path / "new", ["a", "b"], **small).path) | THEIRS
    for stop in itertools.count():
        out, steps = Path(shutil.copytree(old, tmp_path / str(stop))), itertools.count()

        def failing(real, steps=steps, stop=stop):
            def call(*arguments, **options):
                if (step := next(steps)) == stop or (killed and step > stop):
                    raise SystemExit if killed else OSError(errno.ENOSPC, "No space left on device")
                return real(*arguments, **options)

            return call

        writer = RunWriter(out, LEGEND)
        with monkeypatch.context() as disk:
            disk.setattr("tests.results.runs.RunWriter", lambda *_, writer=writer: writer)
            for name in ("replace", "unlink", "rmdir", "mkdir"):
                disk.setattr(os, name, failing(getattr(os, name)))
            disk.setattr(Path, "open", failing(Path.open))
            with suppress(OSError, SystemExit, CoparseError):
                make_run(out, ["a", "b"], **small)
        if writer.folder._lock:
            writer.folder._lock.release()  # as the system does for a dead process
        if (out / "run.json").exists():
            assert contents(out) in (contents(old), new)
        assert contents(make_run(out, ["a", "b"], **small).path) == new
        if next(steps) <= stop:
            break
    assert stop > 30


def test_a_damaged_manifest_costs_no_file(tmp_path):
    before = contents(make_run(tmp_path).path)
    RunFolder(tmp_path).manifest.path.write_text('[".", {"run.js')
    with pytest.raises(CoparseError, match="is damaged"):
        make_run(tmp_path)
    assert contents(tmp_path) == before


@pytest.mark.parametrize("corrected", [True, False])
def test_the_users_tag_table_stays_and_the_runs_own_steps_aside(tmp_path, corrected):
    if corrected:
        make_run(tmp_path)
    (tmp_path / "tags.csv").write_text("video,tags\na,ball\n")
    for _ in range(2):
        make_run(tmp_path)
        assert (tmp_path / "tags.csv").read_text() == "video,tags\na,ball\n"
        assert "grass" in (tmp_path / "tags-found.csv").read_text()
    (tmp_path / "tags.csv").unlink()
    make_run(tmp_path)
    assert [path.name for path in tmp_path.glob("tags*")] == ["tags.csv"]
