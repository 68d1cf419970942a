"""One whole run: the stages in order, shared among the processes, written to a folder."""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

from torch import Tensor

from coparse.collection import Collection
from coparse.devices import library_threads
from coparse.errors import CoparseError, VideoError
from coparse.estimate import check_cost
from coparse.media.video import Video
from coparse.model import Model, save_model
from coparse.paint.painted import Painted
from coparse.pipeline import Pipeline
from coparse.progress import progress
from coparse.results.records import Example
from coparse.results.run import Run
from coparse.results.writer import RunWriter
from coparse.settings import Settings
from coparse.team import Team, assemble
from coparse.workers import cores, parallel

Advance = Callable[[float], None]


def run_job(
    collection: Collection, settings: Settings, out: Path, model: Model | None, report: bool, inputs: Mapping[str, Any]
) -> Run | None:
    """Return the run, or None in any process but the first. inputs is recorded beside the settings."""
    with assemble(settings) as team, library_threads(1), ExitStack() as stack:
        writer = RunWriter(team.gather(out)[0], collection.legend)
        if not team.rank:
            stack.enter_context(writer.begin())
        job = _Job(Pipeline(collection, settings, team.device), team)
        pipeline, weights = job.pipeline, job.pipeline.describer.weights
        learned = model.tensors(weights) if model else None

        with job.timed("describe"):
            job.each("Reading", lambda video, advance: (video.fingerprint, video.size, advance(video.estimated_frames)))
            stack.enter_context(pipeline.cache.lease(video.fingerprint for video in job.videos))
            if not team.rank:
                check_cost(pipeline, job.videos, writer.folder.path, team.size)
            job.each("Describing", pipeline.describer.describe)
        with job.timed("label"):
            _, examples = pipeline.words, []
            if learned is None:
                mine, examples = ({}, []) if team.rank else job.learn(report)
                learned = team.gather(mine)[0]

        def write(video: Video, advance: Advance) -> None:
            with closing(pipeline.paint(video, learned)) as painted:
                writer.write_video(video, collection.tags.get(video.name), _counted(painted, advance), report)

        with job.timed("paint"):
            job.each("Painting", write)
        if team.rank:
            return None
        with job.timed("score and report" if collection.truth else "report"):
            legend, complete = collection.legend, collection.complete
            save_model(writer.model_folder, learned, settings, legend, complete, pipeline.classifier, weights)
            record = dict(inputs) | {"complete": complete} | asdict(settings)
            run = writer.finish(
                settings=record,
                weights=weights,
                failed=job.failed,
                examples=examples,
                truth=collection.truth,
                report=report,
            )
        run.seconds = job.seconds
        return run


class _Job:
    def __init__(self, pipeline: Pipeline, team: Team) -> None:
        self.pipeline, self.team = pipeline, team
        self.failed: dict[str, str] = {}
        self.seconds: dict[str, float] = {}

    @property
    def videos(self) -> list[Video]:
        """Those that have not failed."""
        return [video for video in self.pipeline.collection.videos if video.name not in self.failed]

    @contextmanager
    def timed(self, stage: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self.seconds[stage] = time.perf_counter() - start

    def each(self, title: str, work: Callable[[Video, Advance], object]) -> None:
        """Work on this process's videos, and wait for the others'. A video that fails is left out from then on."""
        videos = self.team.share(self.videos)
        with progress(title, sum(video.estimated_frames for video in videos)) as advance:

            def attempt(video: Video) -> dict[str, str]:
                try:
                    work(video, advance)
                except VideoError as error:
                    return {video.name: str(error)}
                return {}

            outcomes = parallel(attempt, videos, ahead=len(videos))
            mine = {name: cause for outcome in outcomes for name, cause in outcome.items()}
        for failed in self.team.gather(mine):
            self.failed |= failed
        if not self.videos:
            raise CoparseError("\n".join([*self.failed.values(), "No video could be read, so nothing was written."]))

    def learn(self, report: bool) -> tuple[dict[str, Tensor], Sequence[Example]]:
        sample = self.pipeline.sample(self.videos)
        with library_threads(cores()), progress("Learning", 1) as advance:
            learned = self.pipeline.labeller.learn(list(sample.values()), self.pipeline.task)
            advance(1)
        return dict(learned.tensors), self.pipeline.examples(learned, sample) if report else []


def _counted(frames: Iterable[Painted], advance: Advance) -> Iterator[Painted]:
    for frame in frames:
        yield frame
        advance(1)
