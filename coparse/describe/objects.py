"""What each of a span's objects looks like, and where it begins and ends. Its masks are kept apart, being large."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import combinations_with_replacement

import numpy as np
import torch
import torch.nn.functional as F

from coparse.describe.networks import Networks
from coparse.describe.patches import Patches
from coparse.describe.spans import Timeline
from coparse.describe.tracks import Tracks
from coparse.networks.siglip import DIM, SIDE
from coparse.objects.masks import Mask, centre_of, crop, sides_of
from coparse.system.workers import parallel

MARGIN = 1.15  # a crop's side, over its object's longer one
SHARE = 0.7  # of the side of SAM's views, which no crop exceeds
SMALLEST = 128  # pixels across the crop of a small object, which costs a third of a full one


@dataclass(frozen=True)
class Objects:
    """A row for each track."""

    cover: np.ndarray  # (n, keyframes, h, w) uint8: its share of each patch, out of 255
    embeddings: np.ndarray  # (n, dim): SigLIP's, of the object alone. Without text scores, dim is 0
    features: np.ndarray  # (n, dim): the backbone's mean under it, of unit length
    shared: np.ndarray  # (n, n): the share of the frame in both of two, summed over the keyframes
    areas: np.ndarray  # (n,): its share of the frame, summed over the frames
    ends: np.ndarray  # (n, 2): the first and last positions at which it is in view
    boxes: np.ndarray  # (n, 2, 4): its boxes there
    votes: np.ndarray  # see Tracks


def describe_objects(
    tracks: Tracks,
    frames: Callable[[], Sequence[np.ndarray]],
    timeline: Timeline,
    patches: Patches,
    networks: Networks | None,
    side: int,
) -> Objects:
    """Without networks, nothing is embedded. side is that of SAM's views."""
    count, keys = len(tracks.born), timeline.keyframes
    cover, embeddings = np.zeros((count, *patches.shape), np.uint8), np.zeros((count, DIM if networks else 0), np.half)
    areas, ends, boxes = np.zeros(count), np.zeros((count, 2), int), np.zeros((count, 2, 4))

    def describe(track: int) -> None:
        masks, born = tracks.of(track), int(tracks.born[track])
        for key in np.flatnonzero(np.isin(keys, list(masks))):
            cover[track, key] = np.ceil(255 * masks[keys[key]].cover(patches.shape[1:]).clip(0, 1))
        areas[track], ends[track] = sum(mask.area for mask in masks.values()), (min(masks), max(masks))
        boxes[track] = masks[min(masks)].box, masks[max(masks)].box
        if networks:
            image = torch.from_numpy(alone(pictures[born], masks[born], min(SHARE * side, SIDE))).permute(2, 0, 1)[None]
            embeddings[track] = networks.run(networks.get("picture_tower").whole, image)[0].cpu().numpy()

    pictures = frames() if networks and count else ()
    list(
        map(describe, range(count)) if networks and networks.device.type == "mps" else parallel(describe, range(count))
    )
    features = F.normalize(torch.from_numpy(cover).flatten(1).float() ** 2 @ patches.unit_features()).numpy()
    shared = np.zeros((count, count))
    for key in keys:
        for (one, mask), (other, theirs) in combinations_with_replacement(tracks.at(key).items(), 2):
            shared[one, other] = shared[other, one] = shared[one, other] + mask.shared(theirs)
    return Objects(cover, embeddings, features, shared, areas, ends, boxes, tracks.votes)


def alone(picture: np.ndarray, mask: Mask, most: float) -> np.ndarray:
    """A square round an object, mid-grey outside it. SigLIP would otherwise name the scene, or a rider's horse."""
    limits = np.array(picture.shape[1::-1])
    across = MARGIN * (sides_of(mask.box) * limits).max()
    window = np.concatenate([centre_of(mask.box) - across / 2 / limits, centre_of(mask.box) + across / 2 / limits])
    side = max(32 * round(min(1.3 * across, most) / 32), SMALLEST)
    size = side, side
    return np.where(mask.over(window, size)[..., None] > 0, crop(picture, window, size), np.uint8(128))
