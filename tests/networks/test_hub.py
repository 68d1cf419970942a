import errno
import hashlib
import subprocess
import sys

import huggingface_hub.constants
import numpy as np
import pytest
from safetensors.numpy import save

from coparse.annotations.legend import Legend
from coparse.errors import CoparseError
from coparse.model import Model
from coparse.networks.backbones import DINOV2, DINOV2_REPO
from coparse.networks.hub import REVISIONS, are_weights_of, local_file, local_files, weights_id
from coparse.networks.siglip import SIGLIP
from coparse.networks.vgg import VGG16


@pytest.fixture
def snapshot(tmp_path, monkeypatch):
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    repo = tmp_path / "models--some--net"
    for name, text in {"refs/main": "c0ffee", "blobs/abc123": "weights", "snapshots/c0ffee/config.json": "{}"}.items():
        (repo / name).parent.mkdir(parents=True)
        (repo / name).write_text(text)
    (repo / "snapshots/c0ffee/model.safetensors").symlink_to("../../blobs/abc123")
    return repo / "snapshots/c0ffee"


def test_cached_files_need_no_request(snapshot, monkeypatch):
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", None)
    assert local_files("some/net", ["config.json", "model.safetensors"]) == snapshot
    assert weights_id("some/net") == "abc123"
    assert weights_id("some/net", "config.json") == "c0ffee"  # a cache without links


def test_a_blob_in_the_hubs_shared_store_keeps_its_id(snapshot, tmp_path):
    blob = (snapshot / "model.safetensors").resolve()
    blob.symlink_to(blob.rename(tmp_path / "xet456"))
    assert weights_id("some/net") == "abc123"
    assert are_weights_of("some/net", "xet456")  # as models of 0.1.0 may name it


def test_a_model_travels_between_caches_with_and_without_links(snapshot, tmp_path, monkeypatch):
    monkeypatch.setitem(REVISIONS, DINOV2_REPO, "c0ffee")
    (snapshot / "model.safetensors").resolve().replace(snapshot / "model.safetensors")
    assert weights_id("some/net") == "c0ffee"

    def open_with(digest):
        (tmp_path / "model.safetensors").write_bytes(save({"x": np.zeros(1)}))
        record = {"settings": {"backbone": DINOV2}, "weights": {"backbone": digest}}
        return Model(tmp_path, record, Legend(), False).tensors({"backbone": "another layout's"})

    snapshot.parents[1].rename(tmp_path / f"models--{DINOV2_REPO.replace('/', '--')}")
    assert open_with("c0ffee").keys() == open_with(hashlib.sha256(b"weights").hexdigest()).keys() == {"x"}
    with pytest.raises(CoparseError, match="other weights"):
        open_with(hashlib.sha256(b"other").hexdigest())


def test_no_network_and_no_weights_names_the_remedy(snapshot):
    with pytest.raises(CoparseError, match=r"other/net.*coparse fetch"):
        weights_id("other/net")


def test_a_pinned_repo_ignores_its_main_branch(snapshot, monkeypatch):
    assert {DINOV2_REPO, SIGLIP, VGG16} <= REVISIONS.keys()
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", lambda repo, name, revision: f"{revision}/{name}")
    monkeypatch.setitem(REVISIONS, "some/net", "decade")
    assert local_file("some/net").parent.name == "decade"


@pytest.mark.parametrize(
    ("error", "cause"),
    [
        (OSError(errno.ENOSPC, "full"), "No space left"),
        (PermissionError(errno.EACCES, "denied"), "Permission denied"),
        (RuntimeError("IO Error: full (os error 28)"), "No space left"),
    ],
)
def test_a_fault_of_the_disk_is_not_blamed_on_the_network(snapshot, monkeypatch, error, cause):
    def download(*arguments, **options):
        raise error

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    with pytest.raises(CoparseError, match=rf"{cause}.*HF_HUB_CACHE"):
        local_file("other/net")


def test_the_hub_and_the_classes_need_no_torch():
    code = "import sys, coparse.networks.hub, coparse.networks.classes; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
