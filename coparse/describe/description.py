"""A video's description, read lazily from the cache, one span at a time."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from coparse.describe.cache import Arrays, load
from coparse.describe.looks import nearest_looks, text_scores
from coparse.describe.patches import unit_features
from coparse.describe.pooling import pool
from coparse.describe.rows import Rows
from coparse.system.workers import remembered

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

    @remembered
    def indices(self) -> np.ndarray:
        """Each frame's index in the source."""
        return load(self.path("motion"), "indices")["indices"]

    @remembered
    def keys(self) -> np.ndarray:
        """The keyframes' positions."""
        return load(self.path("motion"), "keys")["keys"]

    @remembered
    def continues(self) -> bool:
        """Whether the first frame is also the last of the span before."""
        return bool(load(self.path("motion"), "continues")["continues"])

    @remembered
    def motion(self) -> Arrays:
        """See Motion.record."""
        return load(self.path("motion"), "keys", "moves", "trust")

    def picture(self, keyframe: int) -> np.ndarray:
        """A keyframe, at the working size."""
        return np.asarray(cv2.imdecode(self._pictures[f"picture{keyframe}"], cv2.IMREAD_COLOR_RGB))

    @remembered
    def _pictures(self) -> Arrays:
        return load(self.path("motion"), *(f"picture{number}" for number in range(len(self.keys))))

    @remembered
    def ids(self) -> np.ndarray:
        """(frames, h, w) supervoxel ids, from 0."""
        return load(self.path("supervoxels"))["ids"]

    @remembered
    def patches(self) -> Arrays:
        """See describe_patches."""
        return load(self.path("patches"))

    @remembered
    def pooling(self) -> Arrays:
        """See pooling_weights."""
        return load(self.path("pooling"))

    def patch_rows(self, words: Tensor) -> Rows:
        """The patches of all the keyframes, scored against (words, dim) text embeddings."""
        return self._rows(words, lambda values: values)

    def region_rows(self, words: Tensor, regions: np.ndarray) -> Rows:
        """The same for the chosen supervoxels."""
        rows = self._rows(words, lambda values: pool(values, self.pooling, regions))
        if self.has("vgg"):
            return replace(rows, features=torch.from_numpy(load(self.path("vgg"))["features"][regions]).float())
        return replace(rows, features=F.normalize(rows.features, dim=1))

    def _rows(self, words: Tensor, mean: Callable[[Tensor], Tensor]) -> Rows:
        """mean turns the values of all patches into those of the rows."""
        features = unit_features(self.patches)
        classes = text = mean(features[:, :0])
        if self.has("classes"):
            classes = mean(torch.from_numpy(load(self.path("classes"))["classes"]).flatten(0, 2).float())
        if self.has("looks"):
            looks = load(self.path("looks"))
            text = text_scores(mean(nearest_looks(features, looks)), looks, words)
        return Rows(mean(features), classes, text)
