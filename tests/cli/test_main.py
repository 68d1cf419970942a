import io
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from huggingface_hub.constants import HF_HUB_CACHE
from hydra import compose, initialize_config_dir
from omegaconf import OmegaConf

import coparse
from coparse.cli.arguments import quote_text
from coparse.cli.usage import COMMANDS
from coparse.labellers.build import build_labeller
from coparse.networks.backbones import DINOV2
from coparse.networks.siglip import SIGLIP
from coparse.settings import CONF, Settings, load_settings
from tests.farm import FARM, TAGS, add, command, infer, masks
from tests.networks.weights import needs
from tests.processes import ROOT, posix_only

CHOICES = [
    (path.parent.name, path.stem) for group in ("quality", "method", "experiment") for path in CONF.glob(f"{group}/*")
]


def composed(name, *overrides):
    with initialize_config_dir(str(CONF), version_base="1.3"):
        return OmegaConf.to_container(compose(name, list(overrides)), resolve=True)


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_composes_and_has_help_with_examples(name, capsys):
    assert command(name, "--help") == 0
    printed = capsys.readouterr().out
    assert f"  coparse {name}" in printed and all(option in printed for option in composed(name))
    assert command("--help") == 0 and printed.splitlines()[0] in capsys.readouterr().out


@pytest.mark.parametrize(("group", "choice"), sorted(CHOICES))
def test_the_command_line_and_python_agree_on_every_config(group, choice):
    options = {
        name: value
        for name, value in composed("infer", f"{group}={choice}").items()
        if name in Settings.__annotations__
    }
    assert load_settings(**options) == load_settings(**{group: choice})
    build_labeller(options["method"])


NOT_ON_WINDOWS = [pytest.param(name, marks=posix_only) for name in ('[a]=b\'s ${x} "c"', "a\\b:*?")]


@pytest.mark.parametrize("name", ["my clips, (new) 海", "2024", "true", *NOT_ON_WINDOWS])
def test_awkward_paths_are_typed_as_they_are(farm, reference, name):
    Path("clips").rename(name)
    Path("tags.csv").rename(f"{name}.csv")
    assert infer(f"videos={name}", f"tags={name}.csv", "complete=true", f"out=run {name}", f"cache=cache {name}") == 0
    assert masks(f"run {name}") == masks(reference) and Path(f"cache {name}").is_dir()
    assert (
        command("export", f"run=run {name}", "format=coco", f"out={name}.json") == 0 and Path(f"{name}.json").exists()
    )


def test_the_home_folder_from_another_folder(farm, reference, monkeypatch):
    monkeypatch.setenv("HOME", str(farm))
    monkeypatch.setenv("USERPROFILE", str(farm))
    monkeypatch.chdir("truth")
    assert infer("videos=~/clips", "tags=~/tags.csv", "complete=true", "out=~/run", "cache=~/cache") == 0
    assert masks(farm / "run") == masks(reference) and sorted(path.name for path in Path().iterdir()) == list(TAGS)


@pytest.mark.parametrize(
    ("typed", "labels"),
    [
        ("[no, on,007,null,traffic light,éléphant]", {"no", "on", "007", "null", "traffic light", "éléphant"}),
        ("[${x},a:b,=1+1,<b>x</b>,../x,???]", {"${x}", "a:b", "=1+1", "<b>x</b>", "../x", "???"}),
        ("['sky',\"red kayak\"]", {"sky", "red kayak"}),
        ("sky, water", {"sky", "water"}),
    ],
)
def test_tags_on_the_command_line_stay_text(farm, typed, labels):
    assert infer("videos=clips/dune.mp4", f"tags={typed}", "out=run") == 0
    assert set(coparse.Run.open("run").labels[1:]) == labels


def test_a_list_of_videos_is_typed_as_it_is(farm):
    Path("clips/beach.mp4").rename("clips/Al's; 海 (1).mp4")
    Path("clips/lawn.mp4").rename("clips/a, b.mp4")
    typed = """videos=[clips/Al's; 海 (1).mp4 , "clips/a, b.mp4",clips/dune.mp4]"""
    assert infer(typed, "tags=[sky]", "out=run") == 0
    assert set(coparse.Run.open("run").videos) == {"Al's; 海 (1)", "a, b", "dune"}
    assert "holds no videos" in infer("videos=[]", "tags=[sky]")


@pytest.mark.parametrize("name", ["tags", "labels", "videos"])
def test_a_sweep_over_lists_keeps_them_apart(name):
    assert quote_text(f"{name}=[sky, red kayak],[sea]", sweep=True) == f'{name}=["sky","red kayak"],["sea"]'


def test_a_name_that_stdout_cannot_encode_is_escaped(farm, monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(printed := io.BytesIO(), "cp1252", write_through=True))
    assert infer("videos=clips/dune.mp4", "tags=[sky]", "out=海") == 0
    assert rb"\u6d77" in printed.getvalue()


def test_runs_with_no_out_never_share_a_folder(farm, capsys):
    assert infer(*FARM, "ignore=[[0, 0.9, 1, 1]]") == infer(*FARM, "out=") == 0
    folders, printed = list(Path("runs").iterdir()), capsys.readouterr().out
    assert len(folders) == 2 and all(str(folder) in printed for folder in folders)


def test_a_failed_video_fails_the_command_after_the_others_finish(farm, reference, capsys):
    Path("clips/empty.mp4").touch()
    add("empty", ["sky"])
    assert "1 of 6 videos failed" in infer(*FARM, "out=run")
    assert masks("run") == masks(reference) and "empty.mp4" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["infer", "vidoes=clips"], 'no option vidoes. Did you mean "videos"'),
        (["infer", "+vidoes=clips"], 'no option vidoes. Did you mean "videos"'),
        (["infer", "select.lamda=2"], 'Did you mean "select.lam"'),
        (["infer", "supervoxels.levle=2"], 'Did you mean "supervoxels.level"'),
        (["infer", "method=paper", "method.bye=gain"], 'Did you mean "method.by"'),
        (["infer", "quality=fats"], 'Did you mean "quality=fast"'),
        (["infer", "tags=a,b", "qualty=fast"], 'Did you mean "quality"'),
        (["export", "quality=fast"], "no option quality."),
        (["infer", "experiment=papre"], 'Did you mean "experiment=paper"'),
        (["infer", "select.lam=1,2"], "add -m"),
        (["infer", "select.lam=much"], "select.lam"),
        (["infer", "clips"], "name=value"),
        (["infer", "--videos", "clips"], "Write videos=..."),
        (["infer", "select.lam=1 2)"], "select.lam"),
        (["infer", "dataset=sunny24"], 'Did you mean "suny24"'),
        (["infre"], 'Did you mean "infer"'),
        (["evaluate"], "Give run="),
        (["export", "run=x"], "format="),
    ],
)
def test_a_faulty_command_gets_a_line_or_two_and_writes_nothing(here, capsys, arguments, message):
    said = command(*arguments)
    assert message in said and len(said.splitlines()) <= 2
    assert not list(here.iterdir()) and not capsys.readouterr().err


def test_evaluate_gives_the_run_s_own_figures_from_its_folder_alone(farm, reference, capsys):
    shutil.copytree(reference.path, "moved")
    shutil.rmtree("clips")
    assert command("evaluate", "run=moved", "truth=truth", "out=scores.json") == 0
    assert json.loads(Path("scores.json").read_text()) == json.loads(Path("moved/metrics.json").read_text())
    assert f"mIoU {reference.metrics['mIoU']:.2f}" in capsys.readouterr().out
    assert "there already" in command("evaluate", "run=moved", "truth=truth", "out=scores.json")


def test_a_data_set_scores_itself_as_evaluate_does(farm, reference, monkeypatch):
    Path("wild8").mkdir()
    for old, new in {"clips": "videos", "tags.csv": "tags.csv", "truth": "truth"}.items():
        Path(old).rename(f"wild8/{new}")
    monkeypatch.setenv("COPARSE_DATA", str(farm))
    assert infer("dataset=wild8", "out=run") == command("evaluate", "run=run", "dataset=wild8", "out=scores.json") == 0
    assert json.loads(Path("scores.json").read_text()) == coparse.Run.open("run").metrics == reference.metrics


def script(*arguments, **environment):
    process = [sys.executable, "-X", "importtime", ROOT / "infer.py", *arguments]
    done = subprocess.run(process, env=os.environ | environment, capture_output=True, text=True)
    lines = done.stderr.splitlines()
    imported = {line.rpartition("|")[2].strip() for line in lines if line.startswith("import time:")}
    return done.returncode, [line for line in lines if not line.startswith("import time:")], imported


def test_a_fault_in_the_tags_is_one_line_before_torch_is_imported(farm):
    add("dnue", ["sky"])
    code, (message,), imported = script(*FARM)
    assert code == 1 and "tags.csv, line 7" in message and 'Did you mean "dune' in message
    assert "hydra" in imported and not {"torch", "numba", "wandb"} & imported


def test_no_network_and_no_weights_names_the_remedy(farm):
    code, (message,), _ = script(*FARM, "out=run", "cache=cache", HF_HUB_OFFLINE="1", HF_HUB_CACHE=str(farm / "none"))
    assert code == 1 and "coparse fetch" in message and not Path("run/run.json").exists()


@needs(SIGLIP)
@needs(f"timm/{DINOV2['name']}")
def test_fetch_names_the_folder_to_copy(here, capsys):
    assert command("fetch") == 0
    assert f"copy {HF_HUB_CACHE} to it" in capsys.readouterr().out
