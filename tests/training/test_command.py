import os
import shlex
import socket
import subprocess
import sys
from dataclasses import asdict
from pathlib import Path

import pytest
import torch
from hydra import compose, initialize_config_dir
from hydra.core.override_parser.overrides_parser import OverridesParser
from omegaconf import OmegaConf

from coparse.cli.train import infer_command
from coparse.networks.backbones import DINOV2
from coparse.networks.classifier import HEADS, SHIPPED, load_classifier, read_checkpoint
from coparse.training.lmsun import find_examples
from coparse.training.module import SceneModule, class_ious
from coparse.training.recipe import Recipe
from coparse.training.views import Wholes
from tests.tiny import TINY
from tests.training.scenes import make_scenes, recipe

ROOT = Path(__file__).parents[2]
SCRIPT = str(ROOT / "train.py")


def composed_recipe(*overrides):
    with initialize_config_dir(str(ROOT / "conf"), version_base="1.3"):
        return Recipe(**OmegaConf.to_container(compose("train", list(overrides)).network))


@pytest.mark.parametrize("network", [path.stem for path in (ROOT / "conf/network").glob("*.yaml")])
def test_every_network_config_is_a_recipe(network):
    assert composed_recipe(f"network={network}", "logger=wandb").frozen == (network == "dinov2")


@pytest.mark.parametrize("name", SHIPPED)
def test_the_shipped_heads_were_trained_with_todays_defaults(name):
    record = read_checkpoint(HEADS / f"{name}.safetensors")[0]
    defaults = {f"network.{key}": value for key, value in asdict(composed_recipe()).items()}
    assert record["settings"] == defaults | {"classifier": name, "seed": 0}
    assert record["command"] == f"python train.py classifier={name}" and "LM+SUN" in record["data"]


@pytest.mark.parametrize(
    ("backbone", "frozen", "expected"),
    [
        (DINOV2, True, {}),
        (DINOV2 | {"name": "resnet18"}, True, {"backbone.name": "resnet18"}),
        (DINOV2 | {"name": "resnet18"}, False, {}),
        (DINOV2 | {"name": "hf-hub:some/net"}, False, {"backbone.name": "hf-hub:some/net"}),
        (
            {"_target_": "my.Net", "sizes": [1, {"a": "007"}]},
            False,
            {"backbone._target_": "my.Net", "backbone.name": None, "+backbone.sizes": [1, {"a": "007"}]},
        ),
    ],
)
def test_the_printed_command_survives_the_shell_and_hydra(backbone, frozen, expected):
    path = Path("my runs, (lr=1)/it's 海/best.ckpt")
    arguments = shlex.split(infer_command(path, recipe(backbone=backbone, frozen=frozen)))[2:]
    parsed = {each.get_key_element(): each.value() for each in OverridesParser.create().parse_overrides(arguments)}
    assert parsed == {"checkpoint": str(path)} | expected


def test_each_job_of_a_sweep_has_its_own_folder(tmp_path):
    make_scenes(tmp_path / "scenes", 3, 1)
    options = f"seed=0,1 data=scenes workers=0 network.epochs=1 network.backbone._target_={TINY['_target_']}"
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    subprocess.run([sys.executable, SCRIPT, "-m", *options.split()], cwd=tmp_path, env=environment, check=True)
    records = [read_checkpoint(tmp_path / f"runs/train/{job}/best.ckpt")[0] for job in (0, 1)]
    assert [record["settings"]["seed"] for record in records] == [0, 1]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["runs", "scenes"]


def validate_alone(network, scenes):
    module = SceneModule(network, recipe(), torch.ones(len(network.classes)), {})
    module.on_validation_epoch_start()
    for view in Wholes(find_examples(scenes)[1], network.classes, network.trunk.stride):
        module.validation_step({key: value[None] for key, value in view.items()})
    return 100 * class_ious(module.confusion).nanmean().item()


@pytest.mark.parametrize(("nodes", "devices", "frozen"), [(1, 2, False), (2, 1, True)])
def test_two_processes_train_one_network_and_count_each_image_once(tmp_path, nodes, devices, frozen):
    scenes = make_scenes(tmp_path / "scenes", count=12)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    environment = os.environ | {"PYTHONPATH": str(ROOT), "MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(port)}
    environment |= {"OMP_NUM_THREADS": "1", "GLOO_SOCKET_IFNAME": socket.if_indextoname(1)}  # loopback
    command = [sys.executable, SCRIPT, "data=scenes", "device=cpu", "precision=32", "workers=0"]
    command += [f"devices={devices}", f"num_nodes={nodes}", f"network.backbone._target_={TINY['_target_']}"]
    command += [f"network.{each}" for each in ("backbone.name=null", "crop=160", "lr=0.05", f"frozen={frozen}")]
    jobs = [
        subprocess.Popen(command, cwd=tmp_path, env=environment | {"NODE_RANK": str(node)}, stdout=subprocess.PIPE)
        for node in range(nodes)
    ]
    printed = "".join(job.communicate()[0].decode() for job in jobs)
    assert [job.returncode for job in jobs] == [0] * nodes
    assert printed.count("python infer.py checkpoint=runs/train/best.ckpt backbone.") == 1
    assert sorted(path.name for path in tmp_path.glob("runs/train/*")) == ["best.ckpt", "last.ckpt", "logs"]
    best = torch.load(tmp_path / "runs/train/last.ckpt", weights_only=True)["callbacks"]["Checkpoints"]["val/miou"]
    assert best > 75
    assert best == pytest.approx(
        validate_alone(load_classifier(tmp_path / "runs/train/best.ckpt", TINY), scenes), abs=0.01
    )
