"""The review, in headless Chromium against the real server."""

import csv
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from coparse.paint.painter import Painter
from tests.farm import masks, parse
from tests.pages import drag, press, settled, spot

expect = pytest.importorskip("playwright.sync_api").expect

SKY, BALL, SAND = (0.8, 0.1), (0.3, 0.5), (0.8, 0.9)
NAME = "<img src=x onerror=alert(1)>"


@pytest.fixture
def review(farm, serve, visit):
    def start(place="video?name=beach&frame=1", **options):
        editor, server = serve(parse(out="run", **{"complete": False} | options))
        return editor, visit(f"{server.address}#{place}")

    return start


def named(page, point, name):
    page.mouse.move(*spot(page, *point))
    expect(page.locator(".tip")).to_have_text(name)


def test_a_mistake_is_mended_undone_and_saved_and_a_second_tab_follows(review, visit):
    editor, page = review(report=True, truth="truth")
    before, other = masks("run"), visit(page.url)
    settled(page)
    press(page, "l")
    page.keyboard.type(f"{NAME}\n")
    expect(page.locator(".palette [aria-pressed=true]")).to_contain_text(NAME)
    drag(page, (0.6, 0.1), (0.95, 0.1))
    for tab in (page, other):
        named(tab, SKY, NAME)
        expect(tab.locator(".drawn button")).to_have_text([f"{NAME} stroke ✕"])
    assert Path("run/edits/hints/beach/000001.json").exists() and masks("run") == before
    press(other, "Control+z")
    expect(page.locator(".drawn button")).to_have_count(0)
    press(page, "Control+Shift+z", "1", "x")
    drag(page, (0.12, 0.23), (0.48, 0.77))
    press(page, "e")
    page.mouse.click(*spot(page, *SAND))
    expect(page.locator(".drawn button")).to_have_text([f"{NAME} stroke ✕", "ball box ✕", "take away click ✕"])
    expect(page.locator(".hinted i")).to_have_count(3)
    press(page, "Backspace")
    expect(page.locator(".drawn button")).to_have_count(2)
    press(page, "Control+s")
    expect(other.locator(".state")).to_have_text("Saved")
    assert masks("run") != before and editor.run.labels[editor.run.masks["beach"][1][4, 51]] == NAME
    press(page, "m")
    named(page, SKY, f"{NAME} · truly sky")
    press(page, "Shift+l")
    expect(page.locator(".examples img").first).to_have_js_property("naturalWidth", 112)


def test_tags_are_edited_and_the_changed_videos_and_next_place_are_offered(review):
    editor, page = review("video?name=dune")
    page.get_by_label("Remove sky").click()
    expect(page.locator(".tags button")).to_have_text(["sand ✕", "?"])
    press(page, "t")
    page.keyboard.type("Grass\n")
    expect(page.locator(".tags button")).to_have_text(["grass ✕", "sand ✕", "?"])
    assert 'dune,"grass, sand"' in Path("run/edits/tags.csv").read_text()
    page.get_by_role("link", name="Videos").click()
    expect(page.locator(".state")).to_have_text("Edits kept, not yet saved")
    press(page, "c")
    page.locator("dialog").get_by_role("link", name="dune").click()
    expect(page.locator("h2.name")).to_have_text("dune")
    press(page, "Home", "Space")
    expect(page.locator(".number")).to_have_value("3")
    place = page.request.get(f"{page.url.partition('#')[0]}api/places").json()[0]
    press(page, "n")
    expect(page.locator("h2.name")).to_have_text(place["video"])
    expect(page.locator(".number")).to_have_value(str(place["index"]))
    assert editor.tags("dune") == ["grass", "sand"]


def test_objects_are_renamed_merged_split_and_deleted(review, monkeypatch):
    """Here each half of the frame is an object, so that only the hints that are left are at stake."""
    paint = Painter._paint

    def with_objects(*arguments):
        painted = paint(*arguments)
        mask = np.where(painted.mask > 0, painted.mask, painted.labels[-1]).astype(np.uint8)
        return replace(
            painted, mask=mask, instances=np.broadcast_to(1 + np.arange(48)[:, None] // 24, (48, 64)).astype(np.uint16)
        )

    def left(count):
        expect(page.locator(".hinted i")).to_have_count(count)
        return [(hint.frame, editor.labels[hint.label], hint.group) for hint in editor.hints("dune")]

    def undo():
        press(page, "Control+z")
        left(0)

    monkeypatch.setattr(Painter, "_paint", with_objects)
    editor, page = review("video?name=dune&frame=1")
    page.mouse.click(*spot(page, *SKY))
    expect(page.locator(".selection b")).to_have_text("sky 1")
    press(page, "3", "r")
    assert left(1) == [(1, "sand", 1)]
    undo()
    press(page, "s")
    assert left(2) == [(0, "sky", 1), (1, "sky", 2)]
    undo()
    press(page, "j")
    page.mouse.click(*spot(page, *SAND))
    assert left(2) == [(1, "sky", 1)] * 2
    undo()
    press(page, "Delete")
    assert left(1) == [(1, "unlabelled", 1)]
    undo()
    press(page, "a")
    page.mouse.click(*spot(page, *SAND))
    assert left(2) == [(1, "sky", 1)] * 2


def test_exports_and_videos_are_made_from_the_page(review):
    editor, page = review()
    editor.set_tags("dune", ["sky"])
    settled(page)
    press(page, "Shift+e")
    page.get_by_label("Format").select_option("coco")
    page.get_by_role("button", name="Start").click()
    with page.expect_download() as download:
        page.locator(".files a").click()
    assert "annotations/instances_default.json" in zipfile.ZipFile(download.value.path()).namelist() and editor.saved
    press(page, "Escape", "Shift+r")
    page.get_by_label("Effect").select_option("blur")
    page.locator("dialog").get_by_label("ball").check()
    page.get_by_role("button", name="Start").click()
    expect(page.locator(".files a")).to_have_text(["blur-1/beach.mp4", "blur-1/check.csv"])


def test_points_are_checked_with_one_key_each_and_teach_nothing(review):
    editor, page = review("check", complete=True)
    expect(page.locator("h2.name")).to_have_text("Point 1")
    masked = page.locator(".confirm b").inner_text()
    second = page.locator("aside .chip").nth(1).inner_text().split()[0]
    for key, number in (("Space", 2), ("1", 3), ("Backspace", 2), ("2", 3), ("u", 4)):
        press(page, key)
        expect(page.locator("h2.name")).to_have_text(f"Point {number}")
    rows = list(csv.DictReader(Path("run/points.csv").read_text().splitlines()))
    assert [rows[at]["label"] for at in (0, 2, 3)] == [masked, second, "?"] and rows[1]["x"] == rows[2]["x"]
    expect(page.get_by_text("Cover, from 3 points")).to_be_visible()
    press(page, "Shift+w")
    expect(page.locator(".files")).to_contain_text("estimates.png")
    assert not editor.can_undo
