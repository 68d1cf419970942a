"""The three stages on one collection: describe each video, learn from a sample of them all, and paint each video."""

from collections import Counter
from collections.abc import Callable, Generator, Mapping, Sequence
from copy import copy, deepcopy
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import Any, TypeVar

import numpy as np
import torch
from torch import Tensor

from coparse.annotations.hints import Hint, group_labels
from coparse.collection import Collection
from coparse.describe.cache import Cache
from coparse.describe.describer import Describer
from coparse.describe.description import Description
from coparse.describe.identities import Identities, identify
from coparse.describe.networks import Networks
from coparse.describe.words import embed_words
from coparse.hints.enforce import by_frame, stated
from coparse.hints.kinds import PREFIX, Examples
from coparse.hints.objects import HintedObjects
from coparse.hints.outlines import Outliner
from coparse.labellers.base import Bag, Task, Verdict
from coparse.labellers.build import build_labeller
from coparse.labellers.lexicon import Lexicon
from coparse.media.video import Video
from coparse.networks.classes import kind_of
from coparse.networks.classifier import Classifier, load_classifier
from coparse.networks.detector import detector_classes
from coparse.networks.vocabulary import WORDS
from coparse.paint.painted import Painted
from coparse.paint.painter import Painter
from coparse.paint.refiners import CrfRefiner, Refiner, RegionRefiner
from coparse.pipeline.bags import make_bag
from coparse.pipeline.corrections import Corrections
from coparse.pipeline.decisions import Decisions
from coparse.pipeline.signature import signature
from coparse.settings import Settings, cache_root, method_names
from coparse.system.devices import choose_device, choose_dtype
from coparse.system.progress import track
from coparse.system.workers import cores, parallel

SAMPLE = 60_000  # regions that are learned from, over all videos
SAMPLE_VIDEOS = 4000  # the most videos that they come from
VIDEO_SAMPLE = 3000  # regions by which one video, or one section of a long one, is decided
KEPT_VIDEOS = 100  # the most whose hints are remembered, for when one video's change
NAMES = PREFIX + "names"  # among the tensors: the labels that the method is not asked about

T = TypeVar("T")


class Pipeline:
    def __init__(self, collection: Collection, settings: Settings, device: torch.device | None = None) -> None:
        self.collection, self.settings = collection, settings
        self.labeller, self._own_method = build_labeller(settings.method), settings.method["_target_"] in method_names()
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
        self._kept: dict[object, tuple[object, Any]] = {}  # what a further hint can use again, and what it came from
        self.identities = lru_cache(maxsize=2 * cores())(self._identify)

    def on(self, collection: Collection) -> "Pipeline":
        """A pipeline for the same videos with other labels, tags or hints. It shares the networks, and what is kept."""
        other = copy(self)
        other.collection, other._sampled = collection, {}
        for name in () if collection.legend == self.collection.legend else ("words", "task"):
            vars(other).pop(name, None)
        return other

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
        tags, hints = collection.tags.get(video.name), self._read_by_method(video)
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

    def paint(self, video: Video, learned: Mapping[str, Tensor]) -> Generator[Painted, None, None]:
        return self.painter(video, learned).frames()

    def learn_hints(self, learned: Mapping[str, Tensor], videos: Sequence[Video]) -> dict[str, Tensor]:
        """Put the described videos' examples in the place of any that were learned. Nothing is learned from tags."""
        tensors = _from_tags(learned)
        if names := self._names(tensors):
            tensors[NAMES] = torch.tensor(sorted(names))

        def examples(video: Video) -> list[Examples]:
            basis = self._basis(video, tensors), self.collection.hints[video.name]
            return self._keep(video, basis, lambda: self._corrections(video, tensors, keep=False).own)

        hinted, parts = [video for video in videos if self.collection.hints.get(video.name)], list[Examples]()
        read = track(parallel(examples, hinted), "Reading hints", len(hinted)) if hinted else ()
        for video, own in zip(hinted, read, strict=True):
            parts = [Examples.join([*parts, *own])] if own else parts
            if len(hinted) > KEPT_VIDEOS:
                self._kept.pop(video, None)
        return tensors | (parts[0].tensors() if parts else {})

    def painter(self, video: Video, learned: Mapping[str, Tensor]) -> Painter:
        """The video's own hints count as they are now, whatever was learned from them."""
        return self._painter(video, self._corrections(video, learned, keep=False))

    def signature(self, video: Video, learned: Mapping[str, Tensor]) -> str | None:
        """Equal ones mean equal files. There is none with a method of the user's, whose code may have changed."""
        if not self._own_method:
            return None
        collection, settings, tags = self.collection, self.settings, self.collection.tags.get(video.name)
        return signature(
            (video.fingerprint, self.describer.keys, collection.legend.record(), collection.complete),
            (settings.method, settings.select, settings.match, settings.paint, settings.seed),
            self.labeller.concerning(_from_tags(learned), tags),
            (tags, [replace(hint, source="") for hint in collection.hints.get(video.name, ())]),
            (self._names(learned), self._examples(video, learned)),
        )

    def sketch(self, video: Video, learned: Mapping[str, Tensor], index: int) -> Painted:
        """One frame, at once. A new hint's object is outlined roughly, and on its own frame alone."""
        corrections = self._corrections(video, learned, keep=True)
        painter = self._painter(video, corrections)
        frame = self._keep("frame", (video, index), lambda: video.frame(index))
        return painter.sketch(corrections.decisions.span(painter.locate(index)[0]), frame)

    def warm_up(self, video: Video, learned: Mapping[str, Tensor], index: int) -> None:
        """Do all that the sketch of this frame will need, whichever hint comes."""
        self.sketch(video, learned, index)
        if self.describer.objects.find:
            self._outliner(video, keep=True).view(self._places(video)[index][2])

    def _painter(self, video: Video, corrections: Corrections) -> Painter:
        refiner: type[Refiner] = CrfRefiner if self.settings.paint.refine else RegionRefiner
        return Painter(video, corrections.decisions.description, refiner, corrections.unaries, corrections.enforce)

    def _corrections(self, video: Video, learned: Mapping[str, Tensor], keep: bool) -> Corrections:
        hints, basis = by_frame(self._hints(video)), self._basis(video, learned)
        decisions = self._keep("decisions", basis, lambda: self._decisions(video, learned, keep), keep)
        scenery, names = self.task.lexicon.kinds(self.task.names, ("scene", "object"))[0], self._names(learned)
        things, objects = {label for label in self.task.ids if scenery[label] < 0.5} | names, None
        if hints and decisions.identities is not None:
            objects = HintedObjects(
                hints,
                self._outliner(video, keep),
                decisions.span,
                decisions.identities,
                lambda number: decisions.verdict(number)[1].objects,
                things,
                names,
            )
        drawn, stored = by_frame(self.collection.hints.get(video.name, ())), self._examples(video, learned)
        return Corrections(decisions, drawn, hints, objects, stored, things, self.collection.ignore)

    def _decisions(self, video: Video, learned: Mapping[str, Tensor], keep: bool) -> Decisions:
        """A long video is decided section by section, so that a brief visit is not lost in the sample."""
        description, sampled = self.describer.description(video), self._sampled.pop(video, None)
        sections, tags, names = description.sections(), self.collection.tags.get(video.name), self._names(learned)
        section_of = [place for place, section in enumerate(sections) for _ in section.spans()]
        hinted, task = self._hinted(video, learned), self.task
        if not self.labeller.reads_hints and ({*(task.ids if tags is None else tags)} - names or not task.complete):
            task = replace(task, ids=tuple(label for label in task.ids if label not in names))

        if keep and len(sections) == 1 and not self.labeller.reads_hints:  # a hint may bring a tag, and little else
            sampled = self._keep("bag", (video, self.collection.legend), lambda: self.bag(video))
            allowed = torch.from_numpy(self.task.opened(tags)).expand_as(sampled.allowed)
            sampled = replace(sampled, tags=tags, allowed=allowed)

        @lru_cache(maxsize=2)
        def decide(place: int) -> tuple[Bag, Verdict]:
            bag = sampled if sampled and len(sections) == 1 else self.bag(video, section=sections[place])
            bag = replace(bag, tags=bag.tags and bag.tags.intersection(task.ids))
            verdict = self.labeller.decide(learned, bag, task)
            if len(sections) > 1:
                verdict = verdict.within(bag.labels(task))
            labels = tuple(sorted(hinted.union(verdict.labels)))
            return bag, verdict if hinted.issubset(verdict.labels) else verdict.within(labels)

        return Decisions(
            description,
            lambda number: decide(section_of[number]),
            task,
            self.words,
            self.task.opened(tags),
            by_frame(self._read_by_method(video)),
            frozenset(task.ids) | hinted if self.collection.hints.get(video.name) else hinted,
            self.settings.paint.refine,
            self.identities(video),
            self._keep("spans", video, dict, keep),
        )

    def _hints(self, video: Video) -> list[Hint]:
        """A hint on a held frame is about the frame that it holds."""
        hints = self.collection.hints.get(video.name, ())
        places = self._places(video) if hints else {}
        return [replace(hint, frame=places[hint.frame][2]) for hint in hints if hint.frame in places]

    def _places(self, video: Video) -> dict[int, tuple[int, int, int]]:
        return self._keep("places", video, lambda: self.describer.description(video).places)

    def _read_by_method(self, video: Video) -> Sequence[Hint]:
        hints = self._hints(video) if self.labeller.reads_hints else []
        return stated(hints, group_labels(hints))

    def _names(self, learned: Mapping[str, Tensor]) -> set[int]:
        """The labels that only hints give, unless they are known words: "Bella" and "cow 2", but not "cow"."""
        names = {label: self.task.names[label] for label in self.collection.coined}
        new = {label for label, name in names.items() if not kind_of(name) or any(map(str.isdigit, name))}
        return new.union(learned[NAMES].tolist() if NAMES in learned else ())

    def _examples(self, video: Video, learned: Mapping[str, Tensor]) -> list[Examples]:
        """The collection's, unless the video has no hint and nothing like them. It then stays as its tags had it."""
        stored, tags = Examples.stored_in(learned), self.collection.tags.get(video.name)
        if not stored or self.collection.hints.get(video.name):
            return stored

        def resembles() -> bool:
            own = stored[0].of(torch.from_numpy(self.task.opened(tags)))
            return own.resemble(self.describer.description(video).spans())

        return stored * self._keep(("resembles", video), (tags, {stored[0].turns}), resembles)

    def _hinted(self, video: Video, learned: Mapping[str, Tensor]) -> frozenset[int]:
        """The labels that hints may give to a video."""
        opened = self.task.opened(self.collection.tags.get(video.name))
        examples = self._examples(video, learned)
        taught = [label for each in examples for label in each.targets.argmax(dim=1).unique().tolist()]
        own = {hint.label for hint in self.collection.hints.get(video.name, ())}
        return frozenset(own | {label for label in taught if opened[label]}) - {0}

    def _basis(self, video: Video, learned: Mapping[str, Tensor]) -> object:
        """All that a video's result from tags depends on. The tensors go by their identity, and are held on to."""
        tensors = set(_from_tags(learned).values())
        tags = self.collection.tags.get(video.name)
        hints = bool(self.collection.hints.get(video.name)), self._hinted(video, learned), self._read_by_method(video)
        return video, tags, self._names(learned), hints, tensors

    def _outliner(self, video: Video, keep: bool) -> Outliner:
        return replace(self._keep("outliner", video, lambda: Outliner(self.describer, video), keep), hasty=keep)

    def _keep(self, name: object, basis: object, make: Callable[[], T], keep: bool = True) -> T:
        """What was last kept under a name, if it has this basis."""
        if (kept := self._kept.get(name)) is None or kept[0] != basis:
            kept = basis, make()
            if keep:
                self._kept[name] = kept
        return kept[1]


def _from_tags(learned: Mapping[str, Tensor]) -> dict[str, Tensor]:
    return {name: each for name, each in learned.items() if not name.startswith(PREFIX)}
