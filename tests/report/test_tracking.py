import json

import numpy as np
import pytest
import wandb
from PIL import Image

from coparse.errors import CoparseError
from coparse.report.tracking import log_run
from coparse.system.wandb_runs import check_login
from tests.clips import scene
from tests.results.runs import LEGEND, ArrayTruth, make_run

pytestmark = pytest.mark.usefixtures("no_login")


def test_each_job_is_a_finished_run_of_its_own(tmp_path):
    truth = ArrayTruth(LEGEND.names, {"a": scene()[1]})
    for job in ("first", "second"):
        run = make_run(tmp_path / job, clips=tmp_path / "clips", truth=truth, settings={"note": f"the {job} job"})
        log_run(run, project="test", mode="offline")
        assert wandb.run is None
    for job, other in (("first", "second"), ("second", "first")):
        (folder,) = (tmp_path / job / "wandb").glob("offline-run-*")
        log = next(folder.glob("*.wandb")).read_bytes()
        assert json.dumps(f"the {job} job").encode() in log and f"the {other} job".encode() not in log
        assert b"mIoU" in log and b"IoU/ball" in log
        masks = [np.array(Image.open(path)).tolist() for path in folder.glob("files/media/images/mask/*.png")]
        assert sorted(masks) == sorted(scene()[1][::2].tolist())


def test_no_login_is_refused_without_a_prompt(tmp_path):
    with pytest.raises(CoparseError, match="wandb login"):
        log_run(make_run(tmp_path / "run"), project="test", mode="online")


def test_the_users_offline_switch_wins(tmp_path, monkeypatch):
    monkeypatch.setenv("WANDB_MODE", "offline")
    assert check_login("online") == "offline"
    log_run(make_run(tmp_path / "run"), project="test")  # an array has no frames to show
    assert len(list((tmp_path / "run/wandb").glob("offline-run-*"))) == 1
