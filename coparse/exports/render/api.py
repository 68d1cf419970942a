"""`coparse.render`: check the options, and render a run's videos into a new folder."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain, pairwise
from pathlib import Path
from typing import Any

import numpy as np
from PIL import ImageColor

from coparse.annotations.colours import Colour
from coparse.checks import check_choice, check_flag, check_range, check_whole
from coparse.errors import CoparseError, did_you_mean
from coparse.exports.destination import check_free, deliver, drafting
from coparse.exports.render.effects import EFFECTS, HIDING, Effect
from coparse.exports.render.film import Check, Film
from coparse.exports.render.hiding import BRIDGE
from coparse.exports.render.selection import Selection
from coparse.exports.sources import find_sources, video_names
from coparse.media.video import Video
from coparse.results.run import Run
from coparse.results.tables import write_table
from coparse.system.files import IMAGE_SUFFIXES, VIDEO_SUFFIXES
from coparse.system.progress import console, progress
from coparse.system.text import existing
from coparse.system.workers import parallel

LONGEST_GAP = 0.21  # seconds between labelled frames, as at fps=5. In a longer one, somebody can come and go unseen
MAX_EDGE = 1000  # pixels
CHECKS = "check.csv"


@dataclass(frozen=True)
class Rendered:
    """Each video's new file, and the frames that are worth checking by eye."""

    files: dict[str, Path]
    checks: list[Check]


def render(
    run: Run | Path | str,
    effect: str = "overlay",
    out: Path | str | None = None,
    *,
    labels: str | Iterable[str] | None = None,
    objects: int | Iterable[int] | None = None,
    invert: bool = False,
    only: str | Iterable[str] | None = None,
    colour: str | Sequence[int] | None = None,
    opacity: float = 0.5,
    grow: float = 0,
    feather: float = 0,
    safe: bool = True,
    sound: bool = True,
    videos: Path | str | None = None,
) -> Rendered:
    """Write each of a run's videos into the new folder out, with an effect on these labels and objects.

    effect is "overlay", "blur", "fill" or "cutout". invert applies it to all else instead, and only names the videos
    to render. grow moves the edges outwards and feather softens them, both in pixels. With safe, a blur or a fill
    hides more than the masks: see docs/render.md. videos is the folder that the sources have moved to.
    """
    run = run if isinstance(run, Run) else Run.open(run)
    check_choice("effect", effect, *EFFECTS)
    for name, flag in (("invert", invert), ("safe", safe), ("sound", sound)):
        check_flag(name, flag)
    safe = safe and effect in HIDING
    check_range("opacity", opacity, 0, 1)
    check_range("feather", feather, 0, MAX_EDGE)
    check_range("grow", grow, -MAX_EDGE, MAX_EDGE)
    if safe and grow < 0:
        raise CoparseError(f"grow={grow} would show what is to be hidden. To follow the masks' edges, add safe=false.")
    if colour is not None and effect not in ("overlay", "fill"):
        raise CoparseError(f"colour= has no part in effect={effect}. Leave it out, or give effect=fill.")
    if labels is None and objects is None and (invert or effect in HIDING):
        raise CoparseError(f"Say what the {effect} is for, as in 'labels=[{run.labels[-1]}]' or 'objects=[3]'.")
    check_free(out := _folder(out))
    palette = np.zeros((256, 1, 3), np.uint8)
    palette[: len(run.labels), 0] = run.legend.colours
    grow += feather / 2 * safe  # so that all of the fading lies outside
    look = Effect(effect, palette, None if colour is None else _colour(colour), opacity, grow, feather)
    selections = _selections(run, _names(run, only), labels, objects)
    sources = find_sources(run, selections, None if videos is None else existing(videos, "videos="))
    films = [Film(_every_frame(sources[name]), each, look, invert, safe, sound) for name, each in selections.items()]
    for film in films if safe else ():
        _check_gaps(run, film.source)

    total = sum(film.source.estimated_frames for film in films)
    with drafting(out) as draft, progress("Rendering", total) as advance:
        stills = parallel(lambda film: film.write(draft, advance), [film for film in films if film.source.still])
        moving = (film.write(draft, advance) for film in films if not film.source.still)  # each keeps all cores busy
        checks = [*chain(*stills, *moving)]
        if safe:
            write_table(draft / CHECKS, Check._fields, checks)
        deliver(draft, out)
    if run.failed and only is None:
        console.print(f"Not rendered, since the run has no masks for them: {', '.join(run.failed)}.")
    return Rendered({film.source.name: out / film.file_name for film in films}, checks)


def _folder(out: Path | str | None) -> Path:
    if out is None or Path(out).suffix.lower() in VIDEO_SUFFIXES | IMAGE_SUFFIXES:
        raise CoparseError("Give out= a new folder, such as out=hidden. Each video gets a file of its own name there.")
    return Path(out).expanduser().absolute()


def _listed(option: str, value: Any) -> list[Any]:
    values = list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]
    if not values:
        raise CoparseError(f"{option}= is an empty list. Name one at least, or leave it out.")
    return [] if value is None else values


def _colour(value: str | Sequence[int]) -> Colour:
    try:
        red, green, blue = ImageColor.getrgb(value) if isinstance(value, str) else value
        if all(isinstance(part, int) and 0 <= part <= 255 for part in (red, green, blue)):
            return red, green, blue
    except (TypeError, ValueError):
        pass
    raise CoparseError(f"colour={value} is not a colour. Give a name such as green, #00b140, or [0,177,64].")


def _names(run: Run, only: str | Iterable[str] | None) -> list[str]:
    names, found = video_names(run), []
    for text in map(str, _listed("only", only)):
        if (name := names.find(text, "only=")) is None or name in run.failed:
            raise CoparseError(f'only=: the run has no masks for a video named "{text}".{names.nearest(text)}')
        found.append(name)
    return found or run.videos


def _selections(run: Run, names: Sequence[str], labels: Any, objects: Any) -> dict[str, Selection]:
    ids = set(run.legend.ids if labels is None and objects is None else ())
    for text in map(str, _listed("labels", labels)):
        if (label := run.legend.id_of(text)) is None:
            advice = did_you_mean(text, run.labels) or f" It has {', '.join(run.labels[1:20])}."
            raise CoparseError(f'labels=: the run has no label "{text}".{advice}')
        ids.add(label)
    wanted = [int(each) if isinstance(each, np.integer) else each for each in _listed("objects", objects)]
    for each in wanted:
        check_whole("objects", each, 1)
    if wanted and not run.instances:
        raise CoparseError(f"The run in {run.path} has no objects. Give labels=, or run again with the default method.")
    selections = {}
    for name in names:
        rows = run.tracks[name] if wanted and name in run.instances else ()
        found = {(row.object, run.labels.index(row.label)) for row in rows if row.object in wanted}
        selections[name] = Selection(run, name, frozenset(ids), *map(frozenset, zip(*found, strict=True)))
    if missing := set(wanted).difference(*(each.objects for each in selections.values())):
        raise CoparseError(f"objects=: there is no object {min(missing)}. {run.path / 'tracks.csv'} lists the objects.")
    return selections


def _every_frame(video: Video) -> Video:
    return replace(video, sampling=replace(video.sampling, stride=1, fps=None))


def _check_gaps(run: Run, video: Video) -> None:
    """Refuse to hide anything across skipped frames that are too many for the labelled ones to speak for."""
    sampling = run.records[video.name].source["sampling"]
    if video.still or (sampling["stride"] == 1 and not sampling["fps"]):
        return
    first, *_, last = video.indices() * 2
    for one, other in pairwise(chain([first], (record.index for record in run.frames(video.name)), [last])):
        seconds = video.times[other] - video.times[one]
        if other - one > 1 and (seconds > LONGEST_GAP or other - one > BRIDGE):
            raise CoparseError(
                f'"{video.name}" has no masks for {seconds:.2f} s after frame {one}, too long to hide anything safely. '
                "Run `coparse infer` again without fps= and stride=. If nothing is private, give safe=false."
            )
