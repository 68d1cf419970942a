"""The tracks of a span's objects, as the cache keeps them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
import torch.nn.functional as F

from coparse import settings
from coparse.describe.networks import Networks
from coparse.describe.patches import Patches
from coparse.describe.spans import Timeline
from coparse.networks.detector import Detection, detector_classes
from coparse.objects.finder import Finder, Sample
from coparse.objects.masks import GRID, Mask
from coparse.objects.segmenter import Segmenter
from coparse.system.devices import exclusive

THRESHOLD = 0.7  # the least score of a detection
VIEWS = 3.84  # the detector sees a frame at the area of this many of SAM's views
STILL = 1.4  # a lone frame's objects cost no tracking, so their views may be this much larger


@dataclass(frozen=True)
class Tracks:
    """A row of the first four for each mask, and of the others for each track."""

    owners: np.ndarray  # its track
    positions: np.ndarray  # its frame's place in the span
    windows: np.ndarray  # (masks, 4)
    codes: np.ndarray  # (masks, GRID, GRID)
    born: np.ndarray  # the position on which it was proposed
    votes: np.ndarray  # (tracks, the detector's classes): each one's mean score on the frames that the detector saw

    def at(self, position: int) -> dict[int, Mask]:
        """The masks on one frame, by track."""
        return {int(self.owners[row]): self._mask(row) for row in np.flatnonzero(self.positions == position)}

    def of(self, track: int) -> dict[int, Mask]:
        """One track's masks, by position."""
        return {int(self.positions[row]): self._mask(row) for row in np.flatnonzero(self.owners == track)}

    def _mask(self, row: np.intp) -> Mask:
        return Mask(self.windows[row], self.codes[row])


def sample_keyframes(
    timeline: Timeline, patches: Patches, objectness: np.ndarray, wanted: float, large: bool
) -> list[Sample]:
    """About that many keyframes, evenly, and at most every other one. Of a large source, the middle one is tiled."""
    keys = len(timeline.keyframes)
    count = max(min(round(wanted), math.ceil(keys / 2)), 1)
    features = F.normalize(patches.features(), dim=-1).numpy()
    chosen = ((np.arange(count) + 0.5) * keys / count).astype(int)
    tiled = chosen[count // 2] if large else -1
    return [Sample(int(timeline.keyframes[key]), features[key], objectness[key], key == tiled) for key in chosen]


def find_tracks(
    frames: Sequence[np.ndarray], samples: Sequence[Sample], options: settings.Objects, networks: Networks
) -> Tracks:
    def detect(picture: np.ndarray) -> list[Detection]:
        if not options.detector:
            return []
        with torch.no_grad(), exclusive(networks.device):
            image = torch.from_numpy(picture).permute(2, 0, 1)[None].to(networks.device, networks.dtype) / 255
            return networks.get("detector")(image, THRESHOLD, VIEWS * options.side**2)

    side = options.side if len(frames) > 1 else min(32 * round(STILL * options.side / 32), 1024)
    tracks = Finder(frames, detect, Segmenter(networks.get("sam"), side), options.drift, options.most).find(samples)
    votes = np.zeros((len(tracks), len(detector_classes(options.detector)) if options.detector else 0), np.float32)
    for row, track in zip(votes, tracks, strict=True):
        seen = max(sum(sample.at in track.masks for sample in samples), 1)
        if any(
            sample.tiled and sample.at == track.born for sample in samples
        ):  # others might not show so small a thing
            seen = max(len(track.votes), 1)
        for category, score in track.votes:
            row[category] = min(row[category] + score / seen, 1)
    masks = [mask for track in tracks for mask in track.masks.values()]
    return Tracks(
        owners=np.repeat(np.arange(len(tracks)), [len(track.masks) for track in tracks]),
        positions=np.array([at for track in tracks for at in track.masks], int),
        windows=np.array([mask.window for mask in masks]).reshape(-1, 4),
        codes=np.array([mask.codes for mask in masks], np.int8).reshape(-1, GRID, GRID),
        born=np.array([track.born for track in tracks], int),
        votes=votes,
    )
