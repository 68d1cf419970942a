"""The editor's one seam with the pipeline. Importing it imports torch."""

from collections.abc import Mapping
from contextlib import ExitStack
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from coparse.collection import Collection
from coparse.media.video import Video
from coparse.model import Model
from coparse.paint.painter import Painter
from coparse.pipeline.job import Job
from coparse.pipeline.stages import Pipeline
from coparse.results.run import Run
from coparse.settings import Settings
from coparse.system.devices import library_threads, precompiled_attention
from coparse.system.progress import progress
from coparse.system.workers import cores, parallel

Tensors = Mapping[str, Tensor]


class Engine:
    """Until it is closed, it holds torch's and OpenCV's threads as a run does, and keeps its videos in the cache."""

    def __init__(self, collection: Collection, settings: Settings, model: Model, fingerprints: list[str]) -> None:
        self.model, self.settings = model, model.settings(settings)
        self._pipeline = Pipeline(collection, self.settings)
        self.first: Tensors = model.tensors(self._pipeline.describer.weights)  # what the run had learned
        self._described: set[Video] = set()
        self._held = ExitStack()
        for context in (library_threads(1), precompiled_attention(), self._pipeline.cache.lease(fingerprints)):
            self._held.enter_context(context)

    def close(self) -> None:
        self._held.close()

    def learned_in(self, run: Run) -> Tensors:
        return Model.open(run.path).tensors(self._pipeline.describer.weights)

    @staticmethod
    def same(one: Tensors, other: Tensors) -> bool:
        return one.keys() == other.keys() and all(torch.equal(one[key].cpu(), other[key].cpu()) for key in one)

    def learn(self, collection: Collection) -> Tensors:
        """What `infer` would learn."""
        self._describe(*collection.videos)
        pipeline = self._for(collection)
        sample = pipeline.sample(collection.videos)
        with library_threads(cores()), progress("Learning", 1):
            tensors = pipeline.labeller.learn(list(sample.values()), pipeline.task).tensors
        return pipeline.learn_hints(tensors, collection.videos)

    def painter(self, collection: Collection, video: Video, learned: Tensors) -> Painter:
        self._describe(video)
        return self._for(collection).painter(video, learned)

    def run(self, collection: Collection, out: Path, fixed: bool, report: bool, inputs: Mapping[str, Any]) -> Run:
        """The whole job, as `infer` does it. With fixed, nothing is learned."""
        settings = replace(self.settings, devices=1, num_nodes=1)
        return Job(collection, settings, out, self.model if fixed else None, report, inputs).run()

    def _for(self, collection: Collection) -> Pipeline:
        """A pipeline on the collection, with the networks that are loaded already."""
        if (pipeline := self._pipeline).collection.legend != collection.legend:
            pipeline = self._pipeline = Pipeline(collection, self.settings)
        _ = pipeline.words
        pipeline = copy(pipeline)
        pipeline.collection = collection
        return pipeline

    def _describe(self, *videos: Video) -> None:
        """Fill in what the cache has lost since the run."""
        if lacking := [video for video in videos if video not in self._described]:
            with progress("Describing", sum(video.estimated_frames for video in lacking)) as advance:
                list(parallel(lambda video: self._pipeline.describer.describe(video, advance), lacking))
            self._described.update(lacking)
