"""Propose objects on a few frames of a span, outline each that has no track yet, and follow it both ways."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

import cv2
import numpy as np

from coparse.networks.detector import Detection
from coparse.objects.masks import Mask, box_iou, sides_of, window_round
from coparse.objects.saliency import Blob, saliency, strongest_blob
from coparse.objects.segmenter import Outline, Segmenter
from coparse.objects.tiles import Detect, detect_tiled
from coparse.objects.track import Track
from coparse.objects.tracking import Tracker
from coparse.system.workers import parallel

# Two masks are of one object if both they and their boxes have these IoUs. A rider's may hold most of the mount.
SAME_MASK, SAME_BOX = 0.6, 0.72
SURE_BOX = 0.8  # a detection with this IoU needs no outline to be matched to a track
BLOBS = 3  # the most that are outlined on one frame
POOR = 0.6  # SAM's estimate of an outline's IoU, below which a blob is dropped
HELD = 0.7  # as it is if this share of it lies in objects that are known


@dataclass(frozen=True)
class Sample:
    """A frame on which objects are proposed, with what its patches show."""

    at: int
    features: np.ndarray  # (h, w, dim), of unit length
    objectness: np.ndarray  # (h, w)
    tiled: bool  # whether small objects are sought too


@dataclass(frozen=True)
class Finder:
    """For one span. most bounds the detections of one frame."""

    frames: Sequence[np.ndarray]
    detect: Detect
    segmenter: Segmenter
    drift: float
    most: int
    tracks: list[Track] = field(default_factory=list)

    def find(self, samples: Iterable[Sample]) -> list[Track]:
        for sample in samples:
            here = [track for track in self.tracks if sample.at in track.masks]
            fresh = dict(self._detected(sample, here))
            fresh |= self._salient(sample, here)
            earlier = list(self.tracks)
            for track in list(parallel(self._follow, fresh.items())):
                self._add(track, earlier)
        return self.tracks

    def _detected(self, sample: Sample, here: list[Track]) -> Iterator[tuple[Track, Outline]]:
        """A detection of an object that is here already is one more vote on its class. New objects join `here`."""
        at, picture, unmatched, taken = sample.at, self.frames[sample.at], [], dict[Track, Detection]()
        detections = detect_tiled(self.detect, picture) if sample.tiled else self.detect(picture)
        for each in sorted(detections, key=_worth, reverse=True)[: self.most]:
            overlaps = {track: box_iou(np.array(each.box), track.masks[at].box) for track in here if track not in taken}
            if max(overlaps.values(), default=0) > SURE_BOX:
                taken[best := max(overlaps, key=overlaps.__getitem__)] = each
                best.votes.append((each.category, each.score))
            else:
                unmatched.append(each)

        def outline(each: Detection) -> Outline:
            box = np.array(each.box)
            view = self.segmenter.view(picture, window_round(box, picture.shape[:2]))
            return self.segmenter.prompt(view, box)[0]

        for each, found in zip(unmatched, parallel(outline, unmatched), strict=True):
            if not found.mask.area:
                continue
            track = _same(found.mask, at, (track for track in here if not _differ(each, taken.get(track, each))))
            if track is None:
                here.append(track := Track(at, {at: found.mask}))
                yield track, found
            taken.setdefault(track, each)
            track.votes.append((each.category, each.score))

    def _salient(self, sample: Sample, here: list[Track]) -> Iterator[tuple[Track, Outline]]:
        """Outline what stands out, apart from the objects that are here and the halo that features give them."""
        at, grid = sample.at, sample.objectness.shape
        salient, held = saliency(sample.features, sample.objectness), np.zeros(grid, np.float32)
        for track in here:
            held = np.maximum(held, track.masks[at].cover(grid))
        for _ in range(min(BLOBS, self.most // 2)):
            salient *= cv2.dilate((held > 0.3).view(np.uint8), cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))) == 0
            if (blob := strongest_blob(salient, sample.features)) is None:
                return
            salient *= ~blob.patches
            found = self._outline_blob(blob, self.frames[at])
            cover = found.mask.cover(grid)
            novel = np.minimum(cover, held).sum() < HELD * cover.sum() and not _same(found.mask, at, here)
            if novel and found.prediction.quality >= POOR:
                held = np.maximum(held, cover)
                here.append(track := Track(at, {at: found.mask}))
                yield track, found

    def _outline_blob(self, blob: Blob, picture: np.ndarray) -> Outline:
        """Of SAM's answers to the blob's box and to its peak, the one that is both sure and like the blob."""
        view = self.segmenter.view(picture, window_round(blob.box, picture.shape[:2]))
        answers = self.segmenter.prompt(view, blob.box, [blob.peak]) + self.segmenter.prompt(view, None, [blob.peak])

        def worth(answer: Outline) -> float:
            cover = answer.mask.cover(blob.patches.shape)
            likeness = np.minimum(cover, blob.patches).sum() / np.maximum(cover, blob.patches).sum()
            return float(answer.prediction.quality * likeness**0.5)

        return max(answers, key=worth)

    def _follow(self, fresh: tuple[Track, Outline]) -> Track:
        track, outline = fresh
        tracker = Tracker(self.frames, self.segmenter, self.drift)
        track.masks = tracker.follow(track.born, outline, lambda at, mask: bool(_same(mask, at, self.tracks)))
        return track

    def _add(self, track: Track, known: Sequence[Track]) -> None:
        """A track that has run into an earlier one is that object, found again. Its newer masks are the better.

        Two that were told apart on one frame stay apart, even if their masks run together later.
        """
        for at in (min(track.masks), max(track.masks)):
            if at != track.born and (earlier := _same(track.masks[at], at, known)):
                earlier.masks = dict(sorted((earlier.masks | track.masks).items()))
                earlier.votes += track.votes
                return
        self.tracks.append(track)


def _worth(detection: Detection) -> float:
    return detection.score * float(sides_of(np.array(detection.box)).prod()) ** 0.1


def _differ(one: Detection, other: Detection) -> bool:
    """Two classes in two boxes are two objects, even if SAM outlines both as one."""
    return one.category != other.category and box_iou(np.array(one.box), np.array(other.box)) < SAME_BOX


def _same(mask: Mask, at: int, tracks: Iterable[Track]) -> Track | None:
    near = [track for track in tracks if at in track.masks and box_iou(mask.box, track.masks[at].box) > SAME_BOX]
    overlaps = {track: mask.iou(track.masks[at]) for track in near}
    return max((track for track in near if overlaps[track] > SAME_MASK), key=overlaps.__getitem__, default=None)
