"""A video's description, read lazily from the cache, one span at a time."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from coparse.describe.cache import load
from coparse.describe.motion import Motion
from coparse.describe.objects import Objects
from coparse.describe.patches import Patches
from coparse.describe.pictures import Pictures
from coparse.describe.pooling import Pooling, pool
from coparse.describe.prototypes import Prototypes
from coparse.describe.rows import Rows
from coparse.describe.spans import Timeline
from coparse.describe.tracks import Tracks
from coparse.system.workers import remembered

SECTION_FRAMES, SECTION_SPANS = 400, 10


@dataclass(frozen=True)
class Description:
    """keys names the entry of each stage in folder. A stage that the settings leave out has none."""

    folder: Path
    keys: Mapping[str, str]
    only: range | None = None  # the spans of one section, and not the whole video's

    @property
    def span_count(self) -> Path:
        """The entry that is written last, once every span is described."""
        return self.folder / f"spans-{self.keys['spans']}.zip"

    def spans(self) -> Iterator["Span"]:
        return (Span(self, number) for number in self.only or range(load(self.span_count, int)))

    @remembered
    def places(self) -> dict[int, tuple[int, int, int]]:
        """By each labelled frame's index: the span, position and index of the frame that it is painted from."""
        return {
            index: (span.number, at, int(span.timeline.indices[at]))
            for span in self.spans()
            for index, at in span.timeline.shown().items()
        }

    def sections(self) -> list["Description"]:
        """Runs of spans that are short enough for a sample of their regions to miss nothing. Most clips are one."""
        starts, frames, spans = [0], 0, 0
        for span in self.spans():
            frames, spans = frames + len(span.timeline.indices), spans + 1
            if frames > SECTION_FRAMES or spans > SECTION_SPANS:
                starts.append(span.number)
                frames, spans = len(span.timeline.indices), 1
        return [replace(self, only=range(*ends)) for ends in pairwise([*starts, span.number + 1])]


@dataclass(frozen=True)
class Span:
    """Up to 128 frames of one shot. What is read stays in memory for as long as this object does."""

    description: Description
    number: int

    def path(self, stage: str) -> Path:
        return self.description.folder / f"{stage}-{self.description.keys[stage]}-{self.number}.zip"

    def has(self, stage: str) -> bool:
        return stage in self.description.keys

    @remembered
    def timeline(self) -> Timeline:
        return load(self.path("timeline"), Timeline)

    @remembered
    def motion(self) -> Motion:
        return load(self.path("motion"), Motion)

    @remembered
    def pictures(self) -> Pictures:
        return load(self.path("pictures"), Pictures)

    @remembered
    def ids(self) -> np.ndarray:
        """(frames, h, w) supervoxel ids, from 0."""
        return load(self.path("supervoxels"), np.ndarray)

    @remembered
    def patches(self) -> Patches:
        return load(self.path("patches"), Patches)

    @remembered
    def pooling(self) -> Pooling:
        return load(self.path("pooling"), Pooling)

    @remembered
    def classes(self) -> np.ndarray:
        """The classifier's (keyframes, h, w, classes) probabilities."""
        return load(self.path("classes"), np.ndarray)

    @remembered
    def tracks(self) -> Tracks:
        return load(self.path("tracks"), Tracks)

    @remembered
    def objects(self) -> Objects:
        return load(self.path("objects"), Objects)

    def patch_rows(self, words: Tensor) -> Rows:
        """The patches of all the keyframes, scored against (words, dim) text embeddings."""
        return self._rows(words, lambda values: values)

    def region_rows(self, words: Tensor, regions: np.ndarray) -> Rows:
        """The same for the chosen supervoxels."""
        rows = self._rows(words, lambda values: pool(values, self.pooling, regions))
        if self.has("vgg"):
            return replace(rows, features=torch.from_numpy(load(self.path("vgg"), np.ndarray)[regions]).float())
        return replace(rows, features=F.normalize(rows.features, dim=1))

    def object_rows(self, words: Tensor, tracks: np.ndarray) -> Rows:
        """The same for the chosen tracks. A patch that is only partly inside counts for little."""
        weights = F.normalize(torch.from_numpy(self.objects.cover[tracks]).flatten(1).float() ** 2, p=1, dim=1)
        rows = self._rows(words, lambda values: weights @ values)
        return replace(rows, features=F.normalize(rows.features, dim=1))

    def _rows(self, words: Tensor, mean: Callable[[Tensor], Tensor]) -> Rows:
        """mean turns the values of all patches into those of the rows."""
        features = self.patches.unit_features()
        classes = text = mean(features[:, :0])
        if self.has("classes"):
            classes = mean(torch.from_numpy(self.classes).flatten(0, 2).float())
        if self.has("prototypes"):
            prototypes = load(self.path("prototypes"), Prototypes)
            text = prototypes.text_scores(mean(prototypes.assign(features)), words)
        return Rows(mean(features), classes, text)
