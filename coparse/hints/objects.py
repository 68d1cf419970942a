"""This object: a video's tracks, once its hints have named, mended, merged, split and deleted them."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import count, islice
from threading import Lock

import numpy as np

from coparse.annotations.hints import Hint, group_labels
from coparse.describe.description import Span
from coparse.describe.identities import Identities
from coparse.describe.sizes import with_area
from coparse.hints.outlines import Outliner, depth, holds
from coparse.hints.prompts import Prompt, prompts_of
from coparse.labellers.base import Named
from coparse.objects.masks import Mask, box_iou, union

SAME, RIGHT = 0.6, 0.85  # the IoUs with a hint's outline at which a track is its object's, and needs no mending
CENTRAL = 0.4  # scenery that is drawn less deep in an object is about its rim, and does not undo it
MOST = 48  # prompts with no group in one span. Further hints are obeyed and learned from, but not outlined
PIXELS = 400_000  # at which hints are read


@dataclass(eq=False)
class Seed:
    """A hint's outline, as it enters each span that it has been followed to: a position and a mask, or None."""

    span: int
    entries: dict[int, tuple[int, Mask] | None]
    lock: Lock = field(default_factory=Lock)


@dataclass(eq=False)
class Piece:
    """A stretch of one object. A frame has its mask from the nearest hinted frame's seed, or else as it was found."""

    number: int
    found: int | None  # the id that the run gave it
    label: int | None = None  # None until a hint names it
    group: int | None = None
    first: int = 0
    end: float = np.inf
    seeds: dict[int, Seed | None] = field(default_factory=dict)  # by hinted frame. None keeps the found track


class HintedObjects:
    """named gives the objects that the tags name in a span. names are the labels that may be an individual's."""

    def __init__(
        self,
        hints: Mapping[int, Sequence[Hint]],
        outliner: Outliner,
        spans: Callable[[int], Span],
        identities: Identities,
        named: Callable[[int], Mapping[int, Named]],
        things: Container[int],
        names: Container[int],
    ) -> None:
        self.outliner, self.spans, self.identities, self.named = outliner, spans, identities, named
        self.things, self.names = things, names
        self.pieces: list[Piece] = []  # those that hints are about
        self.outlines: dict[int, dict[Piece, Mask]] = defaultdict(dict)  # on the hinted frames
        self._numbers = count(max((number for ids in identities for number in ids), default=0) + 1)
        labels, left = group_labels(hint for each in hints.values() for hint in each), Counter[int]()
        ends = [int(span.timeline.indices[-1]) for span in outliner.describer.description(outliner.video).spans()]
        size = min(outliner.video.size, with_area(outliner.video.size, PIXELS))
        for frame in sorted(hints):
            number = bisect_left(ends, frame)
            own = [hint for hint in hints[frame] if hint.group is not None or left[number] < MOST]
            for prompt in islice(prompts_of(own, labels, size, things), MOST + len(own)) if own else ():
                left[number] += prompt.group is None
                self._apply(prompt, spans(number))

    def ids(self, span: Span) -> list[int]:
        """The id that the run gives each track. Several may be parts of one object."""
        named = self.named(span.number)
        return [(number in named and named[number].number) or number for number in self.identities[span.number]]

    def masks(self, piece: Piece, span: Span) -> dict[int, Mask]:
        """By position."""
        tracks = [span.tracks.of(track) for track, number in enumerate(self.ids(span)) if number == piece.found]
        masks = {at: union([each[at] for each in tracks if at in each]) for at in set().union(*tracks)}
        within = {
            at: index for at, index in enumerate(span.timeline.indices.tolist()) if piece.first <= index < piece.end
        }
        nearest = {at: min(piece.seeds, key=lambda frame: abs(frame - index)) for at, index in within.items()}
        for frame in set(nearest.values()):
            if seed := piece.seeds[frame]:
                masks |= {at: mask for at, mask in self._follow(seed, span.number).items() if nearest.get(at) == frame}
        return {at: mask for at, mask in masks.items() if at in within}

    def _follow(self, seed: Seed, number: int) -> dict[int, Mask]:
        """Each span of a shot takes the object over from its neighbour, on the frame that they share."""
        step = 1 if number > seed.span else -1
        with seed.lock:
            for here in range(seed.span, number, step):
                if here + step not in seed.entries:
                    entry, mask = seed.entries[here], None
                    if entry and self.spans(max(here, here + step)).timeline.continues:
                        last = len(self.spans(min(here, here + step)).timeline.indices) - 1
                        mask = self.outliner.follow(self.spans(here), *entry).get(last if step > 0 else 0)
                    seed.entries[here + step] = (0 if step > 0 else last, mask) if mask else None
            entry = seed.entries[number]
            return self.outliner.follow(self.spans(number), *entry) if entry else {}

    def _apply(self, prompt: Prompt, span: Span) -> None:
        at, here = int(span.timeline.indices.searchsorted(prompt.frame)), self._in_view(prompt, span)
        named = {each.number or number: each.label for number, each in self.named(span.number).items()}
        shown = {piece: piece.label or named[piece.number] for piece in here if piece.label or piece.number in named}
        under = [next((piece for piece in shown if holds(here[piece], point)), None) for point in prompt.inside]
        touched, seed = _meant(prompt, here, under, prompt.label in self.names), None
        alike = [piece for piece in under if piece and shown[piece] == prompt.label and prompt.box is None]
        if not touched and alike and _obeys(prompt, [here[piece] for piece in alike]):
            return  # it says what is known
        is_object = prompt.label > 0 and (prompt.label in self.things or prompt.group is not None)
        central = any(piece and depth(here[piece], prompt.inside) > CENTRAL for piece in under)
        if not (touched or (central and not alike) or (is_object and (prompt.inside or prompt.box is not None))):
            return
        mended = [here[piece] for piece in touched if prompt.box is None]
        if not mended or (prompt.label and not _obeys(prompt, mended)):
            mask = self.outliner.outline(prompt, span, at, mended)
            overlaps = {piece: overlap for piece in here if (overlap := mask.iou(here[piece])) > SAME}
            match = max(overlaps, key=lambda piece: (piece in shown, overlaps[piece]), default=None)
            touched += [match] if match and match not in touched else []
            parted = any(holds(here[piece], point) for piece in alike for point in prompt.outside)
            if not (touched or parted) and any(mask.shared(here[piece]) > RIGHT * mask.area for piece in alike):
                return  # it is a part of an object that has this label
            right = match and touched == [match] and overlaps[match] > RIGHT and _obeys(prompt, [here[match]])
            if is_object and mask.area and not right:
                seed = Seed(span.number, {span.number: (at, mask)})
                touched = touched or [Piece(next(self._numbers), None)]
                here |= dict.fromkeys(touched, mask)
        for piece in touched:
            self.outlines[prompt.frame][self._claim(piece, prompt, seed)] = here[piece]

    def _in_view(self, prompt: Prompt, span: Span) -> dict[Piece, Mask]:
        """The pieces on a prompt's frame that no other prompt there is about, smallest first."""
        at, ids, found = int(span.timeline.indices.searchsorted(prompt.frame)), self.ids(span), defaultdict(list)
        for track, mask in span.tracks.at(at).items():
            if all(piece.found != ids[track] for piece in self.pieces):
                found[ids[track]].append(mask)
        here = {Piece(number, number): union(masks) for number, masks in found.items()}
        for piece in self.pieces:
            outline = self.outlines[prompt.frame].get(piece)
            if not (outline and _differs(piece, prompt)) and (seen := outline or self.masks(piece, span).get(at)):
                here[piece] = seen
        return dict(sorted(here.items(), key=lambda pair: pair[1].area))

    def _claim(self, piece: Piece, prompt: Prompt, seed: Seed | None) -> Piece:
        if piece.label is not None and _differs(piece, prompt):
            later = replace(piece, number=next(self._numbers), group=None, first=prompt.frame, seeds=dict(piece.seeds))
            piece.end, piece = prompt.frame, later
        if piece not in self.pieces:
            self.pieces.append(piece)
        if prompt.group is not None:
            piece.number = next((each.number for each in self.pieces if each.group == prompt.group), piece.number)
            piece.group = prompt.group
        latest = piece.seeds[max(piece.seeds)] if piece.seeds else None
        piece.label, piece.seeds[prompt.frame] = prompt.label, seed or latest
        return piece


def apart_from(masks: Mapping[int, Mask], others: Mapping[int, Mask]) -> dict[int, Mask]:
    """A track, less the frames on which it is of the same object as another."""
    near = (at for at in masks if at in others and box_iou(masks[at].box, others[at].box) > SAME / 2)
    same = {at for at in near if masks[at].iou(others[at]) > SAME}
    return {at: mask for at, mask in masks.items() if at not in same}


def _meant(prompt: Prompt, here: Iterable[Piece], under: Sequence[Piece | None], is_name: bool) -> list[Piece]:
    """The whole objects that a prompt is surely about. With no group, a click may mean a part, as a hat of a person."""
    if prompt.group is None:
        return [*filter(None, under)][:1] if is_name and prompt.box is None and not prompt.drawn else []
    own = [piece for piece in here if piece.group == prompt.group]
    return list(dict.fromkeys([*own, *filter(None, under if prompt.box is None else ())]))


def _differs(piece: Piece, prompt: Prompt) -> bool:
    """Whether an earlier hint has said that a piece is another object than a prompt's."""
    return piece.label != prompt.label or (None not in (piece.group, prompt.group) and piece.group != prompt.group)


def _obeys(prompt: Prompt, masks: Sequence[Mask]) -> bool:
    def held(points: Sequence[tuple[float, float]]) -> list[bool]:
        return [any(holds(mask, point) for mask in masks) for point in points]

    covered = not prompt.drawn or sum(prompt.drawn.shared(mask) for mask in masks) > RIGHT * prompt.drawn.area
    return covered and all(held(prompt.inside)) and not any(held(prompt.outside))
