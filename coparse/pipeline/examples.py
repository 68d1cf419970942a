"""Pictures of the representatives, for the report."""

from collections import ChainMap, Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache

import cv2
import numpy as np

from coparse.describe.describer import Describer
from coparse.describe.description import Span
from coparse.labellers.base import Bag, Learned
from coparse.media.images import resize, resize_quickly
from coparse.media.video import Video
from coparse.results.records import Example
from coparse.system.workers import parallel

SIDE = 112
EXAMPLES = 10  # for each label


def draw_examples(learned: Learned, sample: Mapping[Video, Bag], describer: Describer) -> list[Example]:
    """Each label's first representatives. Those of one span are drawn together, to read it once."""
    videos, shown = list(sample), Counter[int]()
    wanted: dict[tuple[Video, int], list[tuple[int, int, int]]] = defaultdict(list)
    for rank, (label, bag, row) in enumerate(learned.examples):
        shown[label] += 1
        if label and shown[label] <= EXAMPLES:
            number, region = sample[videos[bag]].places[row].tolist()
            wanted[videos[bag], number].append((rank, label, region))

    def draw(place: tuple[Video, int]) -> dict[int, Example]:
        (video, number), (ranks, labels, regions) = place, zip(*wanted[place], strict=True)
        pictures = _pictures_of(Span(describer.description(video), number), regions)
        return {
            rank: Example(label, video.name, video.frame_name(index), picture)
            for rank, label, (index, picture) in zip(ranks, labels, pictures, strict=True)
        }

    examples = ChainMap(*parallel(draw, wanted))
    return [examples[rank] for rank in sorted(examples)]


def _pictures_of(span: Span, regions: Sequence[int]) -> Iterator[tuple[int, np.ndarray]]:
    """For each region: a frame's index, and a square cut from it in which the region's patches are outlined."""
    pooling, keyframe = span.pooling, cache(span.pictures.decode)
    for region in regions:
        entries = slice(*pooling.starts[region : region + 2])
        weights = np.zeros(span.patches.shape, np.float32)
        weights.flat[pooling.columns[entries]] = pooling.weights[entries]
        number = int(weights.sum(axis=(1, 2)).argmax())
        yield int(span.timeline.indices[span.timeline.keyframes[number]]), _outlined(keyframe(number), weights[number])


def _outlined(picture: np.ndarray, weights: np.ndarray) -> np.ndarray:
    height, width = picture.shape[:2]
    strength = resize(weights, (height, width))
    inside = (strength >= strength.max() / 3).view(np.uint8)
    left, top, wide, tall = cv2.boundingRect(inside)
    side = min(max(2 * wide, 2 * tall, height // 2, 1), height, width)
    y, x = np.clip([top + (tall - side) // 2, left + (wide - side) // 2], 0, [height - side, width - side])
    square = np.s_[y : y + side, x : x + side]
    shown, mask = (resize_quickly(each, (SIDE, SIDE)) for each in (picture[square], 255 * inside[square]))
    outline = cv2.findContours(mask // 128, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
    for colour, thickness in (((0, 0, 0), 3), ((255, 255, 255), 1)):
        cv2.drawContours(shown, outline, -1, colour, thickness, cv2.LINE_AA)
    return shown
