import json
import shutil
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
import torch

import coparse
from coparse.errors import CoparseError
from tests.farm import LABELS, TAGS, accuracy, film, lay_out, masks, parse
from tests.objects.stand_ins import install

STORED = [Path(__file__).with_name(f"format-{number}") for number in (1, 2)]
EXACT = {"_target_": "tests.farm.Exact"}
NEW = ("sand", "sky", "ball")  # a scene that no video of the farm shows


@pytest.fixture
def model(farm, reference):
    return shutil.copytree(reference.path / "model", farm / "model")


def edit(model, change):
    record = json.loads((model / "model.json").read_text())
    change(record)
    (model / "model.json").write_text(json.dumps(record))


def test_a_model_repaints_its_own_videos_and_passes_itself_on(farm, reference):
    with pytest.raises(CoparseError, match="fixes select"):
        parse(model=reference, select={"n": 1})
    again = parse(model=reference, complete=None)
    assert masks(again) == masks(reference) == masks(parse(model=again))


def test_a_model_labels_untagged_videos_beside_tagged_ones(model):
    (pixels, ids), (dune, dune_ids) = film(NEW), film(TAGS["dune"])
    alone = parse({"new": pixels}, None, model=model)
    mixed = parse({"new": pixels, "dune": dune, "told": pixels}, {"dune": TAGS["dune"], "told": ["sky"]}, model=model)
    assert alone.labels == mixed.labels == LABELS
    assert min(accuracy(alone, "new", ids), accuracy(mixed, "new", ids), accuracy(mixed, "dune", dune_ids)) > 0.9
    assert (mixed.masks["told"][0] == LABELS.index("sky")).all()


def test_an_untagged_video_learns_from_the_tagged_ones(here):
    videos = {name: film(tags)[0] for name, tags in (TAGS | {"new": NEW}).items()}
    assert accuracy(parse(videos, TAGS | {"new": "?"}), "new", film(NEW)[1]) > 0.9


def test_a_tag_that_the_model_never_saw_is_refused(model):
    with pytest.raises(CoparseError, match='such as "kayak"'):
        parse(tags=["sky", "kayak"], model=model)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda record: record.update(format=3), "Upgrade coparse"),
        (lambda record: record["settings"].pop("select"), "damaged"),
        (lambda record: record.update(method=None), "damaged"),
        (lambda record: record["weights"].update(backbone="other"), "other weights"),
        (lambda record: record["settings"].update(backbone={"_target_": "os.mkdir", "path": "ran"}), "If you trust it"),
        (lambda record: record.update(method={"_target_": "os.mkdir", "path": "ran"}), "If you trust it"),
        (lambda record: record["settings"].update(classifier="${oc.env:HOME}"), r"classifier=\$\{oc.env:HOME\} is not"),
    ],
)
def test_a_model_that_is_newer_damaged_or_names_code_is_refused(model, change, message):
    edit(model, change)
    with pytest.raises(CoparseError, match=message):
        parse(model=model)
    assert not Path("ran").exists()


def test_its_tensors_are_never_unpickled(model):
    torch.save({"weights": torch.zeros(1)}, model / "model.safetensors")
    with pytest.raises(CoparseError, match=r"model\.safetensors is missing or damaged"):
        parse(model=model)


@pytest.mark.parametrize("stored", STORED)
def test_a_stored_run_still_opens_scores_exports_and_is_replaced(farm, stored):
    run = coparse.Run.open(shutil.copytree(stored, "old", copy_function=shutil.copy))
    assert run.labels == LABELS and accuracy(run, "beach", film(TAGS["beach"])[1][:1]) > 0.9
    assert coparse.evaluate(run, "truth").items() >= run.metrics.items()
    assert coparse.export(run, "coco", "old.json") == len(TAGS)
    assert len(masks(parse(out="old"))) == 4 * len(TAGS)


@pytest.mark.parametrize("stored", STORED)
def test_a_stored_model_still_labels(here, stored):
    pixels, ids = film(NEW)
    assert accuracy(parse(pixels, None, model=stored, backbone=EXACT), "video", ids) > 0.9


def test_a_stored_run_keeps_its_objects():
    run = coparse.Run.open(STORED[1])
    assert run.counts["beach"] == {"ball": (1, 1)} and [row.label for row in run.tracks["beach"]] == ["ball"]
    assert ((run.instances["beach"][0] > 0) == (film(TAGS["beach"])[1][0] == 1)).mean() > 0.97


if __name__ == "__main__":  # `python -m tests.test_model` stores the newest format. Once released, it is never remade
    with TemporaryDirectory() as folder, chdir(lay_out(Path(folder))):
        install(pytest.MonkeyPatch())
        parse(truth="truth", end=0.03, backbone=EXACT, objects={}).save(STORED[-1])
    (STORED[-1] / ".coparse/lock").unlink(missing_ok=True)
