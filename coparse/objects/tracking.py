"""Follow one object through a span with SAM's memory, which is asked only as often as optical flow falls short.

Flow moves the object's window from frame to frame, and adds up how much of the object it has failed to explain. When
that reaches a threshold, SAM outlines the object afresh. So a runner is outlined often, and a parked car seldom.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache

import cv2
import numpy as np

from coparse.media.flow import grey, optical_flow, residual, warp
from coparse.media.images import Size
from coparse.networks.sam import Memory
from coparse.objects.masks import CONTEXT, SURE, Box, Mask, centre_of, crop, padded, sides_of, window_round
from coparse.objects.segmenter import Outline, Segmenter

RECENT = 2  # memories beside the first
UNEXPLAINED = 20  # a pixel's residual, out of 255
SLIGHT = 0.05  # flow is taken to miss at least this share, since it also fails where there is little contrast
LARGE = 0.1  # an object with less of the frame than this is outlined less often
LIVELY = 0.02  # the share of its window by which an object moves against its surroundings in a frame
LONGEST = 32  # frames between two outlines
RETRY, PATIENCE = 3, 3  # a hidden object is sought again every so many frames: once for each time it was confirmed
SEARCH = 0.4  # the context that its window gains each time
INTACT, ASTRAY = (
    0.25,
    0.5,
)  # the share of an object that no longer looks as it did: it is still there, or is sought at once
SHRINK = 0.85  # a window keeps at least this share of its last size
IN_VIEW = 0.25  # a track ends once less of its box is in the frame
DOUBTFUL, CONFIRMED = 0.2, 0.7  # on an answer's estimate of its IoU: below the first it counts as none
WEAK, AGREE = 0.5, 0.5  # a weaker answer gives way to the outline in flow's box, if that has this IoU with its mask
SWELLING, SUDDEN = 4, 12  # an object does not grow so many times as large within so many frames
# A window is compared with another frame's at these shares of SAM's side: to move it, check it, and warp its mask.
STEPPED, CHECKED, WARPED = 0.3, 0.2, 0.4
FEWEST = 48  # pixels across


@dataclass
class Leg:
    """The frames from one of SAM's answers to the next. An end has no mask where the object was hidden."""

    start: int
    first: Mask | None
    boxes: dict[int, Box] = field(default_factory=dict)  # where flow took it, on each later frame
    last: Mask | None = None
    checked: bool = False  # whether SAM was asked at its end


@dataclass(frozen=True)
class Tracker:
    """drift is the unexplained share of a large object at which it is outlined again."""

    frames: Sequence[np.ndarray]
    segmenter: Segmenter
    drift: float

    def follow(self, born: int, outline: Outline, known: Callable[[int, Mask], bool]) -> dict[int, Mask]:
        """The object's mask wherever it is in view. Each way, it is followed until `known` says that it has a track."""
        masks = {born: outline.mask}
        first = cache(lambda: self.segmenter.remember(outline))
        for way in (range(born - 1, -1, -1), range(born + 1, len(self.frames))):
            for leg in self._legs(born, outline, first, way, known):
                masks |= self._fill(leg)
        return dict(sorted(masks.items()))

    def _legs(
        self, born: int, outline: Outline, first: Callable[[], Memory], way: range, known: Callable[[int, Mask], bool]
    ) -> Iterator[Leg]:
        size, recent, mask = self.frames[0].shape[:2], list[Memory](), outline.mask
        leg, drift, misses, velocity, extent = Leg(born, mask), 0.0, 0, np.zeros(4), sides_of(mask.box)
        answers = {born: mask}
        confirmed = int(outline.mask.area > LARGE / 10 and outline.prediction.quality > CONFIRMED)
        for at in way:
            if not misses:
                step, change = self._step(mask, at - way.step, at, velocity)
                drift += min(change * min(mask.area / LARGE, 1) ** 0.5, self.drift / 2)
                # An object that is going behind something seems to stop, so it keeps its pace as it dwindles.
                velocity += (step - velocity) * min(sides_of(mask.box).prod() / extent.prod(), 1) ** 2
            mask = Mask(mask.window + velocity, mask.codes)
            if sides_of(mask.box.clip(0, 1)).prod() < IN_VIEW * sides_of(mask.box).prod():
                break
            leg.boxes[at] = mask.box
            due = len(leg.boxes) >= (RETRY if misses else LONGEST) or drift >= self.drift / (2 if at == way[-1] else 1)
            if not (due or (leg.first and self._mismatch(leg.first, leg.start, mask.box, at) > ASTRAY)):
                continue
            box = np.concatenate([centre_of(mask.box) - extent / 2, centre_of(mask.box) + extent / 2])
            window = window_round(box, size, CONTEXT + SEARCH * misses)
            view = self.segmenter.view(self.frames[at], window, outline.view.side)
            found = self.segmenter.recall(view, first(), recent)
            if leg.first and _quality(found) < WEAK and self._mismatch(leg.first, leg.start, mask.box, at) < INTACT:
                expected = self._carried({leg.start: leg.first}, at, mask.box)
                boxed = self.segmenter.prompt(view, expected.box)[0] if expected.area else found
                if _quality(boxed) > _quality(found) and boxed.mask.iou(expected) > AGREE:
                    found = boxed
            seen = _quality(found) > DOUBTFUL and not _swollen(found.mask, at, answers)
            leg.checked, leg.last = True, found.mask if seen else None
            yield leg
            leg, drift, misses = Leg(at, leg.last), 0.0, 0 if seen else misses + 1
            if known(at, found.mask) if seen else misses > min(confirmed, PATIENCE):
                return
            if seen:
                confirmed += found.prediction.quality > CONFIRMED
                mask = answers[at] = found.mask
                recent = [self.segmenter.remember(found), *recent][:RECENT]
                extent = np.maximum(sides_of(mask.box), SHRINK * extent)
        yield leg

    def _step(self, mask: Mask, before: int, at: int, velocity: np.ndarray) -> tuple[np.ndarray, float]:
        """How an object's box moves to the next frame, and its change: the share of it that flow does not explain.

        Blur and noise leave as much on scenery, so that counts in full only if it moves against its surroundings.
        """
        window = padded(mask.box, self.frames[0].shape[:2])
        grid = self._grid(window, STEPPED)
        here, there = crop(self.frames[before], window, grid), crop(self.frames[at], window + velocity, grid)
        motion, logits = optical_flow(grey(here), grey(there)), mask.over(window, grid)
        inside = logits >= min(logits.max(), 0)
        near = cv2.dilate(inside.view(np.uint8), np.ones((5, 5), np.uint8)).view(bool)
        unexplained = (residual(here, there, motion)[near] > UNEXPLAINED).mean()
        motion /= grid
        own = np.linalg.norm(
            motion[inside] - np.median(motion[~near if (~near).any() else near], axis=0), axis=1
        ).mean()
        shift = np.median(motion[inside], axis=0) * sides_of(window)
        return velocity + np.tile(shift, 2), float(max(unexplained, SLIGHT) * np.clip(own / LIVELY, 0.3, 1) ** 2)

    def _mismatch(self, mask: Mask, start: int, box: Box, at: int) -> float:
        """The share of an object that looks quite unlike itself in a box, as when it is hidden or flow has lost it."""
        window, size = padded(mask.box, self.frames[0].shape[:2]), self.frames[0].shape[:2]
        grid = self._grid(window, CHECKED)
        then, now = crop(self.frames[start], window, grid), crop(self.frames[at], padded(box, size), grid)
        unlike = residual(then, now, optical_flow(grey(then), grey(now))) > 2 * UNEXPLAINED
        return float(np.average(unlike, weights=(mask.over(window, grid) > 0) + 1e-9))

    def _fill(self, leg: Leg) -> Iterator[tuple[int, Mask]]:
        """A leg's masks, from those at its ends. Between a mask and none, the object is in view for half the way."""
        end = next(reversed(leg.boxes), leg.start)
        anchors = {at: mask for at, mask in ((leg.start, leg.first), (end, leg.last)) if mask}
        miss = leg.last.box - leg.boxes[end] if leg.last else np.zeros(4)
        for at, box in leg.boxes.items():
            along = (at - leg.start) / (end - leg.start)
            if at == end and leg.last:
                yield at, leg.last
            elif leg.last if leg.checked and along > 0.5 else leg.first:
                mask = self._carried(anchors, at, box + miss * (along if leg.first else 1))
                if mask.area:
                    yield at, mask

    def _carried(self, anchors: dict[int, Mask], at: int, box: Box) -> Mask:
        """Warp one or two masks onto a frame, and mix them by their nearness and by how alike they look there."""
        size = self.frames[0].shape[:2]
        window = padded(box, size)
        grid = self._grid(window, WARPED)
        picture, total, weights = crop(self.frames[at], window, grid), np.zeros(grid), np.zeros(grid)
        for end, mask in anchors.items():
            theirs = padded(mask.box, size)
            seen = crop(self.frames[end], theirs, grid)
            motion = optical_flow(grey(picture), grey(seen))
            weight = 1 / abs(end - at) / (1 + (cv2.blur(residual(picture, seen, motion), (5, 5)) / 8) ** 2)
            total += weight * warp(mask.over(theirs, grid).clip(-SURE / 2, SURE / 2), motion)
            weights += weight
        return Mask.of(window, (total / weights).astype(np.float32))

    def _grid(self, window: Box, share: float) -> Size:
        """A window is not enlarged."""
        across = (sides_of(window) * self.frames[0].shape[1::-1]).max()
        side = max(int(min(across, share * self.segmenter.side)), FEWEST)
        return side, side


def _swollen(mask: Mask, at: int, earlier: Mapping[int, Mask]) -> bool:
    """A lost or small thing tends to hand its track to a larger one. What enters the frame may grow at any rate."""
    born = next(iter(earlier))
    before = max(
        (each for when, each in earlier.items() if when == born or abs(at - when) > SUDDEN), key=lambda each: each.area
    )
    return mask.area > SWELLING * before.area and 0.01 < before.box.min() < before.box.max() < 0.99


def _quality(outline: Outline) -> float:
    return outline.prediction.quality if outline.prediction.visible and outline.mask.area else 0.0
