"""report.html: one page that opens from disk and fetches nothing but the pictures beside it."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from coparse.media.pictures import shrink, write_picture
from coparse.results.records import Example, VideoRecord
from coparse.results.run import Run
from coparse.results.tally import HEADLINE

POINTS = 100  # in each video's chart, at most
EXAMPLE_SIDE = 240
EXAMPLES = 20  # for each label, at most


def write_report(run: Run, examples: Sequence[Example], title: str) -> None:
    """Write the page and the examples' pictures into the run's folder. Videos come least confident first."""
    flags = defaultdict(list)
    for flag in run.flags:
        flags[flag.video].append(f"{flag.label}: {flag.reason}")
    videos = sorted(run.records.values(), key=lambda video: video.confidence)
    colours = ["#c8ccd2", *(f"#{bytes(colour).hex()}" for colour in run.legend.colours[1:])]
    pages = Environment(
        loader=PackageLoader("coparse.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    page = pages.get_template("report.html").render(
        title=title,
        run=run,
        frames=sum(video.frames for video in videos),
        headline=HEADLINE,
        labels=_labels(run, examples, colours),
        data={
            "names": run.labels,
            "colours": colours,
            "videos": [_video(run, video) | {"flags": flags[video.name]} for video in videos],
        },
    )
    (run.path / "report.html").write_text(page, encoding="utf-8", errors="backslashreplace")


def _video(run: Run, video: VideoRecord) -> dict[str, Any]:
    """What the page's script needs to draw one video's card."""
    points = min(video.frames, POINTS)
    sums, sizes = np.zeros((points, 1 + len(video.labels))), np.zeros((points, 1))  # the time, then the shares
    doubts, start, stop = {}, 0.0, 0.0
    for position, frame in enumerate(run.frames(video.name)):
        start, stop = start if position else frame.time, frame.time
        point = position * points // video.frames
        sums[point] += (frame.time, *frame.shares)
        sizes[point] += 1
        if picture := video.doubts.get(frame.name):
            confidence = round(frame.confidence, 3)
            doubts[frame.name] = {"name": frame.name, "time": frame.time, "confidence": confidence, "picture": picture}
    times, *series = (sums / sizes).T
    columns = zip(video.labels, video.shares, video.confidences, series, strict=True)
    return {
        "name": video.name,
        "frames": video.frames,
        "confidence": round(video.confidence, 3),
        "film": video.overlay,
        "start": start,
        "stop": stop,
        "times": times.round(2).tolist(),
        "doubts": [doubts[name] for name in video.doubts],
        "labels": [
            {
                "id": label,
                "share": round(share, 6),
                "confidence": confidence and round(confidence, 3),
                "series": np.rint(10_000 * shares).astype(int).tolist(),
            }
            for label, share, confidence, shares in columns
            if share or label in (video.tags or ())
        ],
    }


def _labels(run: Run, examples: Sequence[Example], colours: Sequence[str]) -> list[dict[str, Any]]:
    """Each label's totals over the run, and the pictures of its representatives."""
    pixels, mass, videos = np.zeros((3, len(run.labels)))
    for video in run.records.values():
        pixels[video.labels] += video.pixels
        mass[video.labels] += video.mass
        videos[video.labels] += np.sign(video.pixels)
    pictures: dict[int, list[dict[str, str]]] = defaultdict(list)
    for example in examples:
        if (rank := len(pictures[example.label])) < EXAMPLES:
            name = f"label-{example.label}-{rank}.jpg"
            write_picture(run.path / "report" / name, shrink(example.picture, EXAMPLE_SIDE))
            pictures[example.label].append({"picture": name, "video": example.video, "frame": example.frame})
    return [
        {
            "name": run.labels[label],
            "colour": colours[label],
            "videos": int(videos[label]),
            "share": pixels[label] / pixels.sum(),
            "confidence": mass[label] / pixels[label] / 255 if pixels[label] else None,
            "examples": pictures[label],
        }
        for label in run.legend.ids
    ]
