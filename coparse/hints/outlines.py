"""SAM's part in a hint: outline what a prompt points at, and follow that. Answers are cached by what they came from."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import cv2
import numpy as np
import torch
import torch.nn.functional as F

from coparse.describe.cache import is_whole, key, load, store
from coparse.describe.describer import Describer
from coparse.describe.description import Span
from coparse.hints.prompts import Prompt
from coparse.media.video import Video
from coparse.objects.masks import GRID, Mask, box_round, sides_of, window_round
from coparse.objects.segmenter import Outline, Point, Segmenter, View
from coparse.objects.tracking import Tracker

FRAME = np.array([0.0, 0.0, 1.0, 1.0])
SIDE = 512  # of the view of a whole frame, in which the object is chosen. A closer view then outlines it
ALIKE = 0.3  # the cosine with a clicked patch, less the frame's mean, of what may be the same thing


@dataclass(frozen=True)
class Stored:
    positions: np.ndarray
    windows: np.ndarray
    codes: np.ndarray


@dataclass(frozen=True)
class Outliner:
    """For one video. A hasty one tracks nothing, and takes no closer view, unless the cache has the answer."""

    describer: Describer
    video: Video
    hasty: bool = False
    _views: dict[int, tuple[np.ndarray, View]] = field(default_factory=dict)  # the last frame's

    def view(self, index: int) -> tuple[np.ndarray, View]:
        """A frame, and SAM's view of all of it."""
        if not (seen := self._views.get(index)):
            (picture,) = self.describer.detailed(self.video, [index])
            self._views.clear()
            seen = self._views[index] = picture, replace(self._segmenter, side=SIDE).view(picture, FRAME)
        return seen

    def outline(self, prompt: Prompt, span: Span, at: int, mended: Sequence[Mask]) -> Mask:
        """mended holds what the object is so far on this frame."""
        if prompt.drawn and prompt.box is None and not mended:
            return prompt.drawn

        def roughly() -> dict[int, Mask]:
            return {at: _drawn_on(self._choose(prompt, span, at, mended), prompt)}

        def closely() -> dict[int, Mask]:
            rough = None if prompt.box is not None else roughly()[at]
            box = rough.box if rough else prompt.box
            assert box is not None
            picture = self.view(prompt.frame)[0] if rough else self.describer.detailed(self.video, [prompt.frame])[0]
            view = self._segmenter.view(picture, window_round(box, picture.shape[:2]))
            near = [
                point for point in prompt.outside if (view.window[:2] < point).all() and (point < view.window[2:]).all()
            ]
            close = _drawn_on(self._segmenter.prompt(view, box, prompt.inside, near)[0].mask, prompt)
            return {at: rough if rough and rough.area and close.iou(rough) < 0.5 else close}

        source = prompt.inside, prompt.outside, np.array(prompt.box).tolist(), at
        return self._cached(span, source, [prompt.drawn, prompt.removed, *mended], closely, roughly)[at]

    def follow(self, span: Span, at: int, mask: Mask) -> dict[int, Mask]:
        """The object that has this mask at a position, wherever it is in view in the span."""
        indices = span.timeline.indices

        def track() -> dict[int, Mask]:
            frames, segmenter = self.describer.detailed(self.video, indices.tolist()), self._segmenter
            view = segmenter.view(frames[at], window_round(mask.box, frames[at].shape[:2]))
            found = segmenter.prompt(view, mask.box)[0].prediction
            logits = torch.from_numpy(mask.over(view.window, (view.side // 4, view.side // 4))).to(found.logits)
            start = Outline(view, replace(found, logits=logits), mask)
            return Tracker(frames, segmenter, self.describer.objects.drift).follow(at, start, lambda *_: False)

        if len(indices) == 1:
            return {at: mask}
        return self._cached(span, at, [mask], track, lambda: {at: mask})

    def _choose(self, prompt: Prompt, span: Span, at: int, mended: Sequence[Mask]) -> Mask:
        """Of SAM's answers, the one that obeys the points, and is most like the object so far or what was clicked."""
        ask, view, grid = self._segmenter.prompt, self.view(prompt.frame)[1], span.patches.shape[1:]
        if prompt.box is not None:
            return ask(view, prompt.box, prompt.inside, prompt.outside)[0].mask
        inside = prompt.inside or [_farthest(mended[0], prompt.outside)]
        answers = ask(view, None, inside[:1])
        if len(inside) > 1 or prompt.outside:
            answers += ask(view, None, inside, prompt.outside)
        if mended:
            box = box_round(np.concatenate([np.ravel(inside), *(mask.box for mask in mended)]))
            answers += ask(view, box, inside, prompt.outside)
            expected = np.max([mask.cover(grid) for mask in mended], axis=0)
        else:
            features = torch.from_numpy(span.patches.codes[np.abs(span.timeline.keyframes - at).argmin()]).float()
            features = F.normalize(features - features.mean(dim=(0, 1)), dim=2)
            columns, rows = (np.array(inside) * grid[::-1]).astype(int).T
            expected = ((features @ features[rows, columns].T).amax(dim=2) > ALIKE).numpy()

        def worth(answer: Outline) -> float:
            mask, cover = answer.mask, answer.mask.cover(grid)
            faults = sum(not holds(mask, each) for each in inside) + sum(holds(mask, each) for each in prompt.outside)
            likeness = np.minimum(cover, expected).sum() / np.maximum(cover, expected).sum().clip(1e-6)
            return float(answer.prediction.quality * (likeness * depth(mask, inside) ** 0.5) ** 0.5 - faults)

        return max(answers, key=worth).mask

    def _cached(
        self,
        span: Span,
        source: object,
        masks: Sequence[Mask | None],
        compute: Callable[[], dict[int, Mask]],
        guess: Callable[[], dict[int, Mask]],
    ) -> dict[int, Mask]:
        shapes = [mask and (mask.window.tolist(), hashlib.sha256(mask.codes.tobytes()).hexdigest()) for mask in masks]
        name = key(span.description.keys["tracks"], source, shapes)
        if is_whole(path := span.description.folder / f"hint-{name}-{span.number}.zip"):
            kept = load(path, Stored)
            return dict(zip(kept.positions.tolist(), map(Mask, kept.windows, kept.codes), strict=True))
        if self.hasty:
            return guess()
        found = compute()
        arrays = zip(*((at, mask.window, mask.codes) for at, mask in found.items()), strict=True)
        with self.describer.cache.writing(self.video.fingerprint):
            store(path, Stored(*map(np.array, arrays)), compress=True)
        return found

    @property
    def _segmenter(self) -> Segmenter:
        return Segmenter(self.describer.networks.get("sam"), self.describer.objects.side)


def depth(mask: Mask, points: Sequence[Point]) -> float:
    """How deep the deepest point lies in a mask, from 0 outside it to 1 in its middle."""
    depths = cv2.distanceTransform(np.pad(mask.codes > 0, 1).view(np.uint8), cv2.DIST_L2, 3)
    places = np.floor((np.array(points) - mask.window[:2]) / sides_of(mask.window) * GRID).astype(int)
    columns, rows = (places + 1).clip(0, GRID + 1).T
    return float(depths[rows, columns].max() / max(depths.max(), 1))


def holds(mask: Mask, point: Point) -> bool:
    return depth(mask, [point]) > 0


def _farthest(mask: Mask, points: Sequence[Point]) -> Point:
    """The point that is surely in a mask, and furthest from some others."""
    places = (np.argwhere(mask.codes >= 0.9 * mask.codes.max())[:, ::-1] + 0.5) / GRID
    places = mask.window[:2] + places * sides_of(mask.window)
    gaps = np.linalg.norm(places[:, None] - np.array(points), axis=2).min(axis=1)
    x, y = places[gaps.argsort()[3 * len(gaps) // 4]].tolist()
    return x, y


def _drawn_on(mask: Mask, prompt: Prompt) -> Mask:
    """The mask with the prompt's areas added and taken away, and cut to its box."""
    logits, size = mask.logits, (GRID, GRID)
    if prompt.drawn:
        logits = np.maximum(logits, prompt.drawn.over(mask.window, size))
    if prompt.removed:
        logits = np.minimum(logits, -prompt.removed.over(mask.window, size))
    if prompt.box is not None:
        logits = np.minimum(logits, Mask(prompt.box, np.full(size, 127, np.int8)).over(mask.window, size))
    return Mask.of(mask.window, logits)
