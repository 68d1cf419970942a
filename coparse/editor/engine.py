"""The editor's one seam with the pipeline. Importing it imports torch."""

from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from coparse.collection import Collection
from coparse.media.video import Video
from coparse.model import FORMAT, Model
from coparse.paint.painted import Painted
from coparse.paint.painter import Painter
from coparse.pipeline.job import Job
from coparse.pipeline.stages import SAMPLE_VIDEOS, Pipeline
from coparse.results.run import Run
from coparse.settings import Settings
from coparse.system.devices import library_threads, precompiled_attention
from coparse.system.progress import progress
from coparse.system.workers import cores, parallel

Tensors = Mapping[str, Tensor]

KEPT = 4  # results of learning from tags


class Engine:
    """Until it is closed, it holds torch's and OpenCV's threads as a run does, and keeps its videos in the cache.

    With exact, the model is what was learned from this collection.
    """

    def __init__(self, collection: Collection, exact: bool, settings: Settings, model: Model, keep: list[str]) -> None:
        self.model, self.settings = model, model.settings(settings)
        self._pipeline = Pipeline(collection, self.settings)
        self.first: Tensors = model.tensors(self._pipeline.describer.weights)  # what the run had learned
        self._from_tags: list[tuple[object, Tensors]] = []
        if exact and model.record["format"] == FORMAT:
            self._from_tags.append((self._basis(collection), self.first))
        self._earlier = model.folder.parent
        self._described: set[Video] = set()
        self._held = ExitStack()
        for context in (library_threads(1), precompiled_attention(), self._pipeline.cache.lease(keep)):
            self._held.enter_context(context)

    def close(self) -> None:
        self._held.close()

    def learned_in(self, run: Run) -> Tensors:
        return Model.open(run.path).tensors(self._pipeline.describer.weights)

    @staticmethod
    def same(one: Tensors, other: Tensors) -> bool:
        return one.keys() == other.keys() and all(torch.equal(one[key].cpu(), other[key].cpu()) for key in one)

    def learn(self, collection: Collection) -> Tensors:
        """What `infer` would learn. If only hints have changed, the default method need not learn from tags again."""
        pipeline, basis = self._on(collection), self._basis(collection)
        tensors = next((learned for each, learned in self._from_tags if each == basis), None)
        if tensors is None:
            self._describe(*collection.videos)
            sample = pipeline.sample(collection.videos)
            with library_threads(cores()), progress("Learning", 1):
                tensors = pipeline.labeller.learn(list(sample.values()), pipeline.task).tensors
            self._from_tags = [(basis, tensors), *self._from_tags[:KEPT]]
        self._describe(*(video for video in collection.videos if video.name in collection.hints))
        return pipeline.learn_hints(tensors, collection.videos)

    def painter(self, collection: Collection, video: Video, learned: Tensors) -> Painter:
        self._describe(video)
        return self._on(collection).painter(video, learned)

    def signature(self, collection: Collection, video: Video, learned: Tensors) -> str | None:
        self._describe(video)
        return self._on(collection).signature(video, learned)

    def sketch(self, collection: Collection, video: Video, learned: Tensors, index: int) -> Painted:
        self._describe(video)
        return self._on(collection).sketch(video, learned, index)

    def warm_up(self, collection: Collection, video: Video, learned: Tensors, index: int) -> None:
        self._describe(video)
        self._on(collection).warm_up(video, learned, index)

    def run(self, collection: Collection, out: Path, fixed: bool, report: bool, inputs: Mapping[str, Any]) -> Run:
        """The whole job, as `infer` does it. With fixed, nothing is learned."""
        settings = replace(self.settings, devices=1, num_nodes=1)
        return Job(collection, settings, out, self.model if fixed else None, report, inputs, self._earlier).run()

    def _on(self, collection: Collection) -> Pipeline:
        pipeline = self._pipeline.on(collection)
        _ = pipeline.task  # its names are embedded once, before threads want them
        self._pipeline = pipeline.on(collection)
        return pipeline

    def _basis(self, collection: Collection) -> object:
        """All that learning from tags depends on. Of very many videos, those with hints are sampled first."""
        hinted = set(collection.hints) if len(collection.videos) > SAMPLE_VIDEOS else None
        return collection.legend, collection.tags, collection.hints if self._pipeline.labeller.reads_hints else hinted

    def _describe(self, *videos: Video) -> None:
        """Fill in what the cache has lost since the run."""
        if lacking := [video for video in videos if video not in self._described]:
            with progress("Describing", sum(video.estimated_frames for video in lacking)) as advance:
                list(parallel(lambda video: self._pipeline.describer.describe(video, advance), lacking))
            self._described.update(lacking)
