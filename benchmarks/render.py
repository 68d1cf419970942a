"""How well `coparse render` hides a lone person on `action`, its speed against re-encoding, and its memory."""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import av
import cv2
import numpy as np

import coparse
from benchmarks.clips import DATA, tags
from benchmarks.films import film
from benchmarks.meter import measure, seconds_of
from benchmarks.table import parser_for, publish
from coparse.annotations.legend import Legend
from coparse.media.encode import FINISHED, WITH_ALPHA, Encoding
from coparse.media.images import Size, resize_nearest
from coparse.media.video import Video
from coparse.paint.painted import Painted
from coparse.pipeline.writer import RunWriter
from coparse.results.run import Run
from coparse.system.workers import cores

ACTION = DATA / "action"
MAGENTA, TOLERANCE = (255, 0, 255), 96  # no clip has this colour, and compression moves it less than that


def lone_people() -> list[str]:
    return [name for name, given in tags(ACTION / "tags.csv").items() if given == ["person"]]


def truth(name: str) -> list[np.ndarray]:
    return [cv2.imread(str(path), 0) > 127 for path in sorted((ACTION / "objects" / name).glob("*.png"))]


def thick(mask: np.ndarray) -> np.ndarray:
    """Without what is under 11 pixels wide. The truth of `swing` marks the chains along with the person."""
    return (
        cv2.morphologyEx(mask.astype(np.uint8), cv2.MORPH_OPEN, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (11, 11)))
        > 0
    )


def hiding(run: Run, folder: Path) -> None:
    """What counts as hidden is read back from the file, filled in one colour. A blur hides the same area."""
    rendered = coparse.render(run, "fill", folder, labels="person", only=lone_people(), colour=MAGENTA)
    for name, path in rendered.files.items():
        true, person = truth(name), run.labels.index("person")
        hidden = [
            np.abs(frame.pixels - np.array(MAGENTA)).max(axis=2) < TOLERANCE for frame in Video(name, path).frames()
        ]
        pairs = [(area, mask) for area, mask in zip(hidden, true, strict=True) if mask.any()]
        masked = ((run.read_mask(name, frame) == person)[true[frame.index]] for frame in run.frames(name))
        listed = {at for each in rendered.checks if each.video == name for at in range(each.first, each.last + 1)}
        figures = {
            "In the masks": f"{min(each.mean() for each in masked if each.size):.1%}",
            "Hidden": f"{min(area[mask].mean() for area, mask in pairs):.1%}",
            "Without thin parts": f"{min(area[thick(mask)].mean() for area, mask in pairs):.1%}",
            "Area": np.mean([area.sum() / mask.sum() for area, mask in pairs]),
            "To check": f"{len(listed)} of {len(hidden)}",
        }
        publish(f"`{name}`", figures)


def true_run(folder: Path, frames: int, size: Size) -> Run:
    """A film of `swing` played to and fro, with the truth for masks, so that no network runs."""
    video, true = Video("film", film(folder / "film.mp4", frames, size, ACTION / "videos/swing.mp4")), truth("swing")
    true += true[-2:0:-1]

    def paint(frame):
        mask = true[frame.index % len(true)].astype(np.uint8)
        score = cv2.GaussianBlur(cv2.resize(255 * mask, (160, 90)), (0, 0), 1)
        return Painted(frame, resize_nearest(mask, size), np.dstack([255 - score, score]), (0, 1))

    with RunWriter(folder / "run", Legend.from_names(["person"])).begin() as writer:
        writer.write_video(video, frozenset({1}), map(paint, video.frames()), False)
        return writer.finish(settings={}, weights={}, failed={}, report=False)


def reencode(source: Path, path: Path, encoding: Encoding) -> None:
    """FFmpeg's decoder straight into its encoder, with as many threads and the same options."""
    with av.open(str(source)) as old, av.open(str(path), "w", encoding.container) as new:
        stream, video = new.add_stream(encoding.encoder, 25, dict(encoding.options)), old.streams.video[0]
        coder, decoder = stream.codec_context, video.codec_context
        coder.width, coder.height, coder.pix_fmt = decoder.width, decoder.height, encoding.pixels
        for codec in (decoder, coder):
            codec.thread_type, codec.thread_count = "AUTO", cores()
        for frame in old.decode(video):
            frame.pict_type = av.video.frame.PictureType.NONE  # or the encoder would copy the source's frame types
            new.mux(stream.encode(frame))
        new.mux(stream.encode())


def speed(folder: Path, frames: int) -> None:
    for height, width in ((480, 854), (1080, 1920)):
        run = true_run(place := folder / str(height), frames, (height, width))
        for encoding, effects in ((FINISHED, ("overlay", "blur", "fill")), (WITH_ALPHA, ("cutout",))):
            plain = seconds_of(partial(reencode, place / "film.mp4", place / f"plain.{encoding.container}", encoding))
            for effect in effects:
                ours = seconds_of(partial(coparse.render, run, effect, place / effect, labels="person"))
                publish(f"Speed over FFmpeg's at {height}p", {f"`{effect}`": plain / ours})


def memory(folder: Path, frames: int) -> None:
    peaks = []
    for count in (frames, 10 * frames):
        true_run(place := folder / f"{count}-frames", count, (480, 854))
        peaks.append(measure(["render", "run=run", "effect=blur", "labels=[person]", "out=blur"], place).gigabytes)
    publish("Peak memory for ten times the frames", {"`blur`": peaks[1] / peaks[0]})


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("parts", nargs="*", default=["hiding", "speed", "memory"], help="hiding, speed or memory")
    parser.add_argument("--stride", type=int, default=1, help="of the run whose person is hidden")
    parser.add_argument("--frames", type=int, default=120, help="of the films for speed and memory")
    arguments = parser.parse_args()
    with TemporaryDirectory() as scratch:
        if "hiding" in arguments.parts:
            options = {"complete": False, "stride": arguments.stride, "cache": arguments.cache, "report": False}
            hiding(coparse.parse(ACTION / "videos", ACTION / "tags.csv", **options), Path(scratch, "hidden"))
        for part in (speed, memory):
            if part.__name__ in arguments.parts:
                part(Path(scratch), arguments.frames)


if __name__ == "__main__":
    main()
