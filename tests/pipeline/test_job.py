"""Runs that are stopped, repeated or made side by side."""

import os
import shutil
import signal
from collections import Counter
from importlib import import_module
from itertools import count
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from coparse import Hint, export
from coparse.describe.networks import Networks
from coparse.errors import CoparseError
from coparse.networks.classifier import Classifier
from coparse.pipeline import estimate
from coparse.pipeline.stages import Pipeline
from tests.clips import write_clip
from tests.farm import FARM, TAGS, accuracy, add, film, infer, masks, parse, stored
from tests.processes import Process, posix_only
from tests.tiny import TINY


def stopped(where, call, number):
    """Run the command, and send it a signal just before a function's call with that number."""
    module, name = where.split(":")
    owner, calls = import_module(module), count(1)
    *parents, name = name.split(".")
    for parent in parents:
        owner = getattr(owner, parent)
    original = getattr(owner, name)

    def stop(*arguments, **options):
        if next(calls) == call:
            os.kill(os.getpid(), number)
        return original(*arguments, **options)

    setattr(owner, name, stop)
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background jobs ignore it
    return infer(*FARM, "out=run")


@posix_only
@pytest.mark.parametrize(
    ("where", "call", "name"),
    [
        ("safetensors.numpy:save", 30, "SIGKILL"),  # inside a cache file
        ("coparse.pipeline.stages:Pipeline.sample", 1, "SIGKILL"),
        ("coparse.pipeline.stream:write_mask", 7, "SIGKILL"),
        ("coparse.results.folder:merge", 1, "SIGKILL"),  # while the run is put in place
        ("safetensors.numpy:save", 30, "SIGINT"),
        ("coparse.pipeline.stream:write_mask", 7, "SIGINT"),
    ],
)
def test_a_stopped_run_resumes_to_the_same_masks(farm, reference, where, call, name):
    process = Process(stopped, where, call, number := signal.Signals[name])
    assert process.wait() == (130 if number == signal.SIGINT else -number), process.output
    assert "Traceback" not in process.output and not Path("run/run.json").exists()
    done = {path: time for path, time in stored().items() if not path.name.startswith(".")}
    assert infer(*FARM, "out=run") == 0
    assert masks("run") == masks(reference)
    assert done and done.items() <= stored().items() and not list(farm.glob("**/.partial-*"))


def cramped(limit):
    """No file may grow past the limit, so writes fail partway as on a full disk."""
    import resource

    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (limit, before[1]))
    message = infer(*FARM, "out=run", "report=true")
    resource.setrlimit(resource.RLIMIT_FSIZE, before)
    return message


@posix_only
@pytest.mark.parametrize(("limit", "warm"), [(2000, False), (2000, True), (12000, True)])
def test_a_full_disk_is_a_message_and_the_run_resumes(farm, reference, limit, warm):
    if warm:
        parse(out="run")
    process = Process(cramped, limit)
    assert process.wait() == 1 and "reuse whatever was cached" in process.output, process.output
    assert "Traceback" not in process.output and "Errno" not in process.output
    assert (f"out={farm / 'run'}" if warm else f"cache={farm / 'cache'}") + " has no room" in process.output
    assert masks("run") == masks(reference) if warm else not Path("run/run.json").exists()
    assert infer(*FARM, "out=run") == 0 and masks("run") == masks(reference)


@posix_only  # Windows deletes no open file
@pytest.mark.parametrize("stage", ["sample", "paint"])
def test_a_cache_deleted_during_the_run_is_named(farm, monkeypatch, stage):
    original = getattr(Pipeline, stage)

    def delete(*arguments):
        shutil.rmtree("cache", ignore_errors=True)
        return original(*arguments)

    monkeypatch.setattr(Pipeline, stage, delete)
    with pytest.raises(CoparseError, match=r"cache=.*cache lost files"):
        parse(out="run")
    assert not Path("run/run.json").exists()


@posix_only
@pytest.mark.parametrize("umask", [0o002, 0o077])
def test_every_file_follows_the_umask(farm, umask):
    before = os.umask(umask)
    try:
        parse(out="made/run", cache="made/cache", report=True).save("made/copy")
        Classifier(["sky"], TINY, 4).save(Path("made/classifier.safetensors"))
        export("made/run", format="coco", out="made/coco.zip")
    finally:
        os.umask(before)
    modes = {path: path.stat().st_mode & 0o777 for path in Path("made").rglob("*")}
    assert not [path for path, mode in modes.items() if mode != (0o777 if path.is_dir() else 0o666) & ~umask]


def test_a_run_that_the_disk_cannot_hold_is_refused_at_once(farm, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda folder: SimpleNamespace(free=5000))
    with pytest.raises(CoparseError, match=r"5.0 kB free, and this run needs about .* Free some space"):
        parse()
    assert not stored()


def test_a_long_run_forecasts_its_time_and_disk(farm, monkeypatch, capsys):
    monkeypatch.setattr(estimate, "FRAME_SECONDS", 1e6)
    parse()
    assert "This will take about" in capsys.readouterr().err


def test_damaged_cache_entries_are_made_again(farm, reference):
    parse()
    paths = sorted(stored())
    for number, path in enumerate(paths[::2]):
        content = path.read_bytes()
        middle = len(content) // 3
        flipped = content[:middle] + bytes(255 - byte for byte in content[middle : middle + 9]) + content[middle + 9 :]
        path.write_bytes([content[:middle], b"", flipped][number % 3])
    paths[1].unlink()
    assert masks(parse()) == masks(reference)


def test_only_a_new_or_changed_video_is_described(farm):
    parse()
    before = stored()
    write_clip(farm / "clips/new.mp4", film(("sand", "sky"))[0])
    add("new", ("sand", "sky"))
    (farm / "clips/dune.mp4").rename(farm / "clips/dune.mov")
    parse()
    assert before.items() < stored().items() and len({path.parent for path in stored().keys() - before}) == 1
    pixels, ids = film(("grass", "sky"))
    write_clip(farm / "clips/meadow.mp4", pixels)
    assert accuracy(parse(), "meadow", ids) > 0.9


@pytest.mark.parametrize(
    "change", [{"backbone": {"_target_": "tests.tiny.TinyBackbone", "channels": 16}}, {"supervoxels": {"regions": 9}}]
)
def test_another_setting_is_not_served_from_the_cache(farm, change):
    parse()
    before = stored()
    warm, cold = parse(**change), parse(**change, cache="empty")
    assert masks(warm) == masks(cold) and before.keys() < stored().keys()


def test_another_checkpoint_under_the_same_name_gives_new_probabilities_alone(farm):
    classifier, counts = Classifier(["scene", "object"], TINY, 32), []
    for bias in (0, 1):
        classifier.head[0].bias.data[0] = bias
        classifier.save(farm / "head.safetensors")
        parse(checkpoint="head.safetensors")
        counts.append(Counter(path.name.partition("-")[0] for path in stored()))
    assert counts[1] - counts[0] == {"classes": len(TAGS)}


def test_new_tags_hints_and_selection_run_no_network(farm, monkeypatch):
    parse()
    before = stored()
    monkeypatch.setattr(Networks, "get", lambda self, name: pytest.fail(f"{name} was loaded"))
    renamed = {name: [tag.replace("ball", "apple") for tag in tags] for name, tags in TAGS.items()}
    assert parse(tags=renamed, select={"lam": 3, "n": 2}).labels[1] == "apple"
    corner = np.zeros((48, 64), bool)
    corner[:8, :8] = True
    assert (parse(hints={"beach": [Hint.from_array(0, 1, corner)]}).masks["beach"][0][corner] == 1).all()
    assert stored() == before


def test_two_runs_share_one_cache_that_has_no_room(farm, reference):
    processes = [Process(infer, *FARM, f"out={out}", "cache_gb=0") for out in "ab"]
    processes.append(Process(infer, *FARM, "out=c", "cache_gb=0", "stride=2"))
    assert [process.wait() for process in processes] == [0, 0, 0], [process.output for process in processes]
    assert masks("a") == masks("b") == masks(reference)
    parse("clips/beach.mp4", cache_gb=0)
    assert len({path.parent for path in stored()}) == 1
