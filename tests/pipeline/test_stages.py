"""Time in a video: cuts, late arrivals, and the joins between spans and sections."""

from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image

import coparse.describe.description
import coparse.describe.spans
from tests.farm import LABELS, TAGS, accuracy, film, parse

CLIPS = {name: film(tags)[0] for name, tags in TAGS.items()}


def with_the_farm(pixels, tags, **options):
    return parse(CLIPS | {"new": pixels}, TAGS | {"new": tags}, **options)


def joined(*films):
    return map(np.concatenate, zip(*films, strict=True))


def test_nothing_is_carried_over_a_cut_and_a_late_object_is_found(here):
    pixels, ids = joined(film(("sky", "grass"), 9), film(("grass", "sand", "ball"), 3))
    run = with_the_farm(pixels, ["sky", "grass", "sand", "ball"])
    assert accuracy(run, "new", ids) > 0.99
    assert [LABELS.index("ball") in mask for mask in run.masks["new"]] == [False] * 9 + [True] * 3


def test_spans_and_sections_join_without_a_frame_lost_or_a_label_forced(here, monkeypatch):
    monkeypatch.setattr(coparse.describe.spans, "SPAN", 6)
    monkeypatch.setattr(coparse.describe.description, "SECTION_FRAMES", 12)
    pixels, ids = joined(film(("sky", "grass"), 14), film(("sky", "sand", "ball"), 20))
    for tags in (["sky", "grass", "sand", "ball"], "?"):
        run = with_the_farm(pixels, tags)
        assert accuracy(run, "new", ids) > 0.98
        assert np.isin(list(run.masks["new"][:14]), [LABELS.index("sky"), LABELS.index("grass")]).all()


def test_groups_need_no_tags_and_no_choice_of_method(here):
    run = parse(CLIPS, None, groups=4)
    pairs = {
        (one, two)
        for name in CLIPS
        for one, two in zip(film(TAGS[name])[1][0, ::40, 2], run.masks[name][0][::40, 2], strict=True)
    }
    assert len(pairs) == len({true for true, _ in pairs}) == len({found for _, found in pairs}) == 3


@pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")
@pytest.mark.parametrize("method", ["coparse", "paper", "max_margin", "latent_crf", "svm", "wild"])
def test_a_gpu_gives_the_masks_of_a_cpu(here, method):
    cpu, gpu = (parse(CLIPS, TAGS, device=device, precision="fp32", method=method) for device in ("cpu", "cuda"))
    assert min(accuracy(gpu, name, np.stack(list(cpu.masks[name]))) for name in CLIPS) > 0.999


def test_a_run_does_not_replace_the_result_of_another_command(here):
    coparse.foreground(film(TAGS["beach"], 30)[0], "moving")
    with pytest.raises(coparse.CoparseError, match="holds a result of `coparse foreground`"):
        parse(CLIPS, TAGS, out="moving")


def test_an_export_keeps_every_label_in_training_and_is_not_taken_for_videos(farm):
    run = parse(out="run")
    coparse.export(run, "mmseg", "clips/export", val=0.8)
    trained = [np.unique(Image.open(path)) for path in Path("clips/export/ann_dir/train").iterdir()]
    assert set(np.concatenate(trained)) == {1, 2, 3, 4}
    assert any(Path("clips/export/ann_dir/val").iterdir())
    assert coparse.evaluate(parse(), truth=run)["mIoU"] == 100
    with pytest.raises(coparse.CoparseError, match="masks would be lost"):
        parse(model="run", out="run")
