"""A video's description, read lazily from the cache, one span at a time."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from coparse.describe.cache import Arrays, load
from coparse.describe.looks import text_scores
from coparse.describe.patches import features_of
from coparse.describe.pooling import pool
from coparse.describe.rows import Rows

SECTION_FRAMES, SECTION_SPANS = 400, 10


@dataclass(frozen=True)
class Description:
    """keys names the entry of each stage in folder. A stage that the settings leave out has none."""

    folder: Path
    keys: Mapping[str, str]
    only: range | None = None  # the spans of one section, and not the whole video's

    @property
    def outline(self) -> Path:
        return self.folder / f"outline-{self.keys['outline']}.npz"

    def spans(self) -> Iterator["Span"]:
        return (Span(self, number) for number in self.only or range(int(load(self.outline)["spans"])))

    def sections(self) -> list["Description"]:
        """Runs of spans that are short enough for a sample of their regions to miss nothing. Most clips are one."""
        starts, frames, spans = [0], 0, 0
        for span in self.spans():
            frames, spans = frames + len(span.indices), spans + 1
            if frames > SECTION_FRAMES or spans > SECTION_SPANS:
                starts.append(span.number)
                frames, spans = len(span.indices), 1
        return [replace(self, only=range(*ends)) for ends in pairwise([*starts, span.number + 1])]


@dataclass(frozen=True)
class Span:
    """Up to 128 frames of one shot. What is read stays in memory for as long as this object does."""

    description: Description
    number: int

    def path(self, stage: str) -> Path:
        return self.description.folder / f"{stage}-{self.description.keys[stage]}-{self.number}.npz"

    def has(self, stage: str) -> bool:
        return stage in self.description.keys

    @cached_property
    def indices(self) -> np.ndarray:
        """Each frame's index in the source."""
        return load(self.path("motion"), "indices")["indices"]

    @cached_property
    def continues(self) -> bool:
        """Whether the first frame is also the last of the span before."""
        return bool(load(self.path("motion"), "continues")["continues"])

    @cached_property
    def motion(self) -> Arrays:
        """See Motion.record."""
        return load(self.path("motion"), "keys", "moves", "trust")

    def picture(self, keyframe: int) -> np.ndarray:
        """A keyframe, at the working size."""
        (packed,) = load(self.path("motion"), f"picture{keyframe}").values()
        return np.asarray(cv2.imdecode(packed, cv2.IMREAD_COLOR_RGB))

    @cached_property
    def ids(self) -> np.ndarray:
        """(frames, h, w) supervoxel ids, from 0."""
        return load(self.path("supervoxels"))["ids"]

    @cached_property
    def patches(self) -> Arrays:
        """See describe_patches."""
        return load(self.path("patches"))

    @cached_property
    def pooling(self) -> Arrays:
        """See pooling_weights."""
        return load(self.path("pooling"))

    def patch_rows(self, words: Tensor) -> Rows:
        """The patches of all the keyframes, scored against (words, dim) text embeddings."""
        features = F.normalize(features_of(self.patches).flatten(0, 2), dim=1)
        classes = text = features[:, :0]
        if self.has("classes"):
            classes = torch.from_numpy(load(self.path("classes"))["classes"]).flatten(0, 2).float()
        if self.has("looks"):
            text = text_scores(features, load(self.path("looks")), words)
        return Rows(features, classes, text)

    def region_rows(self, words: Tensor, regions: np.ndarray) -> Rows:
        """The same for the chosen supervoxels."""
        patches = self.patch_rows(words)
        if self.has("vgg"):
            features = torch.from_numpy(load(self.path("vgg"))["features"][regions]).float()
        else:
            features = F.normalize(pool(patches.features, self.pooling, regions), dim=1)
        return Rows(features, pool(patches.classes, self.pooling, regions), pool(patches.text, self.pooling, regions))
