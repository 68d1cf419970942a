"""Tags that a video was given, but that were hardly found in it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from coparse.results.records import VideoRecord

FEW_PIXELS = 0.001  # of the frame where the tag covers most
LOW_CONFIDENCE = 0.5


@dataclass(frozen=True)
class Flag:
    """A tag to check in one video, and why."""

    video: str
    label: str
    reason: str


def flag_tags(video: VideoRecord, names: Sequence[str]) -> Iterator[Flag]:
    """Yield the video's tags that got no pixels, few pixels or a low confidence."""
    found = dict(zip(video.labels, zip(video.peaks, video.confidences, strict=True), strict=True))
    for tag in video.tags or ():
        peak, confidence = found.get(tag, (0.0, None))
        if confidence is None:
            yield Flag(video.name, names[tag], "no pixels")
        elif peak < FEW_PIXELS:
            yield Flag(video.name, names[tag], f"few pixels (under {FEW_PIXELS:.1%} of every frame)")
        elif confidence < LOW_CONFIDENCE:
            yield Flag(video.name, names[tag], f"low confidence ({confidence:.2f})")
