"""The sizes at which a video is worked on."""

from dataclasses import dataclass

from coparse.media.images import Size

PATCH = 14  # pixels of the working picture for each patch
SMALL_PIXELS_PER_PATCH = 52
LARGE = 2e6  # pixels
SPAN_PIXELS, FRAME_PIXELS = 96e6, 4e6  # the most that are held of a span, and of a frame, while objects are sought


def with_area(size: Size, area: float) -> Size:
    """The size of this shape that has about this area."""
    scale = (area / (size[0] * size[1])) ** 0.5
    height, width = (max(round(side * scale), 1) for side in size)
    return min(height, round(area)), min(width, round(area))


def detailed_size(source: Size, frames: int) -> Size:
    """The size at which objects are sought in spans of this many frames."""
    area = min(SPAN_PIXELS / frames, FRAME_PIXELS)
    return source if source[0] * source[1] <= area else with_area(source, area)


@dataclass(frozen=True)
class Sizes:
    """No picture is ever larger than its source."""

    grid: Size  # patches of a keyframe
    work: Size  # what the networks are shown, and where edges are found
    small: Size  # supervoxels and flow
    large: bool  # whether the source has detail that a detector would miss in the whole frame

    @classmethod
    def of(cls, source: Size, patches: int) -> "Sizes":
        grid = with_area(source, patches)
        work, small = (grid[0] * PATCH, grid[1] * PATCH), with_area(source, patches * SMALL_PIXELS_PER_PATCH)
        work, small = ((min(size[0], source[0]), min(size[1], source[1])) for size in (work, small))
        return cls(grid, work, small, source[0] * source[1] >= LARGE)
