"""How long the review keeps its user waiting, in headless Chromium against the real server, on the same cores."""

import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from threading import Thread
from typing import Any

import cv2
import numpy as np
from playwright.sync_api import Browser, Page, sync_playwright

import coparse
from benchmarks.clips import OUTDOORS, tags
from benchmarks.films import SOURCES, film, films
from benchmarks.meter import seconds_of
from benchmarks.table import parser_for, publish
from coparse.media.video import Video
from coparse.review.server import Server

LOOK = 4  # seconds for which a frame is in view before the click
LIGHT = {"describe": {"patches": 48}, "text": False, "objects": {"find": False}}  # where the masks do not matter
SHOWN = ".player:not([aria-busy]) .sheet.ready"
PICTURES = "[...document.querySelectorAll('.video img')].slice(0, 8).filter((each) => !each.naturalWidth).length == 0"


@contextmanager
def reviewing(run: Path, browser: Browser) -> Iterator[tuple[coparse.Editor, Page, str]]:
    with coparse.Editor(run) as editor, browser.new_page(viewport={"width": 1440, "height": 900}) as page:
        page.set_default_timeout(600_000)
        server = Server(editor)
        (thread := Thread(target=server.run)).start()
        try:
            yield editor, page, server.address
        finally:
            server.stop()
            thread.join()


def until(page: Page, condition: str) -> None:
    """Asked at every frame that the browser draws."""
    page.evaluate(f"async () => {{ while (!({condition})) await new Promise(requestAnimationFrame); }}")


def has(selector: str) -> str:
    return f"document.querySelector({selector!r})"


def row(what: str, times: list[float], baseline: str, seconds: float) -> None:
    publish(what, {"Median, s": median(times), "Worst, s": max(times), "Baseline": baseline, "Baseline, s": seconds})


def clicks(work: Path, browser: Browser, count: int, options: dict[str, Any]) -> None:
    """On each clip's middle frame, click the deepest point of its true object under the label of another clip's."""
    names, things = [source.stem for source in SOURCES[:count]], tags("objects.csv")
    given = {name: tags("tags.csv")[name] for name in names}
    videos = dict(zip(names, SOURCES, strict=False))
    run, mended, rest = coparse.parse(videos, given, out=work / "clips", **options), [], []
    with reviewing(run.path, browser) as (editor, page, address):
        for name, other in zip(names, [*names[1:], names[0]], strict=True):
            index = run.records[name].frames // 2
            truth = cv2.imread(str(OUTDOORS / "objects" / name / f"{index:06d}.png"), 0)
            y, x = np.unravel_index(cv2.distanceTransform(truth, cv2.DIST_L2, 3).argmax(), truth.shape)
            page.goto(f"{address}#video?name={name}&frame={index}")
            page.wait_for_selector(f"h2.name:text-is({name!r})")
            page.wait_for_selector(SHOWN)
            page.locator(".find-label").fill(things[other][0])
            page.keyboard.press("Enter")
            _ = editor.live.engine  # the networks' import is paid once, while the first page is read
            page.wait_for_timeout(1000 * LOOK)
            box, start = page.locator(".sheet").bounding_box(), time.perf_counter()
            page.mouse.click(box["x"] + box["width"] * x / truth.shape[1], box["y"] + box["height"] * y / len(truth))
            until(page, has(".drawn button"))
            mended.append(time.perf_counter() - start)
            while not editor.live.is_current(editor.edits, name):
                time.sleep(0.02)
            rest.append(time.perf_counter() - start)
            editor.wait()
    files = {"tags": "tags.csv", "hints": "hints", "labels": "labels.json"}
    edits = {option: run.path / "edits" / name for option, name in files.items()}
    again = seconds_of(lambda: coparse.parse(videos, **edits, **options))
    row("From a click to the mended frame", mended, "`infer hints=`, from the cache", again)
    row(f"The rest of a {run.records[names[0]].frames}-frame clip", rest, "the same", again)


def jumps(work: Path, browser: Browser, minutes: float, stride: int, options: dict[str, Any]) -> None:
    path = film(work / "long.mp4", round(minutes * 60 * 25))
    run, times = coparse.parse(path, ["swan", "water"], out=work / "long", stride=stride, report=False, **options), []
    indices = [frame.index for frame in run.frames("long")]
    with reviewing(run.path, browser) as (_, page, address):
        page.goto(f"{address}#video?name=long")
        page.wait_for_selector(SHOWN)
        for index in np.random.default_rng(0).permutation(indices)[:20]:
            page.locator(".number").fill(str(index))
            start = time.perf_counter()
            page.keyboard.press("Enter")
            until(page, f"location.hash.endsWith('frame={index}') && {has(SHOWN)}")
            times.append(time.perf_counter() - start)
            page.wait_for_timeout(500)
    middle = indices[len(indices) // 2]
    plain = seconds_of(lambda: next(frame for frame in Video("long", path).frames() if frame.index == middle))
    row(f"A jump in a {minutes:g}-minute video", times, "decoding up to its middle", plain)


def first_page(work: Path, browser: Browser, count: int, options: dict[str, Any]) -> None:
    """Until the list shows, with its first two rows of pictures."""
    run = coparse.parse(films(work / "many", count, 2), ["bird", "water"], out=work / "list", **options)

    def opening(page: Page, address: str) -> Callable[[], None]:
        return lambda: (page.goto(address), until(page, f"{has('.video')} && {PICTURES}"))

    times = []
    for _ in range(3):
        with reviewing(run.path, browser) as (_, page, address):
            times.append(seconds_of(opening(page, address)))
    with browser.new_page() as page:
        report = seconds_of(opening(page, (run.path / "report.html").as_uri()))
    row(f"The first page of {count:,} videos", times, "`report.html`, from disk", report)


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("parts", nargs="*", default=["clicks", "jumps", "list"])
    parser.add_argument("--clips", type=int, default=len(SOURCES), help="of outdoors, from 2")
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--stride", type=int, default=1, help="label every n-th frame of the long video")
    parser.add_argument("--videos", type=int, default=1000)
    parser.add_argument("--light", action="store_true", help="try the script out, with light settings for the clicks")
    given = parser.parse_args()
    cache = {"cache": given.cache}
    with TemporaryDirectory() as folder, sync_playwright() as driver:
        work, browser = Path(folder), driver.chromium.launch(executable_path=shutil.which("chromium"))
        if "clicks" in given.parts:
            clicks(work, browser, given.clips, cache | (LIGHT | {"end": 0.2} if given.light else {}))
        if "jumps" in given.parts:
            jumps(work, browser, given.minutes, given.stride, cache | LIGHT)
        if "list" in given.parts:
            first_page(work, browser, given.videos, cache | LIGHT)


if __name__ == "__main__":
    main()
