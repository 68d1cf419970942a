import subprocess
import sys

import huggingface_hub
import pytest

from coparse.errors import CoparseError
from coparse.networks.hub import local_files, weights_id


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


def test_no_network_and_no_weights_names_the_remedy(snapshot):
    with pytest.raises(CoparseError, match=r"other/net.*coparse fetch"):
        weights_id("other/net")


def test_the_hub_and_the_classes_need_no_torch():
    code = "import sys, coparse.networks.hub, coparse.networks.classes; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
