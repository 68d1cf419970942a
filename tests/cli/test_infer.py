"""Sweeps, wandb, and a trained classifier, through the command line."""

import csv
import json
import shlex
from pathlib import Path

import pytest

import coparse
from coparse.cli import infer as module
from coparse.describe.networks import Networks
from tests.farm import FARM, TAGS, command, infer, masks, stored
from tests.processes import ROOT
from tests.tiny import TINY
from tests.training.scenes import make_scenes


def table(folder):
    with Path(folder, "sweep.csv").open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def test_a_sweep_describes_once_and_ends_with_a_table_and_a_plot(farm, reference, monkeypatch):
    main, returned = module.main, []

    def job(cfg):
        returned.append(main(cfg))
        monkeypatch.setattr(Networks, "get", lambda self, name: pytest.fail(f"a later job loaded the {name}"))

    monkeypatch.setattr(module, "main", job)
    out = "my sweep, (1) ${x}"
    assert infer("-m", *FARM, "truth=truth", "report=true", "select.lam=1,2", "select.n=2,10", f"out={out}") == 0
    rows = table(out)
    assert [(float(row["select.lam"]), int(row["select.n"])) for row in rows] == [(1, 2), (1, 10), (2, 2), (2, 10)]
    assert [float(row["mIoU"]) for row in rows] == pytest.approx(returned, abs=0.01)
    assert Path(out, "sweep.png").exists() and not list(Path(out).glob("*/report*"))


def test_a_job_that_fails_is_named_and_the_others_make_the_table(farm):
    assert "select.n=0" in infer("-m", *FARM, "select.n=1,0,2", "out=sweep")
    assert [row["job"] for row in table("sweep")] == ["0", "2"]


@pytest.mark.parametrize(
    "launcher", [["joblib", "hydra.launcher.n_jobs=2"], ["submitit_local"]], ids=lambda each: each[0]
)
def test_parallel_jobs_share_one_describing_pass(farm, reference, monkeypatch, launcher):
    pytest.importorskip(f"hydra_plugins.hydra_{launcher[0].removesuffix('_local')}_launcher")
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    counting = "backbone._target_=tests.farm.Counting"
    assert infer("-m", *FARM, counting, "seed=0,1", "out=sweep", f"hydra/launcher={launcher[0]}", *launcher[1:]) == 0
    assert [row["seed"] for row in table("sweep")] == ["0", "1"] and masks("sweep/0") == masks(reference)
    shared = Path("images.log").read_text()
    assert infer(*FARM, counting, "cache=other", "out=alone") == 0
    assert Path("images.log").read_text() == 2 * shared


def test_wandb_gets_one_run_for_each_job_and_only_when_asked(farm, no_login):
    assert "wandb login" in infer(*FARM, "logger=wandb") and not stored()
    assert infer(*FARM, "out=quiet") == 0 and not list(farm.glob("**/offline-run-*"))
    assert infer("-m", *FARM, "truth=truth", "seed=0,1", "logger=wandb", "logger.mode=offline", "out=sweep") == 0
    for job in "01":
        (folder,) = Path("sweep", job, "wandb").glob("offline-run-*")
        assert b"mIoU" in next(folder.glob("*.wandb")).read_bytes() and list(folder.glob("files/media/images/mask/*"))


@pytest.mark.parametrize("frozen", [True, False])
def test_a_user_s_backbone_goes_from_training_to_the_printed_command_and_a_model(farm, capsys, frozen):
    make_scenes(farm / "my scenes")
    network = [f"backbone._target_={TINY['_target_']}", "backbone.name=null", "crop=64", "epochs=1", f"frozen={frozen}"]
    training = ["data=my scenes", "out=it's ${trained}", "device=cpu", "workers=0", "+network.backbone.channels=16"]
    assert command("train", *training, *(f"network.{each}" for each in network)) == 0
    printed = shlex.split(capsys.readouterr().out.splitlines()[-1])
    assert printed[:2] == ["coparse", "infer"]
    small = ["text=false", "objects.find=false", "describe.patches=48", "device=cpu", "cache=cache", "report=false"]
    assert command("infer", *printed[2:], *FARM, *small, "out=run") == 0
    run = coparse.Run.open("run")
    assert run.videos == list(TAGS) and run.weights["classifier"] != run.weights["backbone"]
    assert json.loads(Path("run/run.json").read_text())["settings"]["backbone"] == TINY | {"channels": 16}
    assert "If you trust it" in command("infer", printed[2], *FARM, *small)
    assert command("infer", *printed[3:], *FARM, *small, "model=run", "out=again") == 0
    assert masks("again") == masks("run")
