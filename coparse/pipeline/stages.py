"""The three stages on one collection: describe each video, learn from a sample of them all, and paint each video."""

from collections import ChainMap, Counter, defaultdict
from collections.abc import Generator, Mapping, Sequence
from copy import deepcopy
from dataclasses import replace
from functools import cached_property, lru_cache

import numpy as np
import torch
from torch import Tensor

from coparse.collection import Collection
from coparse.describe.cache import Cache
from coparse.describe.describer import Describer
from coparse.describe.description import Description, Span
from coparse.describe.identities import Identities, identify
from coparse.describe.networks import Networks
from coparse.describe.words import embed_words
from coparse.hints.enforce import by_frame
from coparse.hints.exemplars import gather_exemplars
from coparse.labellers.base import Bag, Learned, Task, Verdict
from coparse.labellers.build import build_labeller
from coparse.labellers.lexicon import Lexicon
from coparse.media.video import Video
from coparse.networks.classifier import Classifier, load_classifier
from coparse.networks.detector import detector_classes
from coparse.networks.vocabulary import WORDS
from coparse.paint.painted import Painted
from coparse.paint.painter import Painter
from coparse.paint.refiners import CrfRefiner, Refiner, RegionRefiner
from coparse.pipeline.bags import make_bag
from coparse.pipeline.decisions import Decisions
from coparse.pipeline.examples import pictures_of
from coparse.results.records import Example
from coparse.settings import Settings, cache_root
from coparse.system.devices import choose_device, choose_dtype
from coparse.system.progress import track
from coparse.system.workers import cores, parallel

SAMPLE = 60_000  # regions that are learned from, over all videos
SAMPLE_VIDEOS = 4000  # the most videos that they come from
VIDEO_SAMPLE = 3000  # regions by which one video, or one section of a long one, is decided
EXAMPLES = 10  # pictures for each label


class Pipeline:
    def __init__(self, collection: Collection, settings: Settings, device: torch.device | None = None) -> None:
        self.collection, self.settings = collection, settings
        self.labeller = build_labeller(settings.method)
        device = device or choose_device(settings.device)
        self.classifier: Classifier | None = None
        if settings.checkpoint or settings.classifier != "none":
            self.classifier = load_classifier(settings.checkpoint or settings.classifier, settings.backbone)
        # A head is saved with the model, so the networks get a copy to cast.
        running = deepcopy(self.classifier) if self.classifier and self.classifier.shares_trunk else self.classifier
        dtype = choose_dtype(settings.precision, device)
        self.networks = Networks(settings.backbone, running, device, dtype, settings.objects.detector)
        self.cache = Cache(cache_root(settings.cache), settings.cache_gb * 1e9)
        finding = settings.objects.find and settings.paint.refine and self.labeller.uses_objects
        described = replace(settings, objects=replace(settings.objects, find=finding))
        self.describer = Describer(described, self.classifier, self.networks, self.cache, collection.ignore)
        self._sampled: dict[Video, Bag] = {}  # bags that were learned from, and are large enough to decide by
        self.identities = lru_cache(maxsize=2 * cores())(self._identify)

    @cached_property
    def words(self) -> Tensor:
        legend = self.collection.legend
        return self._embed([name if label in legend.ids else "" for label, name in enumerate(legend.descriptions)])

    @cached_property
    def task(self) -> Task:
        settings, legend, objects = self.settings, self.collection.legend, self.describer.objects
        detected = detector_classes(objects.detector) if objects.find and objects.detector else ()
        lexicon = Lexicon.spelt(legend.descriptions, detected)
        if settings.text:
            labels, words = self.words.split([len(legend.names), len(WORDS)])
            lexicon = Lexicon.embedded(labels, words, self._embed(detected)[: len(detected)])
        return Task(
            legend.descriptions,
            legend.ids,
            self.classifier.classes if self.classifier else (),
            self.collection.complete,
            settings.select,
            settings.match,
            settings.seed,
            self.networks.device,
            lexicon,
        )

    def _embed(self, names: Sequence[str]) -> Tensor:
        return (
            embed_words(names, self.networks, self.cache.root / "coparse-words")
            if self.settings.text
            else torch.empty(0)
        )

    def _identify(self, video: Video) -> Identities | None:
        return identify(self.describer.description(video)) if self.describer.objects.find else None

    def bag(self, video: Video, size: int = VIDEO_SAMPLE, section: Description | None = None) -> Bag:
        """A described video, or one section of it, as a method sees it."""
        collection, section = self.collection, section or self.describer.description(video)
        tags, hints = collection.tags.get(video.name), collection.hints.get(video.name, ())
        return make_bag(section, tags, hints, collection.ignore, self.words, self.task, size, self.identities(video))

    def sample(self, videos: Sequence[Video]) -> dict[Video, Bag]:
        """A bounded sample of the described videos. Of very many, those with hints or rare tags come first."""
        tags = self.collection.tags
        counts = Counter(tag for video in videos for tag in tags.get(video.name, ()))
        draws = np.random.default_rng(self.settings.seed).random(len(videos))
        rarest = [min((counts[tag] for tag in tags.get(video.name, ())), default=len(videos)) for video in videos]
        unhinted = [video.name not in self.collection.hints for video in videos]
        chosen = [videos[at] for at in sorted((draws * rarest * unhinted).argsort(kind="stable")[:SAMPLE_VIDEOS])]
        size, _ = min(SAMPLE // len(chosen), VIDEO_SAMPLE), self.task
        bags = parallel(lambda video: self.bag(video, size), chosen)
        sample = dict(zip(chosen, track(bags, "Sampling regions", len(chosen)), strict=True))
        self._sampled = dict(sample) if size == VIDEO_SAMPLE else {}
        return sample

    def examples(self, learned: Learned, sample: Mapping[Video, Bag]) -> list[Example]:
        """Pictures of each label's first representatives. Those of one span are drawn together, to read it once."""
        videos, shown = list(sample), Counter[int]()
        wanted: dict[tuple[Video, int], list[tuple[int, int, int]]] = defaultdict(list)
        for rank, (label, bag, row) in enumerate(learned.examples):
            shown[label] += 1
            if label and shown[label] <= EXAMPLES:
                number, region = sample[videos[bag]].places[row].tolist()
                wanted[videos[bag], number].append((rank, label, region))

        def draw(place: tuple[Video, int]) -> dict[int, Example]:
            (video, number), (ranks, labels, regions) = place, zip(*wanted[place], strict=True)
            pictures = pictures_of(Span(self.describer.description(video), number), regions)
            return {
                rank: Example(label, video.name, video.frame_name(index), picture)
                for rank, label, (index, picture) in zip(ranks, labels, pictures, strict=True)
            }

        examples = ChainMap(*parallel(draw, wanted))
        return [examples[rank] for rank in sorted(examples)]

    def paint(self, video: Video, learned: Mapping[str, Tensor]) -> Generator[Painted, None, None]:
        return self.painter(video, learned).frames()

    def painter(self, video: Video, learned: Mapping[str, Tensor]) -> Painter:
        """A long video is decided section by section, so that a brief visit is not lost in the sample."""
        description, sampled = self.describer.description(video), self._sampled.pop(video, None)
        sections, hints = description.sections(), by_frame(self.collection.hints.get(video.name, ()))
        section_of = [place for place, section in enumerate(sections) for _ in section.spans()]
        hinted = {hint.label for each in hints.values() for hint in each}

        @lru_cache(maxsize=2)
        def decide(place: int) -> tuple[Bag, Verdict]:
            bag = sampled if sampled and len(sections) == 1 else self.bag(video, section=sections[place])
            verdict = self.labeller.decide(learned, bag, self.task)
            if len(sections) > 1:
                verdict = verdict.within(bag.labels(self.task))
            labels = tuple(sorted(hinted.union(verdict.labels)))
            return bag, verdict if hinted.issubset(verdict.labels) else verdict.within(labels)

        refiner: type[Refiner] = CrfRefiner if self.settings.paint.refine else RegionRefiner
        exemplars = gather_exemplars(description.spans(), hints, self.words) if refiner.on_patches else {}
        decisions = Decisions(
            lambda number: decide(section_of[number]),
            self.task,
            self.words,
            hints,
            exemplars,
            self.collection.ignore,
            refiner.on_patches,
            self.identities(video),
        )
        return Painter(video, description, refiner, decisions.unaries, decisions.enforce)
