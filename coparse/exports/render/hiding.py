"""The area that must be hidden for a thing to stay hidden, although its masks can miss a limb or a few frames.

It is the masks, what their scores leave in doubt, and what the frames on both sides show there, all with a margin.
The work is done on a coarse grid. Optical flow carries the masks forwards and backwards in time.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice, pairwise
from typing import NamedTuple

import cv2
import numpy as np

from coparse.exports.render.areas import between, distance_to, figures, hulls, pieces, touched, with_margin
from coparse.exports.render.selection import Bracket, Selection
from coparse.media.pictures import shrink
from coparse.media.video import Frame
from coparse.results.records import FrameRecord
from coparse.system.workers import parallel

GRID = 432  # cells along the longer side, at most
MARGIN = 0.055  # of a figure's size, which is the root of its area
LOST_MARGIN = 0.12  # likewise, where the mask has lost it
LIKELY = 0.35  # whatever is this probable counts as the mask does
POSSIBLE = 0.08  # of what is this probable and within its size from a figure, the most probable is hidden too,
DOUBT = 0.16  # up to this share of the figure's area
MOVED, REACH = 16, 0.5  # so is what differs by this much from both frames beside it, within this share of that size
BRIDGE = 12  # frames: the longest that a lost piece is followed
AT_ENDS = 3  # frames at a video's start and end, whose gaps are closed from one side alone
LOST = 0.3  # a piece is lost when this share of it goes from one frame to the next
FADE = 32  # what a mask's trace loses of its 255 in one frame
CLOSED = 192  # the least sum of the traces from both sides, which closes a gap of 8 frames, or less as flow blurs them
SPECK = 3  # cells: the size of a piece that is too small to follow
BLOCK = 6  # frames that share one backward pass
FLOW_SIDE = 32  # DIS needs pictures of at least this size

SKIPPED = "not labelled, so hidden from the frames round it"
BRIDGED = "a mask comes or goes at once, and is carried on from the frames round it"
DOUBTFUL = "much is hidden only because it is doubtful"
NOTHING = "nothing is hidden"


class Hidden(NamedTuple):
    """A frame, its hidden area on the grid, and the reason to check it by eye, if there is one."""

    frame: Frame
    area: np.ndarray
    reason: str | None


@dataclass
class _Evidence:
    """One frame on the grid. sure is None if it was skipped. earlier and later place its cells in those frames."""

    frame: Frame
    grey: np.ndarray
    sure: np.ndarray | None
    probability: np.ndarray
    earlier: np.ndarray | None = None
    later: np.ndarray | None = None
    differences: list[np.ndarray] = field(default_factory=list)  # from those frames


@dataclass(frozen=True)
class _Carried:
    """What the frames on one side say of this one.

    trace is 255 under the masks, and fades with each frame since. held has the frames for which each cell of a piece
    will still be followed, and lost those pieces that the frame's own mask lacks. seen is the latest mask, and
    mass the number of cells that were held on its frame.
    """

    trace: np.ndarray
    held: np.ndarray
    lost: np.ndarray
    seen: np.ndarray
    mass: int


def hide(selection: Selection, brackets: Iterable[Bracket]) -> Iterator[Hidden]:
    """Stream each frame's hidden area. About twenty frames are in memory at a time."""
    evidence = _with_flow(parallel(lambda bracket: _gather(selection, bracket), brackets, BLOCK))
    window, past = list(islice(evidence, BLOCK + BRIDGE)), None
    while window:
        futures, future = [], None
        for each in reversed(window):
            futures.append(future := _carry(future, each, each.later))
        for each, future in islice(zip(window, reversed(futures), strict=True), BLOCK):
            past = _carry(past, each, each.earlier)
            yield _combine(each, past, future)
        window = window[BLOCK:]
        window += islice(evidence, BLOCK)


def hide_all_but(selection: Selection, brackets: Iterable[Bracket]) -> Iterator[Hidden]:
    """The same for all that is not chosen. Only what is surely chosen, on both sides of a skipped frame, shows."""

    def shown(record: FrameRecord | None, size: tuple[int, int]) -> np.ndarray:
        if record is None:
            return np.zeros(size, np.uint8)
        likely = selection.probability(record, selection.labels | selection.object_labels, size)
        return ~touched(~selection.read(record).area, size) & between(likely, 128, 255)

    def one(bracket: Bracket) -> Hidden:
        size = shrink(bracket.frame.pixels[..., 0], GRID).shape
        area = shown(bracket.own, size) if bracket.own else shown(bracket.before, size) & shown(bracket.after, size)
        hidden = cv2.dilate(~area, np.ones((3, 3), np.uint8))
        return Hidden(bracket.frame, hidden, SKIPPED if not bracket.own else None if hidden.any() else NOTHING)

    return parallel(one, brackets, BLOCK)


def _gather(selection: Selection, bracket: Bracket) -> _Evidence:
    grey = cv2.cvtColor(shrink(bracket.frame.pixels, GRID), cv2.COLOR_RGB2GRAY)
    size = grey.shape
    if (record := bracket.own) is None:
        return _Evidence(bracket.frame, grey, None, np.zeros_like(grey))
    chosen, probability = selection.read(record), selection.probability(record, selection.labels, size)
    if chosen.kin is not None and chosen.others is not None:  # the doubt round another object is that object's
        kin = selection.probability(record, selection.object_labels, size) | touched(chosen.kin, size)
        probability = cv2.max(probability, kin & ~with_margin(touched(chosen.others, size), 2 * MARGIN))
    return _Evidence(bracket.frame, grey, touched(chosen.area, size), probability)


def _with_flow(evidence: Iterable[_Evidence]) -> Iterator[_Evidence]:
    def join(pair: tuple[_Evidence | None, _Evidence | None]) -> _Evidence | None:
        first, second = pair
        if first and second:
            stride = 4 if first.sure is None or second.sure is None else 6  # a skipped frame has nothing but the flow
            first.later = _places(first.grey, second.grey, stride)
            second.earlier = _places(second.grey, first.grey, stride)
            first.differences.append(_difference(first.grey, second.grey, first.later))
            second.differences.append(_difference(second.grey, first.grey, second.earlier))
        return first

    def padded() -> Iterator[_Evidence | None]:
        yield from evidence
        yield None

    return filter(None, parallel(join, pairwise(padded()), BLOCK))


def _difference(grey: np.ndarray, other: np.ndarray, places: np.ndarray) -> np.ndarray:
    """What is left once the camera's motion, as the affine map that most of the flow follows, is taken away."""
    step = max(min(grey.shape) // 12, 1)
    points = np.indices(grey.shape, np.float32)[::-1, ::step, ::step].reshape(2, -1).T
    camera = cv2.estimateAffine2D(points.copy(), places[::step, ::step].reshape(-1, 2), ransacReprojThreshold=1)[0]
    if camera is None:
        return np.zeros_like(grey)
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.absdiff(grey, cv2.warpAffine(other, camera, grey.shape[::-1], None, flags, cv2.BORDER_REPLICATE))


def _places(grey: np.ndarray, other: np.ndarray, stride: int) -> np.ndarray:
    """Where each of a picture's cells is in another, as (height, width, 2) x and y. A lower stride is finer."""
    height, width = grey.shape
    places = np.empty((height, width, 2), np.float32)
    places[..., 0], places[..., 1] = np.arange(width), np.arange(height)[:, None]
    if min(height, width) >= FLOW_SIDE:
        flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
        flow.setFinestScale(1)
        flow.setPatchStride(stride)
        places += flow.calc(grey, other, None)  # type: ignore[call-overload]
    return places


def _carry(last: _Carried | None, evidence: _Evidence, places: np.ndarray | None) -> _Carried:
    """Move what is known of the last frame onto this one, and add this one's mask."""
    nothing, sure = np.zeros_like(evidence.grey), evidence.sure
    if last is None or places is None:
        sure = nothing if sure is None else sure
        return _Carried(cv2.max(sure, FADE * AT_ENDS), sure & BRIDGE, nothing, sure, cv2.countNonZero(sure))
    trace = _less(cv2.remap(last.trace, places, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE), FADE)
    held = cv2.remap(last.held, places, None, cv2.INTER_NEAREST, None, cv2.BORDER_REPLICATE)
    moved = between(held, 1, 255)
    if sure is None:  # nothing expires before a mask has had its say
        return _Carried(trace, cv2.max(_less(held, 1), moved & 1), moved, last.seen, last.mass)
    lost, smear = nothing, max(cv2.countNonZero(moved) / max(last.mass, 1), 1)  # flow leaves a trail behind a thing
    for box, piece, size in pieces(moved, 0.5):  # areas are compared and not places, since flow fails on fast things
        expected, before, now = (cv2.countNonZero(area[box]) / size**2 for area in (moved, last.seen, sure))
        is_back = last.lost[box].any() and now - before > LOST / 2  # the trail of a long loss is not expected back
        if expected / smear - now > LOST and size > SPECK and not is_back:
            lost[box] |= piece
    held = cv2.max(_less(held, 1) & lost, sure & BRIDGE)
    return _Carried(cv2.max(trace, sure), held, lost, sure, cv2.countNonZero(held))


def _less(values: np.ndarray, amount: int) -> np.ndarray:
    return np.maximum(values, amount) - amount


def _combine(evidence: _Evidence, past: _Carried, future: _Carried) -> Hidden:
    likely = between(evidence.probability, round(255 * LIKELY), 255)
    sure = np.zeros_like(likely) if evidence.sure is None else evidence.sure
    closed = between(cv2.add(past.trace, future.trace), CLOSED, 255) & between(
        cv2.min(past.trace, future.trace), 1, 255
    )
    area = with_margin(sure | likely | closed | _moving(evidence.differences, sure), MARGIN)
    area |= _most_probable(evidence.probability & ~area, sure)
    lost = past.lost | future.lost
    if lost.any():  # it lies somewhere between its places in the two frames, in some pose
        area |= with_margin(hulls(lost, 0.5), LOST_MARGIN)
    return Hidden(evidence.frame, area, _reason(evidence.sure, likely, lost, area))


def _moving(differences: list[np.ndarray], sure: np.ndarray) -> np.ndarray:
    """A mask is likeliest to miss a quick hand or foot, which stands out from the frames on both sides."""
    found = np.zeros_like(sure)
    for box, figure, size in figures(sure, pad=REACH) if differences else ():
        moved = between(cv2.blur(np.min([each[box] for each in differences], axis=0), (3, 3)), MOVED, 255)
        moved = cv2.morphologyEx(moved, cv2.MORPH_OPEN, np.ones((2, 2), np.uint8))
        found[box] |= moved & between(distance_to(figure), 0, REACH * size)
    return found


def _most_probable(probability: np.ndarray, sure: np.ndarray) -> np.ndarray:
    """Scores are not calibrated, but their order still points to the limb that a mask has missed."""
    found = np.zeros_like(sure)
    probability = cv2.threshold(probability, 255 * POSSIBLE, 0, cv2.THRESH_TOZERO)[1]
    for box, figure, size in figures(sure, pad=1) if probability.any() else ():
        near = probability[box] & between(distance_to(figure), 0, size)
        at_least = np.bincount(near.ravel(), minlength=257)[::-1].cumsum()[::-1]
        found[box] |= between(near, max(int(np.argmax(at_least <= DOUBT * size**2)), 1), 256)
    return found


def _reason(sure: np.ndarray | None, likely: np.ndarray, lost: np.ndarray, area: np.ndarray) -> str | None:
    if not area.any():
        return NOTHING
    if sure is None:
        return SKIPPED
    much, far = 0.05 * cv2.countNonZero(sure), between(cv2.dilate(sure, np.ones((7, 7), np.uint8)), 0, 0)
    if cv2.countNonZero(lost & far) > much:
        return BRIDGED
    return DOUBTFUL if cv2.countNonZero(likely & far) > much else None
