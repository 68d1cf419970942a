import subprocess
import sys
from fractions import Fraction

import pytest
import skimage.data
import torch
import torch.nn.functional as F

from coparse.errors import CoparseError
from coparse.networks.backbones import DINOV2, build_backbone
from coparse.networks.classes import CLASSES
from coparse.networks.classifier import FORMAT, SHIPPED, Classifier, load_classifier
from tests.networks.weights import needs
from tests.tiny import TINY


def make(own_trunk=False):
    classifier = Classifier(("scene", "object"), TINY, 32, 8, build_backbone(TINY) if own_trunk else None)
    for parameter in classifier.parameters():
        torch.nn.init.normal_(parameter)
    return classifier


def checkpoint(path, classifier, **record):
    weights = {f"classifier.{name}": tensor for name, tensor in classifier.state_dict().items()}
    torch.save({"coparse": classifier.record() | record, "state_dict": weights}, path)
    return path


@pytest.mark.parametrize("own_trunk", [False, True])
def test_both_kinds_of_file_give_back_the_same_network(tmp_path, own_trunk):
    classifier, images = make(own_trunk), torch.rand(1, 3, 16, 24)
    classifier.save(tmp_path / "a.safetensors")
    for path in (tmp_path / "a.safetensors", checkpoint(tmp_path / "a.ckpt", classifier)):
        loaded = load_classifier(path, trusted=TINY | {"name": None})
        torch.testing.assert_close(loaded(images), classifier(images))
        assert loaded.shares_trunk != own_trunk
        assert loaded.to(torch.bfloat16)(images.bfloat16()).dtype == torch.bfloat16
        assert loaded.fingerprint == classifier.fingerprint != make(own_trunk).fingerprint


def test_a_shared_trunk_is_never_stored():
    classifier = make()
    classifier(torch.rand(1, 3, 8, 8))
    assert all(name.startswith("head.") for name in classifier.state_dict())


@pytest.mark.parametrize(
    "spec",
    [TINY, DINOV2 | {"name": "hf-hub:some/net"}, DINOV2 | {"name": "local-dir:x"}, DINOV2 | {"name": "hf_hub:a"}],
)
@pytest.mark.parametrize("trusted", [None, DINOV2, TINY | {"channels": 3}])
def test_a_strange_backbone_needs_the_users_word(tmp_path, spec, trusted):
    path = checkpoint(tmp_path / "a.ckpt", make(), backbone=spec, shares_trunk=False)
    with pytest.raises(CoparseError, match="If you trust it"):
        load_classifier(path, trusted)


def test_a_pickled_object_is_refused(tmp_path):
    with pytest.raises(CoparseError, match="more than weights"):
        load_classifier(checkpoint(tmp_path / "a.ckpt", make(), extra=Fraction(1, 2)), TINY)


@pytest.mark.parametrize(
    ("record", "message"),
    [({"format": FORMAT + 1}, "Upgrade"), ({"hidden": 9}, "do not fit"), ({"backbone": 3}, "damaged")],
)
def test_a_record_that_cannot_be_followed_is_refused(tmp_path, record, message):
    with pytest.raises(CoparseError, match=message):
        load_classifier(checkpoint(tmp_path / "a.ckpt", make(), **record), TINY)


@pytest.mark.parametrize("name", ["a.ckpt", "a.safetensors"])
def test_missing_and_truncated_files_are_named(tmp_path, name):
    path = tmp_path / name
    with pytest.raises(CoparseError, match=f"{name}: no such"):
        load_classifier(path)
    checkpoint(path, make()) if name == "a.ckpt" else make().save(path)
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(CoparseError, match=f"{name} is damaged"):
        load_classifier(path, TINY)


def test_a_shipped_head_runs_without_timm_or_lightning():
    code = """import sys, torch
from coparse.networks.classifier import load_classifier
assert load_classifier("generalized").head(torch.zeros(1, 384, 3, 4)).shape == (1, 2, 3, 4)
assert not {"timm", "pytorch_lightning"} & set(sys.modules)"""
    subprocess.run([sys.executable, "-c", code], check=True)


@needs(f"timm/{DINOV2['name']}")
@pytest.mark.parametrize("name", SHIPPED)
def test_the_shipped_heads_know_an_unseen_animal_from_a_wall(name):
    classifier = load_classifier(name)
    assert classifier.classes == CLASSES[name] and classifier.shares_trunk and classifier.backbone_spec == DINOV2
    photos = (torch.from_numpy(skimage.data.chelsea()).permute(2, 0, 1), torch.from_numpy(skimage.data.brick()))
    images = torch.cat([F.interpolate(photo.expand(1, 3, -1, -1) / 255, (168, 224), mode="area") for photo in photos])
    cat, bricks = (classifier(images).argmax(dim=1) == classifier.classes.index("object")).float().mean(dim=(1, 2))
    assert cat > 0.5 and bricks < 0.1
