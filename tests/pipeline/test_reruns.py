"""A rerun keeps the videos that a change does not concern, and is the same as a first run."""

from pathlib import Path

import numpy as np
import pytest

import coparse
from coparse import Hint
from coparse.pipeline.stages import Pipeline
from tests.farm import LABELS, OPTIONS, TAGS, parse


@pytest.fixture
def painted(farm, monkeypatch):
    """The names of the videos that are painted after a first run."""
    parse(out="run", report=True)
    names, original = [], Pipeline.painter
    monkeypatch.setattr(
        Pipeline, "painter", lambda self, video, *more: names.append(video.name) or original(self, video, *more)
    )
    return names


def files(folder):
    paths = (path for path in Path(folder).rglob("*.*") if path.is_file() and ".coparse" not in path.parts)
    return {path.relative_to(folder): path.read_bytes() for path in paths if path.name != "report.html"}


def on_the_ball(label):
    area = np.zeros((48, 64), bool)
    area[20:28, 14:24] = True
    return {"pitch": [Hint.from_array(0, LABELS.index(label), area)]}


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({}, ""),
        ({"report": False}, ""),
        ({"hints": on_the_ball("grass")}, "lawn pitch"),  # beach has the ball, but no grass
        ({"select": {"n": 2}}, " ".join(TAGS)),
        ({"ignore": [[0, 0, 0.2, 0.2]]}, " ".join(TAGS)),
        ({"labels": LABELS[:0:-1]}, " ".join(TAGS)),
    ],
)
def test_only_what_a_change_concerns_is_painted_again(painted, change, expected):
    parse(out="run", **{"report": True} | change)
    assert sorted(painted) == expected.split()
    parse(out="first", **{"report": True} | change)
    assert files("run") == files("first")


def test_a_tag_does_not_concern_a_video_that_shares_no_label(painted):
    apart = TAGS | {"pitch": ("turf", "puck")}
    parse(out="run", tags=apart)
    painted.clear()
    for out in ("run", "first"):
        parse(out=out, tags=apart | {"dune": ("sky",)})
    assert (painted.count("dune"), painted.count("pitch")) == (2, 1) and files("run") == files("first")


def test_a_video_that_has_lost_a_file_or_needs_a_report_is_painted_again(painted):
    Path("run/masks/dune/000002.png").unlink()
    assert len(parse(out="run").masks["dune"]) == 4 and painted == ["dune"]
    assert parse(out="run", report=True).records["beach"].overlay and len(painted) == 1 + len(TAGS)


def test_the_editor_neither_previews_nor_saves_the_others_anew(painted):
    with coparse.Editor("run", backbone=OPTIONS["backbone"]) as editor:
        editor.add_hint("pitch", 0, "grass", mask=on_the_ball("grass")["pitch"][0].area((48, 64)))
        assert set(editor.wait()) == set(painted) == {"lawn", "pitch"}
        editor.save()
    assert set(painted) == {"lawn", "pitch"}
