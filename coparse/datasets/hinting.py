"""Check hints against the videos that they are on."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress

from coparse.annotations import conflicts
from coparse.annotations.hints import Hint, group_labels, takes_away
from coparse.annotations.legend import Legend
from coparse.errors import CoparseError, VideoError
from coparse.media.video import Video


def check_hints(video: Video, hints: Sequence[Hint], legend: Legend, complete: bool) -> None:
    """Refuse any hint that could not be obeyed on its own frame."""
    frames, groups = defaultdict(list), group_labels(hints)
    for hint in hints:
        if hint.label and hint.label not in legend.ids:
            raise CoparseError(f"{hint.source}: the id {hint.label} is not in the legend. Use one of {legend.ids}.")
        if complete and not hint.label and not takes_away(hint, groups):
            raise CoparseError(f"{hint.source}: marks background, but complete=true gives every pixel a tag. Drop one.")
        frames[hint.frame].append(hint)
    with suppress(VideoError):  # such a video fails on its own, later
        kept = set(video.indices())
        for hint in hints:
            _check_frame(video, hint, kept)
        for index in video.lost(frames):
            raise CoparseError(
                f'{frames[index][0].source}: is on frame {index} of "{video.name}", which is damaged and cannot be '
                "decoded. Draw on another frame."
            )
    for on_frame in frames.values():
        conflicts.check(on_frame, legend)


def _check_frame(video: Video, hint: Hint, kept: set[int]) -> None:
    if not 0 <= hint.frame < len(video.times):
        raise CoparseError(
            f'{hint.source}: is on frame {hint.frame}, but "{video.name}" has frames 0 to {len(video.times) - 1}. '
            "Number the frames from 0."
        )
    if kept and hint.frame not in kept:
        nearest = min(kept, key=lambda index: (abs(index - hint.frame), index))
        raise CoparseError(
            f'{hint.source}: is on frame {video.frame_name(hint.frame)} of "{video.name}", which stride=, fps=, start= '
            f"or end= skips. Change those, or draw on {video.frame_name(nearest)}, the nearest frame that is kept."
        )
    (height, width), (own_height, own_width) = hint.canvas, video.size
    if (height, width) == (own_width, own_height) != (own_height, own_width):
        raise CoparseError(
            f'{hint.source}: was drawn on a {width}x{height} picture, but "{video.name}" is {own_width}x{own_height}. '
            "Draw on the frame upright, as a player shows it."
        )
