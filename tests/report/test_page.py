"""The report, opened from disk in headless Chromium."""

from dataclasses import replace

import numpy as np
import pytest

from coparse.annotations.legend import Legend
from coparse.media.video import Video
from coparse.pipeline.writer import RunWriter
from coparse.report import overlay
from coparse.report.page import write_report
from coparse.results.records import Example
from tests.clips import GRASS, SKY, scene
from tests.pages import colour_at, press, seen, settled, spot
from tests.results.runs import ArrayTruth, finish, make_run, paint

expect = pytest.importorskip("playwright.sync_api").expect

SCRIPT, MARKUP = "</script><script>alert(1)</script>", "<img src=x onerror=alert(2)>${x}{{7*7}}"
LEGEND = Legend.from_names([SCRIPT, MARKUP, "sky"])
ODD = "site #1/50% 海?&'\"<b>"
PIXELS, IDS = scene(12, (96, 128))


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    with RunWriter(tmp_path_factory.mktemp("report") / "my run #2", LEGEND).begin() as writer:
        for name, pixels, sureness in (
            ("sure", PIXELS, 250),
            (ODD, PIXELS, [204] * 9 + [102] * 3),
            ("still", PIXELS[0], 230),
        ):
            video, masks = Video(name, pixels), np.maximum(IDS, 2) if name == "sure" else IDS
            painted = paint(video, masks, sureness, instances=np.uint16(300) * (masks == 1))
            writer.write_video(video, frozenset({1, 2, 3}), painted, True)
        examples = [Example(1, ODD, "000003", PIXELS[3]), Example(1, "sure", "000000", PIXELS[0, :30])]
        truth = ArrayTruth(LEGEND.names, {"sure": IDS, ODD: IDS})
        return finish(writer, failed={MARKUP: SCRIPT}, examples=examples, truth=truth, report=True)


@pytest.fixture
def page(visit, run):
    return visit(run.path / "report.html")


def ball_at(page):
    """Where the middle of the red square lies, in the clip's pixels. The labels must be hidden."""
    shown = seen(page)
    return np.flatnonzero(shown[len(shown) // 2, :, 0] > 180).mean() * 128 / shown.shape[1]


def test_the_list_keeps_text_as_text_and_agrees_with_its_controls_after_back(page):
    expect(page.locator(".video .name")).to_have_text([ODD, "still", "sure"])
    expect(page.locator(".failed li")).to_have_text([f"{MARKUP}: {SCRIPT}"])
    expect(page.locator(".flagged li")).to_have_text([f"{SCRIPT} in sure: no pixels"])
    page.locator(".search").fill("ky")
    expect(page.locator(".range")).to_have_text("Nothing found")
    page.locator(".search").fill("S")
    page.get_by_label("Order").select_option("score")
    page.locator(".video").nth(1).click()
    expect(page.locator(".legend button")).to_have_text([MARKUP, "sky", SCRIPT])
    page.go_back()
    expect(page.locator(".video .name")).to_have_text(["sure", ODD, "still"])
    expect(page.locator(".search")).to_have_value("S")
    expect(page.get_by_label("Order")).to_have_value("score")


def test_the_player_starts_on_the_worst_frame_and_steps_and_plays_by_number(page):
    page.locator(".video").first.click()
    expect(page.locator(".number")).to_have_value("9")
    press(page, "h")
    assert ball_at(page) == pytest.approx(32 + 2 * 9, abs=1)
    press(page, "g", "6", "Enter", "ArrowLeft")
    expect(page.locator(".number")).to_have_value("5")
    assert ball_at(page) == pytest.approx(32 + 2 * 5, abs=1)
    page.reload()
    expect(page.locator(".number")).to_have_value("5")
    expect(page.locator(".lanes .objects .lane")).to_have_text([f"{SCRIPT} 300"])
    expect(page.locator(".shares small")).to_have_text(["1%", "25%", "100%"])
    press(page, "h", "Space")
    expect(page.locator(".number")).to_have_value("11")
    expect(page.locator(".play")).to_have_text("Play")
    assert ball_at(page) == pytest.approx(32 + 2 * 11, abs=1)


def test_regions_are_named_by_pointing_blended_shown_alone_and_zoomed(page):
    page.locator(".video").nth(1).click()
    page.mouse.move(*spot(page, 0.2, 0.5))
    expect(page.locator(".tip")).to_have_text(f"{SCRIPT} 300")
    expect(page.locator(".timeline")).to_be_hidden()
    for opacity in (0, 60):
        page.get_by_label("Opacity").fill(str(opacity))
        blended = SKY + (LEGEND.colours[3] - np.array(SKY)) * opacity / 100
        assert np.abs(colour_at(page, 0.9, 0.1) - blended).max() < 8
    page.locator(".legend button", has_text="sky").click()
    assert np.abs(colour_at(page, 0.9, 0.9) - 0.38 * np.array(GRASS)).max() < 8
    width = page.locator(".sheet").bounding_box()["width"]
    press(page, "+")
    assert page.locator(".sheet").bounding_box()["width"] == pytest.approx(1.5 * width, abs=1)


def test_scores_lead_to_the_worst_video_and_its_false_positives(page, run):
    page.get_by_role("link", name="Scores").click()
    expect(page.locator(".tiles dd").first).to_have_text(f"{run.metrics['mIoU']:.1f}")
    expect(page.locator(".confusion tbody tr").first.locator("td[style]")).to_have_text(["50", "50"])
    expect(page.locator(".positives td")).to_have_text(["", "8", ""])
    page.locator(".worst .video").first.click()
    page.mouse.move(*spot(page, 0.15, 0.6))
    expect(page.locator(".tip")).to_have_text(f"{MARKUP} · truly {SCRIPT}")
    page.locator(".legend button", has_text=MARKUP).click()
    assert np.abs(colour_at(page, 0.2, 0.4) - (249, 101, 30)).max() < 12
    assert np.abs(colour_at(page, 0.9, 0.9) - GRASS).max() < 12


def test_an_example_opens_its_own_frame_even_if_the_film_lacks_it(visit, tmp_path, monkeypatch):
    monkeypatch.setattr(overlay, "FRAMES", 3)
    examples = [Example(1, "a", "000011", PIXELS[11])]
    run = make_run(tmp_path / "run", frames=30, size=(96, 128), clips=tmp_path, examples=examples, report=True)
    page = visit(run.path / "report.html")
    page.get_by_role("link", name="Labels").click()
    page.locator(".examples a").click()
    expect(page.locator(".number")).to_have_value("11")
    press(page, "h")
    assert ball_at(page) == pytest.approx(32 + 2 * 11, abs=1)


def test_a_phone_gets_the_whole_width(visit, run):
    page = visit(run.path / "report.html", width=375)
    page.locator(".video").first.click()
    settled(page)
    assert page.locator(".sheet").bounding_box()["width"] > 370
    assert page.evaluate("document.documentElement.scrollWidth") == 375


def test_a_thousand_videos_make_one_small_page(visit, tmp_path):
    run = make_run(tmp_path, frames=2, report=True)
    one, frames = run.records["a"], list(run.frames("a"))
    run.records = {f"v{n}": replace(one, name=f"v{n}", mass=[mass - n for mass in one.mass]) for n in range(1000)}
    run.frames = lambda _: frames
    write_report(run, [], "many")
    page = visit(tmp_path / "report.html")
    expect(page.locator(".video .name")).to_have_text([f"v{n}" for n in range(999, 975, -1)])
    assert page.locator("*").count() < 1000 and (tmp_path / "report.html").stat().st_size < 1e6
    page.get_by_label("Order").select_option("name")
    page.get_by_label("Next page").click()
    expect(page.locator(".range")).to_have_text("25\N{EN DASH}48 of 1000")
    page.locator(".video").last.focus()
    press(page, *["Shift+Tab"] * 23)
    assert page.locator(".video:focus").bounding_box()["y"] >= page.locator(".filters").bounding_box()["height"]
    page.locator(".search").fill("V77")
    expect(page.locator(".range")).to_contain_text("of 11")
