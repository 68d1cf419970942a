import gc
import json
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pytest

from coparse.errors import CoparseError
from coparse.results.run import Run
from tests.clips import scene
from tests.results.runs import contents, make_run


def test_masks_and_scores_by_position_name_and_slice(tmp_path):
    make_run(tmp_path)
    run, ids = Run.open(str(tmp_path)), scene()[1]
    masks = run.masks["a"]
    assert (run.labels, run.videos, run.metrics) == (["unlabelled", "ball", "grass", "sky"], ["a"], None)
    assert len(masks) == 6 and masks.names[2] == "000002"
    assert np.array_equal(masks["000002"], ids[2]) and np.array_equal(masks[-1], ids[-1])
    assert np.array_equal(list(masks), ids) and np.array_equal(list(masks[1::2]), ids[1::2])
    assert np.array_equal(run.scores["a"][4].argmax(axis=2), ids[4])


def test_instances_keep_sixteen_bits_and_go_with_their_run(tmp_path):
    instances = make_run(tmp_path, ball=40000).instances["a"]
    assert instances[0].dtype == np.uint16 and np.array_equal(list(instances), (scene()[1] == 1) * 40000)
    assert (tmp_path / "instances/a/000005.png").is_file()
    assert make_run(tmp_path).instances == {} and not (tmp_path / "instances").exists()


def test_a_newer_format_is_refused(tmp_path):
    (tmp_path / "run.json").write_text(json.dumps({"format": 3}))
    with pytest.raises(CoparseError, match=r"format 3.*Upgrade"):
        Run.open(tmp_path)


def test_a_misspelt_folder_gets_a_hint(tmp_path):
    make_run(tmp_path / "mine")
    with pytest.raises(CoparseError, match=r'is not a run.*"mine"'):
        Run.open(tmp_path / "mien")


@pytest.mark.parametrize("name", ["run.json", "labels.json", "scores/a.jsonl", "scores/a.bin", "masks/a/000005.png"])
@pytest.mark.parametrize("damage", [Path.unlink, lambda path: path.write_bytes(path.read_bytes()[:40])])
def test_damage_is_a_clear_error(tmp_path, name, damage):
    make_run(tmp_path)
    damage(tmp_path / name)
    with pytest.raises(CoparseError, match=str(tmp_path)):
        run = Run.open(tmp_path)
        list(run.masks["a"]), list(run.scores["a"])


def test_save_follows_the_rules_of_out(tmp_path):
    run = make_run(tmp_path / "source", report=True)
    own = contents(run.path)
    (run.path / "masks/private.txt").write_text("not the run's")
    make_run(tmp_path / "target", ["old"])
    (tmp_path / "target/masks/note.txt").write_bytes(b"mine")
    assert contents(run.save(tmp_path / "target").path) == own | {"masks/note.txt": b"mine"}
    assert run.save(run.path) is run
    (tmp_path / "cover.csv").write_text("mine")
    with pytest.raises(CoparseError, match="in the way"):
        run.save(tmp_path)


def test_masks_keep_a_temporary_folder_alive():
    owner = TemporaryDirectory()
    folder = make_run(Path(owner.name)).path
    masks = Run.open(folder, owner).masks["a"]
    del owner
    gc.collect()
    assert masks[0].shape == (48, 64)
    with pytest.warns(ResourceWarning):
        del masks
        gc.collect()
    assert not folder.exists()


def test_nothing_heavy_is_imported():
    code = "import pkgutil, sys, coparse.results as r\n"
    code += "for m in pkgutil.walk_packages(r.__path__, 'coparse.results.'): __import__(m.name)\n"
    code += "print({'torch', 'wandb', 'matplotlib', 'hydra'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_names_as_long_as_a_file_system_allows(tmp_path):
    names = ["a" * 249, "a" * 250, "a" * 255, "b/" + "海" * 85]
    run = make_run(tmp_path, names, frames=1, ball=1, report=True)
    assert (tmp_path / "scores" / f"{names[0]}.jsonl").is_file()
    assert [(len(run.scores[name][0]), run.counts[name]) for name in names] == [(48, {"ball": (1, 1)})] * 4


def test_a_run_of_format_1_has_tags_and_no_objects():
    run = Run.open(Path(__file__).parents[1] / "format-1")
    assert run.instances == run.tracks == run.counts == {}
    assert run.tags["beach"] and set(run.tags["beach"]) == {
        run.labels[at] for at in np.unique(run.masks["beach"][0]) if at
    }


def test_the_stored_keys_of_format_2(tmp_path):
    make_run(tmp_path, frames=1, ball=7)
    video = json.loads((tmp_path / "run.json").read_text())["videos"][0]
    assert (video["instances"], video["counts"]) == (True, [{"label": 1, "objects": 1, "most_at_once": 1}])
    stored = {"id": 7, "label": 1, "box": [8, 16, 24, 32], "pixels": 256, "mass": 256 * 204}
    assert json.loads((tmp_path / "scores/a.jsonl").read_text())["objects"] == [stored]
