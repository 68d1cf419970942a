"""report.html: the viewer as one page that opens from disk, and loads nothing but the files beside it."""

import base64
import json
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from coparse.annotations.truth import Truth
from coparse.errors import VideoError
from coparse.media.pictures import shrink, write_picture
from coparse.media.video import Video
from coparse.report import data
from coparse.report.overlay import DELIVER, SIDE, stem_of, write_still
from coparse.report.regions import pack_regions
from coparse.results.records import Example, FrameRecord
from coparse.results.run import Run
from coparse.system.workers import parallel

VIEWER = Path(__file__).with_name("viewer")
EXAMPLE_SIDE = 240
EXAMPLES = 20  # for each label, at most
PLACES = 40


def write_report(run: Run, examples: Sequence[Example], title: str, truth: Truth | None = None) -> None:
    """Write the page, and what it needs beyond the files that each video's Overlay has left in report/."""
    folder, places = run.path / "report", data.places(run)[:PLACES]
    pictures, linked = _write_examples(run, examples), defaultdict(set)
    for place in (*places, *(each for listed in pictures.values() for each in listed)):
        linked[place["video"]].add(place["index"])
    stems = list(parallel(lambda video: _write_video(run, video, linked[video], truth), run.videos))
    (folder / "examples.json").write_text(json.dumps(pictures))
    summary = data.summary(run, title, pictures, truth) | {"places": places}
    summary["videos"] = [video | {"stem": stem} for video, stem in zip(summary["videos"], stems, strict=True)]
    # Browsers refuse to import a file's modules from a page on disk, but take them as data: addresses.
    modules = {
        f"viewer/{path.name}": f"data:text/javascript;base64,{base64.b64encode(path.read_bytes()).decode()}"
        for path in sorted(VIEWER.glob("*.js"))
    }
    page = render_page(title, modules, "viewer/report.js", sorted(VIEWER.glob("*.css")), summary)
    (run.path / "report.html").write_text(page, encoding="utf-8", errors="backslashreplace")


def render_page(
    title: str, imports: dict[str, str], main: str, styles: Sequence[Path], summary: object = None, nonce: str = ""
) -> str:
    """The page that starts the module main. imports is its import map."""
    pages = Environment(loader=FileSystemLoader(VIEWER), autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    pages.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    style = "".join(path.read_text(encoding="utf-8") for path in styles)
    return pages.get_template("page.html").render(
        title=title, imports=imports, main=main, style=style, summary=summary, nonce=nonce
    )


def _write_examples(run: Run, examples: Sequence[Example]) -> dict[str, list[dict[str, Any]]]:
    """Return each label's pictures, by its name."""
    pictures: dict[str, list[dict[str, Any]]] = defaultdict(list)
    for example in examples:
        if example.video in run.records and len(listed := pictures[run.labels[example.label]]) < EXAMPLES:
            name = f"label-{example.label}-{len(listed)}.jpg"
            write_picture(run.path / "report" / name, shrink(example.picture, EXAMPLE_SIDE))
            index = next(frame.index for frame in run.frames(example.video) if frame.name == example.frame)
            listed.append({"picture": name, "video": example.video, "frame": example.frame, "index": index})
    return pictures


def _write_video(run: Run, video: str, linked: Collection[int], truth: Truth | None) -> str | None:
    """Write a video's details, with the frames that links lead to, and its truth. Return its files' stem."""
    if not (stem := stem_of(run.records[video])):
        return None
    folder = run.path / "report"
    script = (folder / f"{stem}.js").read_text().removeprefix(DELIVER)
    held = {frame["index"] for frame in json.loads(script.replace(",\n]", "]"))}
    frames = [frame for frame in run.frames(video) if frame.index in held or frame.index in linked]
    more = list(_write_stills(run, video, [frame for frame in frames if frame.index not in held], folder / stem))
    masks = ((f.index, truth.mask(video, f.name, f.index)) for f in frames) if truth and video in truth.videos else ()
    true = {index: pack_regions(mask, side=SIDE) for index, mask in masks if mask is not None}
    details = data.details(run, video) | {"film": run.records[video].overlay, "more": more, "truth": true}
    (folder / f"{stem}-details.js").write_text(DELIVER + json.dumps(details, separators=(",", ":")))
    return stem


def _write_stills(run: Run, video: str, frames: Sequence[FrameRecord], stem: Path) -> Iterator[dict[str, Any]]:
    """Frames that a thinned film lacks, if the source is a file that can be read again."""
    if not frames:
        return
    with suppress(VideoError):
        source = Video.from_record((record := run.records[video]).source)
        for frame in frames:
            path, mask = stem.with_name(f"{stem.name}-frame-{frame.index}.jpg"), run.read_mask(video, frame)
            instances = run.read_instances(video, frame) if record.instances else None
            yield write_still(path, frame.index, source.frame(frame.index).pixels, mask, instances)
