import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import coparse
from coparse import CoparseError
from coparse.editor.engine import Engine
from coparse.media.video import Video
from coparse.pipeline.stages import Pipeline
from tests.clips import write_frames
from tests.farm import LABELS, masks, parse
from tests.objects.stand_ins import CLASSES, install, iou, scene
from tests.results.runs import contents
from tests.tiny import TINY

BALL, SKY = (18, 24), (50, 5)  # on the first frames of beach
EDITED = {"tags": "run/edits/tags.csv", "hints": "run/edits/hints", "labels": "run/edits/labels.json"}


def edit(run="run", **options):
    return coparse.Editor(run, backbone=TINY, **options)


def label_at(editor, video, frame, point):
    return editor.labels[editor.frame(video, frame).mask[point[::-1]]]


@pytest.fixture
def editor(farm):
    parse(out="run", complete=False, truth="truth")
    with edit() as opened:
        yield opened


def test_saving_gives_what_infer_makes_of_the_files_and_what_was_shown(editor):
    before = masks("run")
    editor.add_hint("beach", 1, "=Bella, the ball", points=[BALL, (22, 30)])
    assert label_at(editor, "beach", 1, BALL) == "=Bella, the ball"
    editor.add_hint("lawn", 2, "ball", box=(9, 11, 32, 37))
    editor.add_hint("lawn", 2, None, points=[SKY])
    editor.add_hint("lawn", 0, "sand", mask=np.arange(24 * 32).reshape(24, 32) > 700)
    editor.set_tags("dune", ["Sky", "desert"])
    editor.set_tags("meadow", None)
    editor.set_tags("pitch", [])
    assert editor.tags("dune") == ["sky", "desert"] and not editor.saved and masks("run") == before
    assert {"beach", "dune", "pitch"} <= editor.wait().keys()
    shown = {video: [editor.frame(video, at).mask for at in range(4)] for video in editor.videos}
    run = editor.save()
    assert masks(run) == masks(parse(**EDITED, out="other", complete=False)) != before
    assert all(np.array_equal(shown[video], list(run.masks[video])) for video in run.videos)
    assert editor.saved and not editor.wait() and run.metrics["mIoU"] > 0


def test_undo_and_redo_reach_the_masks_and_the_disk(editor):
    editor.add_hint("beach", 0, "sand", points=[SKY])
    first = contents(Path("run/edits"))
    editor.add_hint("dune", 3, "cloud", points=[SKY])
    second = contents(Path("run/edits"))
    assert editor.undo() and contents(Path("run/edits")) == first and editor.labels == LABELS
    assert editor.redo() and contents(Path("run/edits")) == second and not editor.redo()
    assert label_at(editor, "dune", 3, SKY) == "cloud"
    assert editor.undo() and editor.undo() and not editor.undo()
    assert editor.saved and not editor.wait()
    assert np.array_equal(editor.frame("beach", 0).mask, editor.run.masks["beach"][0])


def test_edits_outlive_the_editor_from_any_folder(editor, monkeypatch):
    editor.add_hint("beach", 1, "sand", points=[SKY, (60, 9)])
    editor.add_hint("beach", 1, "ball", box=(8, 12, 30, 36))
    editor.set_tags("dune", ["sky"])
    with pytest.raises(CoparseError, match="open in another"):
        edit()
    editor.close()
    monkeypatch.chdir("clips")
    with edit("../run") as again:
        assert again.hints("beach") == editor.hints("beach") and again.tags("dune") == ["sky"]
        assert not again.saved and again.save().metrics
    with edit("../run") as again:
        assert again.saved and not Path("cache").exists()


def test_a_later_hint_overrules_an_earlier_one(editor):
    editor.add_hint("beach", 0, "sand", points=[(40, 5), (60, 5)])
    editor.add_hint("beach", 0, "ball", points=[(50, 2), (50, 8)])
    editor.add_hint("beach", 0, "sky", points=[(45, 5)])
    assert [label_at(editor, "beach", 0, (x, 5)) for x in (41, 50, 45)] == ["sand", "ball", "sky"]
    shapes = json.loads(Path("run/edits/hints/beach/000000.json").read_text())["shapes"]
    assert [shape["shape_type"] for shape in shapes] == ["mask", "mask", "point"]
    editor.remove_hint("beach", editor.hints("beach")[1])
    assert [editor.labels[hint.label] for hint in editor.hints("beach")] == ["sand", "sky"]


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        (("bech", 0, "sky"), {"points": [SKY]}, 'Did you mean "beach"'),
        (("beach", 9, "sky"), {"points": [SKY]}, "has frames 0 to 3"),
        (("beach", 0, "new"), {"points": [(99, 99)]}, "within the frame"),
        (("beach", 0, "sky"), {"box": (1, 2, 3)}, "x0, y0, x1, y1"),
        (("beach", 0, "sky"), {}, "one of points="),
        (("beach", 0, "?"), {"points": [SKY]}, "cannot name a label"),
    ],
)
def test_a_faulty_hint_changes_nothing(reference, here, arguments, options, message):
    with edit(reference.save("run")) as editor, pytest.raises(CoparseError, match=message):
        editor.add_hint(*arguments, **options)
    assert editor.labels == LABELS and not editor.can_undo and not Path("run/edits").exists()


def test_a_runs_own_hints_are_kept(farm):
    shape = {"label": "cloud", "shape_type": "polygon", "points": [[40, 2], [60, 2], [60, 9]], "group_id": 4}
    Path("drawn").mkdir()
    Path("drawn/dune_2.json").write_text(json.dumps({"shapes": [shape]}))
    first = masks(parse(out="run", hints="drawn"))
    with edit() as editor:
        assert editor.saved and [hint.group for hint in editor.hints("dune")] == [4]
        with pytest.raises(CoparseError, match="Keep the tag"):
            editor.set_tags("dune", ["sky"])
        editor.add_hint("beach", 0, "sand", points=[SKY])
        editor.undo()
    shutil.rmtree("drawn")
    assert masks(parse(**EDITED, out="other")) == first


def test_hints_from_python_are_asked_for_and_other_code_is_not_run(farm):
    hints = {"dune": [coparse.Hint.from_array(0, 3, np.eye(48, 64))]}
    parse(out="run", hints=hints)
    with pytest.raises(CoparseError, match="Give them again"):
        edit()
    with coparse.Editor("run", hints=hints) as editor, pytest.raises(CoparseError, match="may run code"):
        editor.add_hint("dune", 1, "sand", points=[SKY])
        editor.frame("dune", 1)


def test_edits_of_another_run_are_not_applied_unasked(editor):
    editor.add_hint("beach", 0, "sand", points=[SKY])
    parse(tags=["sky", "sand"], out="run")
    with pytest.raises(CoparseError, match="Another run has replaced"):
        editor.save()
    editor.close()
    with pytest.raises(CoparseError, match="corrects an earlier run"):
        edit()
    with edit(edits="run/edits") as again:
        assert len(again.hints("beach")) == 1


def test_a_lost_video_costs_no_masks_and_a_lost_cache_only_time(editor):
    before = masks("run")
    editor.add_hint("beach", 0, "sand", points=[SKY])
    editor.close()
    shutil.rmtree("cache")
    shutil.copytree("clips", "moved")
    Path("clips/dune.mp4").unlink()
    with edit() as again, pytest.raises(CoparseError, match=r"dune\.mp4: is no longer there"):
        again.save()
    assert masks("run") == before
    with edit(videos="moved") as again:
        assert masks(again.save()) != before


def test_with_a_fixed_model_only_the_hinted_video_is_painted(farm, reference, monkeypatch):
    parse(out="run", model=reference)
    painted, painter = set(), Engine.painter
    monkeypatch.setattr(Engine, "painter", lambda *given: painted.add(given[2].name) or painter(*given))
    with edit() as editor:
        editor.add_hint("beach", 0, "sand", points=[SKY])
        assert editor.wait().keys() == painted == {"beach"}
        with pytest.raises(CoparseError, match="takes no new label"):
            editor.add_label("cloud")
        assert masks(editor.save()) == masks(parse(**EDITED, out="other", model=reference))


def test_frames_in_any_order_are_the_videos_own(reference, here):
    with edit(reference.save("run")) as editor:
        video = editor.video("beach")
        expected = list(Video("beach", video.path).frames())
        for index in (1, 3, 0, 2, 3):
            assert np.array_equal(video.frame(index).pixels, expected[index].pixels)


def test_only_a_new_tag_is_learned_from_tags_again(editor, monkeypatch):
    sampled, sample = [], Pipeline.sample
    monkeypatch.setattr(Pipeline, "sample", lambda *given: sampled.append(1) or sample(*given))
    editor.add_hint("beach", 0, "sand", points=[SKY])
    assert "beach" in editor.wait() and not sampled
    editor.set_tags("dune", ["sky"])
    assert "dune" in editor.wait() and sampled == [1]


def test_each_verb_on_an_object_holds_through_its_track(here, monkeypatch):
    def ids(ball):
        editor.wait()
        return [int(np.median(editor.frame("clip", at).instances[truth[at] == ball])) for at in (0, 3, 4, 7)]

    install(monkeypatch)
    red, options = CLASSES["ball"], {"complete": False, "objects": {"proposals": 3}}
    pixels, truth = scene(8, (red, 10, lambda at: (20 + 4 * at, 25)), (red, 10, lambda at: (140 - 4 * at, 70)))
    write_frames(here / "clips/clip", pixels)
    parse(tags=["ball"], out="run", **options)
    with edit() as editor:
        one, other = ids(1)[0], ids(2)[0]
        editor.delete("clip", 2, one)
        assert (ids(1), ids(2)) == ([0] * 4, [other] * 4) and editor.undo()
        editor.merge("clip", 1, one, 6, other)
        assert len({*ids(1), *ids(2)} - {0}) == 1 and editor.undo()
        editor.split("clip", 4, one)
        assert ids(1)[:2] == [one] * 2 and ids(1)[2] == ids(1)[3] not in (0, one, other) and editor.undo()
        editor.rename("clip", 2, one, "Bella")
        assert label_at(editor, "clip", 2, (28, 25)) == "Bella"
        editor.wait()
        assert iou(editor.frame("clip", 7).mask == editor.labels.index("Bella"), truth[7] == 1) > 0.8
        saved = masks(editor.save())
    assert saved == masks(parse(**EDITED, out="other", **options))
    with edit("other") as again:
        assert again.edits.digest == editor.edits.digest


def test_a_run_of_format_1_opens(here):
    shutil.copytree(Path(__file__).parents[1] / "format-1", "run")
    with coparse.Editor("run") as editor:
        mask, instances = editor.frame("beach", 0)
        assert editor.saved and instances is None and np.array_equal(mask, editor.run.masks["beach"][0])
