"""One whole run: the stages in order, shared among the processes, written to a folder."""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, TypeVar

from torch import Tensor

from coparse.collection import Collection
from coparse.describe.cache import key
from coparse.errors import CoparseError, VideoError
from coparse.media.video import Video
from coparse.model import Model, save_model
from coparse.paint.painted import Painted
from coparse.pipeline.estimate import check_cost
from coparse.pipeline.examples import draw_examples
from coparse.pipeline.stages import Pipeline
from coparse.pipeline.writer import RunWriter
from coparse.results.records import Example
from coparse.results.run import Run
from coparse.settings import Settings, cache_root
from coparse.system.devices import choose_device, library_threads, precompiled_attention, present_devices
from coparse.system.process_group import ProcessGroup
from coparse.system.progress import progress
from coparse.system.storage import storage_errors
from coparse.system.workers import cores, parallel

T = TypeVar("T")
Advance = Callable[[float], None]

SHOWN = 5  # causes, when every video has failed
SHARED = "All machines must reach it by the same path, so put it on a shared file system."


@dataclass(frozen=True)
class Job:
    """What to run. inputs is recorded beside the settings. Unchanged videos are copied from earlier, or from out."""

    collection: Collection
    settings: Settings
    out: Path
    model: Model | None
    report: bool
    inputs: Mapping[str, Any]
    earlier: Path | None = None

    def run(self) -> Run:
        """Every process gets the run, and only the first gets its seconds."""
        present_devices(self.settings.device)  # refused once, and before any process starts
        if self.settings.devices == self.settings.num_nodes == 1:
            path, seconds = self._work(ProcessGroup())
        else:
            from coparse.system.cluster import launch  # Lightning takes seconds to import

            path, seconds = launch(self._work, self.settings.devices, self.settings.num_nodes)
        run = Run.open(path)
        run.seconds = seconds
        return run

    def _work(self, group: ProcessGroup) -> tuple[Path, dict[str, float]]:
        collection, settings = self.collection, self.settings
        out, cache = group.all_gather(self.out)[0], cache_root(settings.cache)
        with library_threads(1), precompiled_attention(), storage_errors(out=out, cache=cache), ExitStack() as stack:
            writer = RunWriter(out, collection.legend)
            if not group.rank:
                stack.enter_context(writer.begin())
            pipeline = Pipeline(collection, settings, choose_device(settings.device, group.local_rank))
            stages, weights = _Stages(pipeline, group), pipeline.describer.weights
            learned = self.model.tensors(weights) if self.model else None
            examples: Sequence[Example] = ()

            with stages.timed("describe"), storage_errors(cache=cache, out=out):
                stages.read()
                lease = stack.enter_context(pipeline.cache.lease(video.fingerprint for video in stages.videos))
                first_lease = lease.with_name(group.all_gather(lease.name)[0])
                group.check_equal(first_lease.exists(), f"A machine has its own cache. {SHARED}")
                group.check_equal(writer.folder.draft.exists(), f"A machine cannot see out={out}. {SHARED}")
                if not group.rank:
                    check_cost(pipeline, stages.videos, out, group.size)
                group.all_gather(None)  # so that a refusal comes before anyone's hours of work
                stages.each("Describing", pipeline.describer.describe)
            with stages.timed("label"), storage_errors(cache=cache):
                _ = pipeline.task  # its names are embedded once, before threads want them
                if learned is None:
                    learned, examples = ({}, ()) if group.rank else stages.learn(self.report)
                    learned = group.all_gather(learned)[0]
            with stages.timed("paint"):
                stages.paint(learned, writer, self.report, self.earlier or out)
            if not group.rank:
                with stages.timed("score and report" if collection.truth else "report"):
                    legend, complete = collection.legend, collection.complete
                    save_model(writer.model_folder, learned, settings, legend, complete, pipeline.classifier, weights)
                    writer.finish(
                        settings={
                            **self.inputs,
                            "complete": complete,
                            "coined": sorted(collection.coined),
                            **asdict(settings),
                        },
                        weights=weights,
                        failed=stages.failed,
                        examples=examples,
                        truth=collection.truth,
                        report=self.report,
                    )
            group.all_gather(None)
            return out, {} if group.rank else stages.seconds


class _Stages:
    """Each process works on its share of the videos. A video that fails in one stage is left out of the later ones."""

    def __init__(self, pipeline: Pipeline, group: ProcessGroup) -> None:
        self.pipeline, self.group = pipeline, group
        self.failed: dict[str, str] = {}
        self.seconds: dict[str, float] = {}

    @property
    def videos(self) -> list[Video]:
        return [video for video in self.pipeline.collection.videos if video.name not in self.failed]

    @contextmanager
    def timed(self, stage: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self.seconds[stage] = time.perf_counter() - start

    def each(self, title: str, work: Callable[[Video, Advance], T], by_frames: bool = True) -> dict[str, T]:
        """Work on this process's videos, wait for the others', and return what each gave, by name."""
        weights = {video: video.estimated_frames if by_frames else 1 for video in self.videos}
        videos = self.group.shard(list(weights), list(weights.values()))
        with progress(title, sum(weights[video] for video in videos)) as advance:

            def attempt(video: Video) -> tuple[str, T | VideoError]:
                try:
                    return video.name, work(video, advance)
                except VideoError as error:
                    return video.name, VideoError(str(error))  # without the frames that its traceback holds

            mine = list(parallel(attempt, videos, ahead=len(videos)))
        outcomes = dict(sorted(pair for theirs in self.group.all_gather(mine) for pair in theirs))
        self.failed |= {name: str(outcome) for name, outcome in outcomes.items() if isinstance(outcome, VideoError)}
        if not self.videos:
            causes = list(self.failed.values())[:SHOWN]
            raise CoparseError("\n".join([*causes, "No video could be read, so nothing was written."]))
        return {name: outcome for name, outcome in outcomes.items() if not isinstance(outcome, VideoError)}

    def read(self) -> None:
        """Hash and measure each video in one process, and tell the others."""
        pipeline, tags = self.pipeline, self.pipeline.collection.tags
        given = [(video.name, sorted(tags.get(video.name, [-1])), repr(video.sampling)) for video in self.videos]
        self.group.check_equal(
            key(given, pipeline.collection.legend.names),
            "The machines were given different videos or tags. Give each the same command and files.",
        )
        self.group.check_equal(
            pipeline.describer.keys,
            "The machines differ in their settings, weights or hardware. Give each the same device= and precision=.",
        )

        def read(video: Video, advance: Advance) -> dict[str, Any]:
            facts = {name: getattr(video, name) for name in ("fingerprint", "size", "header", "estimated_frames")}
            advance(1)
            return facts

        facts = self.each("Reading", read, by_frames=False)
        for video in self.videos:
            vars(video).update(facts[video.name])  # they are cached properties

    def learn(self, examples: bool) -> tuple[dict[str, Tensor], Sequence[Example]]:
        sample = self.pipeline.sample(self.videos)
        with library_threads(cores()), progress("Learning", 1) as advance:
            learned = self.pipeline.labeller.learn(list(sample.values()), self.pipeline.task)
            advance(1)
        tensors = self.pipeline.learn_hints(learned.tensors, self.videos)
        return tensors, draw_examples(learned, sample, self.pipeline.describer) if examples else ()

    def paint(self, learned: Mapping[str, Tensor], writer: RunWriter, overlays: bool, earlier: Path) -> None:
        pipeline, run = self.pipeline, None
        with suppress(CoparseError):
            run = Run.open(earlier)

        def write(video: Video, advance: Advance) -> None:
            tags, signature = pipeline.collection.tags.get(video.name), pipeline.signature(video, learned)
            if run and writer.copy_video(video, run, overlays, signature):
                advance(video.estimated_frames)
                return
            with closing(pipeline.paint(video, learned)) as painted:
                writer.write_video(video, tags, _counted(painted, advance), overlays, signature)

        self.each("Painting", write)


def _counted(frames: Iterable[Painted], advance: Advance) -> Iterator[Painted]:
    for frame in frames:
        yield frame
        advance(1)
