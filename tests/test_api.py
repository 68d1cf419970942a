"""What users bring, through coparse.parse()."""

import csv
import gc
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from hydra import compose, initialize_config_dir
from PIL import Image

import coparse
from coparse.errors import CoparseError
from tests.clips import write_clip, write_frames
from tests.farm import LABELS, TAGS, accuracy, add, film, masks, parse, stored

BEACH = TAGS["beach"]


def test_tags_alone_give_every_pixel_its_label(reference):
    assert reference.labels == LABELS and reference.videos == list(TAGS)
    assert min(accuracy(reference, name, film(tags)[1]) for name, tags in TAGS.items()) > 0.9
    assert sorted(masks(reference)) == [f"masks/{name}/00000{index}.png" for name in TAGS for index in range(4)]
    assert json.loads((reference.path / "labels.json").read_text())["labels"] == LABELS


def test_every_kind_of_source_gets_a_mask_for_each_frame_and_an_overlay(farm):
    pixels, ids = film(BEACH)
    odd, tall, one = film(BEACH, size=(49, 65)), film(BEACH, size=(96, 32)), film(BEACH, frames=1)
    write_clip(farm / "clips/phone.MP4", np.rot90(pixels, -1, (1, 2)), rotation=90)
    write_clip(farm / "clips/odd.webm", odd[0], codec="libvpx-vp9")
    write_clip(farm / "clips/tall.mkv", tall[0], pix_fmt="yuv420p10le")
    write_clip(farm / "clips/one.mov", one[0])
    write_clip(farm / "clips/uneven.mkv", pixels, times=[0, 0.04, 0.5, 2])
    write_clip(farm / "clips/a/clip.mp4", pixels)
    write_frames(farm / "clips/b/clip", pixels, ["1.png", "2.PNG", "10.png", "11.png"])
    (farm / "clips/b/clip/._1.png").write_bytes(b"litter")
    exif = Image.Exif()
    exif[0x112] = 6
    Image.fromarray(np.rot90(pixels[0])).save(farm / "clips/photo.jpg", exif=exif, quality=95)
    expected = {"phone": ids, "odd": odd[1], "tall": tall[1], "one": one[1], "uneven": ids, "photo": one[1]}
    expected |= {"a/clip": ids, "b/clip": ids}
    for name in expected:
        add(name, BEACH)
    run = parse(report=True)
    assert not run.failed and all(run.records[name].overlay or run.records[name].frames == 1 for name in expected)
    assert min(accuracy(run, name, true) for name, true in expected.items()) > 0.9
    assert run.masks["b/clip"].names == ["1", "2", "10", "11"]
    assert [frame.time for frame in run.frames("uneven")] == pytest.approx([0, 0.04, 0.5, 2])


@pytest.mark.parametrize("size", [(2160, 3840), (1, 1), (2, 300)])
def test_the_largest_and_smallest_frames(farm, size):
    pixels, ids = film(TAGS["meadow"], 2, size)
    write_frames(farm / "clips/extreme", pixels)
    add("extreme", TAGS["meadow"])
    assert accuracy(parse(report=True), "extreme", ids) >= (0.97 if size[0] > 2 else 0)


def test_black_frames_have_scores_like_any_other_and_spoil_none(here):
    pixels, ids = film(BEACH, 6)
    pixels[[0, 3]] = 0
    videos = {name: film(tags)[0] for name, tags in TAGS.items()} | {"beach": pixels, "night": 0 * pixels}
    run = parse(videos, TAGS | {"night": ["sky"]}, complete=False, report=True)
    assert np.isfinite(run.mean_confidence) and len(run.masks["night"]) == 6
    assert all((run.masks["beach"][at] == ids[at]).mean() > 0.8 for at in (1, 2, 4, 5))


def test_videos_that_cannot_be_read_are_named_and_sway_nothing(farm, reference):
    whole = write_clip(farm / "whole.mp4", film(BEACH, 60)[0], movflags="faststart").read_bytes()
    (farm / "clips/cut.mp4").write_bytes(whole[: -len(whole) // 6])
    (farm / "clips/empty.mp4").touch()
    write_frames(farm / "clips/mixed", [film(BEACH, 1, size)[0][0] for size in ((48, 64), (32, 32))])
    for name in ("cut", "empty", "mixed"):
        add(name, BEACH)
    run = parse()
    assert set(run.failed) == {"cut", "empty", "mixed"} and all(name in cause for name, cause in run.failed.items())
    assert masks(run) == masks(reference)


def test_stills_are_labelled_apart(farm):
    write_frames(farm / "clips/album", [film(TAGS[name], 1)[0][0] for name in ("dune", "pitch")], ["a.png", "b.png"])
    add("album/a", TAGS["dune"])
    add("album/b", TAGS["pitch"])
    run = parse(stills=True)
    assert accuracy(run, "album/a", film(TAGS["dune"], 1)[1]) > 0.9
    assert accuracy(run, "album/b", film(TAGS["pitch"], 1)[1]) > 0.9


def test_awkward_tags_stay_text_everywhere(farm):
    names = dict(zip(LABELS[1:], ["${x}", "../x", "<b>x</b>", "=1+1"], strict=True))
    tags = {video: [names[tag] for tag in shown] for video, shown in TAGS.items()}
    run = parse(tags=tags, report=True, out="run")
    assert set(run.labels[1:]) == set(names.values()) and "<b>x</b>" not in Path("run/report.html").read_text()
    assert parse(tags=None, model="run").labels == run.labels
    with Path("run/cover.csv").open(encoding="utf-8-sig") as table:
        assert not [cell for row in csv.reader(table) for cell in row if cell.startswith("=")]


@pytest.mark.parametrize(
    ("options", "kept"),
    [({"stride": 4}, [0, 4, 8]), ({"fps": 5}, [0, 5, 10]), ({"start": 0.2, "end": 0.32}, [5, 6, 7])],
)
def test_sampling_keeps_the_source_s_frame_numbers(here, options, kept):
    for name, tags in TAGS.items():
        write_clip(here / "clips" / f"{name}.mp4", film(tags, 12)[0])
    run = parse(tags=TAGS, **options)
    assert run.masks["beach"].names == [f"{index:06d}" for index in kept]
    assert accuracy(run, "beach", film(BEACH, 12)[1][kept]) > 0.9


def test_what_is_ignored_is_unlabelled_and_sways_nothing(here):
    def stamped(value):
        videos = {name: film(tags)[0] for name, tags in TAGS.items()}
        for pixels in videos.values():
            pixels[:, 42:] = value
        return parse(videos, TAGS, ignore=[[0, 0.875, 1, 1]])

    black, white = stamped(0), stamped(255)
    assert not black.masks["beach"][0][42:].any() and black.masks["beach"][0][:42].all()
    assert accuracy(white, "beach", np.stack(list(black.masks["beach"]))) > 0.995


def test_a_legend_fixes_ids_and_colours(farm):
    Path("legend.csv").write_text("id,name,colour,aliases\n3,sky,#010203,\n7,lawn,,grass\n9,sand,,\n254,ball,,\n")
    run = parse(labels="legend.csv")
    assert accuracy(run, "lawn", np.array([0, 254, 7, 9, 3], np.uint8)[film(TAGS["lawn"])[1]]) > 0.9
    with Image.open(run.path / "masks/dune/000000.png") as mask:
        assert mask.convert("RGB").getpixel((0, 0)) == (1, 2, 3) and len(mask.getpalette()) == 3 * 256


def test_arrays_live_in_a_temporary_run_until_saved(here):
    run = parse({name: film(tags)[0] for name, tags in TAGS.items()}, TAGS)
    assert accuracy(run, "beach", film(BEACH)[1]) > 0.9
    before, folder, saved = masks(run), run.path, run.save("kept")
    del run
    gc.collect()
    assert not folder.exists() and masks(saved) == masks(coparse.Run.open("kept")) == before


def test_the_number_of_threads_changes_no_mask(here, monkeypatch):
    noise, results = np.random.default_rng(0).integers(0, 25, (140, 48, 64, 3), np.uint8), []
    videos = {name: film(tags)[0] + noise[:4] for name, tags in TAGS.items()} | {"beach": film(BEACH, 140)[0] + noise}
    for threads in ("1", "3"):
        monkeypatch.setenv("COPARSE_THREADS", threads)
        results.append(masks(parse(videos, TAGS, cache=threads)))
    assert results[0] == results[1]


def test_it_works_inside_another_hydra_application_and_leaves_it_as_it_was(farm, reference):
    Path("app.yaml").write_text("strength: 1.0\nselect:\n  lam: ${strength}\ntags:\n" + f"  {json.dumps(TAGS)}\n")
    threads, state = torch.get_num_threads(), torch.get_rng_state()
    with initialize_config_dir(str(farm), version_base="1.3"):
        cfg = compose("app")
        assert masks(parse(tags=cfg.tags, select=cfg.select, ignore=None)) == masks(reference)
        assert compose("app") == cfg
    assert torch.get_num_threads() == threads and torch.equal(torch.get_rng_state(), state)


def test_a_new_run_leaves_no_stale_mask_and_spares_the_user_s_files(farm):
    parse(out="clips/run")
    Path("clips/run/notes.txt").write_text("mine")
    run = parse(out="clips/run", stride=2)
    assert run.videos == list(TAGS) and len(masks(run)) == 10 and Path("clips/run/notes.txt").read_text() == "mine"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"vidoes": "clips"}, 'no option vidoes. Did you mean "videos"'),
        ({"select": {"lamb": 1}}, 'no option select.lamb. Did you mean "lam"'),
        ({"supervoxels": {"levle": 1}}, 'no option supervoxels.levle. Did you mean "level"'),
        ({"method": {"name": "paper", "bye": 1}}, 'no option method.bye. Did you mean "by"'),
        ({"method": "coprase"}, 'Did you mean "coparse"'),
        ({"select": 3}, "select is a group"),
        ({"select": {"n": 0}}, "select.n=0 is not a number from 1"),
        ({"seed": "x"}, "seed: .*Integer"),
        ({"complete": "no"}, "not true or false"),
        ({"device": "cuda:99"}, "device=cpu"),
        ({"dataset": "suny24"}, "Give only one"),
        ({"videos": None}, "tags= goes with videos="),
        ({"videos": "clip"}, 'Did you mean "clips"'),
        ({"out": "clips"}, "holds videos"),
        ({"out": "tags.csv"}, "needs a folder"),
        ({"cache": "tags.csv"}, "cannot hold the cache"),
    ],
)
def test_a_faulty_option_is_named_before_any_work(farm, options, message):
    with pytest.raises(CoparseError, match=message):
        parse(**options)
    assert not stored()


def test_cuda_without_a_gpu_names_the_remedy(farm, monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 0)
    with pytest.raises(CoparseError, match=r"device=cuda: .* Give device=cpu"):
        parse(device="cuda")


def test_importing_coparse_loads_neither_torch_nor_hydra():
    code = "import sys, coparse; coparse.parse, coparse.Run; assert not {'torch', 'hydra'} & sys.modules.keys()"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("labels", [None, ["ball"]])
@pytest.mark.parametrize("options", [{"text": False}, {"experiment": "paper"}, {"method": "max_margin"}], ids=str)
def test_no_tags_and_no_way_to_read_names_is_refused(labels, options):
    with pytest.raises(CoparseError, match=r"^(With text=false|method=max_margin).*Give tags="):
        coparse.parse(np.zeros((8, 8, 3), np.uint8), labels=labels, **options)
