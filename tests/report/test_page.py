"""The report, opened from disk in headless Chromium."""

import io
import shutil
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from coparse.annotations.legend import Legend
from coparse.media.video import Video
from coparse.pipeline.writer import RunWriter
from coparse.report.page import write_report
from coparse.results.records import Example
from tests.clips import SKY, scene
from tests.results.runs import ArrayTruth, finish, make_run, paint

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect

SCRIPT, MARKUP = "</script><script>alert(1)</script>", "<img src=x onerror=alert(2)>${x}{{7*7}}"
LEGEND = Legend.from_names([SCRIPT, MARKUP, "sky"])
ODD = "site #1/50% 海?&'\"<b>"
PIXELS, IDS = scene(12, (96, 128))


@pytest.fixture(scope="module")
def browser():
    if not (path := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("chromium is not on PATH")
    flags = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=path, args=[*flags, "--no-first-run", "--disable-sync"])


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    with RunWriter(tmp_path_factory.mktemp("report") / "my run #2", LEGEND).begin() as writer:
        for name, pixels, sureness in (
            ("sure", PIXELS, 250),
            (ODD, PIXELS, [204] * 9 + [102] * 3),
            ("still", PIXELS[0], 230),
        ):
            video = Video(name, pixels)
            masks = np.maximum(IDS, 2) if name == "sure" else IDS
            writer.write_video(video, frozenset({1, 2, 3}), paint(video, masks, sureness), True)
        examples = [Example(1, ODD, "000003", PIXELS[3]), Example(1, "sure", "000000", PIXELS[0, :30])]
        truth = ArrayTruth(LEGEND.names, {"sure": IDS, ODD: IDS})
        return finish(writer, failed={MARKUP: SCRIPT}, examples=examples, truth=truth, report=True)


@pytest.fixture
def visit(browser):
    """Open a run's report. The test fails on a script error, a dialog, a missing file or any other address."""
    faults = []
    with browser.new_context(offline=True) as context:

        def open_report(run):
            page = context.new_page()
            page.on("pageerror", lambda error: faults.append(error))
            page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
            page.on("console", lambda message: message.type == "error" and faults.append(message.text))
            page.on("request", lambda request: request.url.startswith("file:") or faults.append(request.url))
            page.goto((run.path / "report.html").as_uri())
            return page

        yield open_report
    assert not faults


def picture(card):
    return np.array(Image.open(io.BytesIO(card.locator(".screen").screenshot())).convert("RGB"), int)


def ball_at(card):
    """Where the middle of the red square lies in the left half, in the clip's pixels."""
    shown = picture(card)
    row = shown[len(shown) // 2, : shown.shape[1] // 2]
    return np.flatnonzero(row[:, 0] > 180).mean() * 128 / len(row)


def test_content_and_hostile_text(visit, run):
    page = visit(run)
    expect(page.locator(".video .name")).to_have_text([ODD, "still", "sure"])
    expect(page.locator("#failed li")).to_have_text([f"{MARKUP}: {SCRIPT}"])
    expect(page.locator("#flags li")).to_have_text([f"{SCRIPT} in sure: no pixels"])
    expect(page.locator(".video").first.locator(".legend span")).to_have_text([MARKUP, "sky", SCRIPT])
    expect(page.locator(".video").first.locator("polygon")).to_have_count(3)
    expect(page.locator(".video").nth(1).locator(".player")).to_be_hidden()
    expect(page.locator(".tiles dd").first).to_have_text(f"{run.metrics['mIoU']:.1f}")
    ball = page.locator(".confusion tr").nth(1)
    expect(ball.locator("th")).to_have_text(SCRIPT)
    expect(ball.locator("td[style]")).to_have_text(["50", "50"])
    page.locator("#labels").scroll_into_view_if_needed()
    expect(page.locator(".examples img").nth(1)).to_have_js_property("naturalHeight", 30)
    page.locator(".examples a").first.click()
    expect(page.locator(".video .name")).to_have_text([ODD])


def test_opacity_blends_the_overlay(visit, run):
    page = visit(run)
    card = page.locator(".video").nth(1)
    expect(card.locator(".screen")).to_have_js_property("width", 256)
    for opacity in (0, 50, 100):
        page.locator("#opacity").fill(str(opacity))
        shown = picture(card)
        left, right = shown[20, shown.shape[1] // 3], shown[20, 2 * shown.shape[1] // 3]
        assert np.abs(left - SKY).max() < 8
        assert np.abs(right - (SKY + (LEGEND.colours[3] - np.array(SKY)) * opacity / 100)).max() < 8


def test_the_worst_frame_comes_first_and_the_film_seeks_and_plays(visit, run):
    card = visit(run).locator(".video").first
    expect(card.locator(".doubts button").first).to_have_text("000009 · 0.40")
    expect(card.locator(".screen")).to_have_js_property("width", 256)
    assert ball_at(card) == pytest.approx(32 + 2 * 9, abs=1)
    card.locator(".seek").fill("0.08")
    card.page.wait_for_function("screens[0].source === screens[0].film && !screens[0].film.seeking")
    assert ball_at(card) == pytest.approx(32 + 2 * 2, abs=1)
    card.locator(".play").click()
    expect(card.locator(".play")).to_have_text("Pause")
    card.page.wait_for_function("document.querySelector('.seek').value > 0.2")


def test_a_thousand_videos_make_one_small_page(visit, tmp_path):
    run = make_run(tmp_path, frames=2, report=True)
    one, frames = run.records["a"], list(run.frames("a"))
    run.records = {f"v{n}": replace(one, name=f"v{n}", mass=[mass - n for mass in one.mass]) for n in range(1000)}
    run.frames = lambda _: frames
    write_report(run, [], "many")
    page = visit(run)
    expect(page.locator(".video .name")).to_have_text([f"v{n}" for n in range(999, 989, -1)])
    assert page.locator("*").count() < 1000 and (tmp_path / "report.html").stat().st_size < 1e6
    page.locator("#order").select_option("name")
    page.locator("#next").click()
    expect(page.locator("#range")).to_have_text("11\N{EN DASH}20 of 1000")
    expect(page.locator(".video .name").first).to_have_text("v10")
    page.locator("#search").fill("V77")
    expect(page.locator("#range")).to_contain_text("of 11")
