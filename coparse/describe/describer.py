"""Describe a video: work out whatever the cache lacks, in one pass over its frames."""

from collections.abc import Callable, Container, Generator, Sequence
from contextlib import closing, nullcontext
from dataclasses import asdict, dataclass, replace
from functools import cached_property, partial
from itertools import islice
from typing import Any

import cv2
import numpy as np
import torch.nn.functional as F

from coparse.annotations.ignore import Ignore
from coparse.describe.cache import Cache, is_whole, key, store
from coparse.describe.description import Description, Span
from coparse.describe.hypercolumns import hypercolumns
from coparse.describe.light import brighten
from coparse.describe.motion import MotionEstimator
from coparse.describe.networks import Networks
from coparse.describe.objects import Objects, describe_objects
from coparse.describe.patches import classify_patches, describe_classes, describe_patches
from coparse.describe.pictures import Pictures
from coparse.describe.pooling import pooling_weights
from coparse.describe.prototypes import Prototypes, describe_prototypes
from coparse.describe.sizes import Sizes, detailed_size
from coparse.describe.spans import SPAN, Footage, Timeline, split
from coparse.describe.tracks import Tracks, find_tracks, sample_keyframes
from coparse.errors import CoparseError
from coparse.media.images import Size
from coparse.media.video import Frame, Video
from coparse.networks.backbones import backbone_id
from coparse.networks.classifier import Classifier
from coparse.networks.detector import detector_id
from coparse.networks.hub import weights_id
from coparse.networks.sam import SAM
from coparse.networks.siglip import SIGLIP
from coparse.networks.vgg import VGG16
from coparse.settings import Settings
from coparse.supervoxels.stream import Supervoxels, segment
from coparse.system.devices import exclusive
from coparse.system.workers import parallel

VERSION = 5  # raise it when a change to this package would alter what is cached
COMPRESSED = ("motion", "supervoxels", "pooling", "tracks", "objects")
# The other stages hold the device throughout. These need none, or take it for each call.
ON_CPU = ("timeline", "motion", "pictures", "supervoxels", "pooling", "tracks")


@dataclass(frozen=True)
class Inputs:
    """What a stage is given. It reads earlier stages from the span, so a resumed run computes from the same values."""

    span: Span
    footage: Footage
    sizes: Sizes
    estimator: MotionEstimator
    read: Callable[[Sequence[int]], list[np.ndarray]]  # see Describer.detailed

    @property
    def keyframes(self) -> list[np.ndarray]:
        """Their pixels, at the working size."""
        return [self.footage.frames[at].pixels for at in self.span.timeline.keyframes]

    @cached_property
    def detailed(self) -> list[np.ndarray]:
        """All the span's frames, decoded again at the larger size."""
        return self.read([frame.index for frame in self.footage.frames])


class Describer:
    """Each stage has a key of its own, made of its settings, its weights and the keys of the stages that it reads."""

    def __init__(
        self, settings: Settings, classifier: Classifier | None, networks: Networks, cache: Cache, ignore: Ignore
    ) -> None:
        self.settings, self.networks, self.cache, self.ignore = settings.describe, networks, cache, ignore
        try:
            self.supervoxels = Supervoxels(**settings.supervoxels)  # type: ignore[arg-type]
        except TypeError as error:
            raise CoparseError("supervoxels takes neighbours, level, regions and chunk, as whole numbers.") from error
        self.objects, self.classes = settings.objects, classifier.classes if classifier else ()
        self.shares_trunk = bool(
            classifier and classifier.shares_trunk and classifier.backbone_spec == settings.backbone
        )
        self.weights = {"backbone": backbone_id(settings.backbone)}
        arithmetic = networks.device.type, str(networks.dtype)
        self.hold = settings.paint.refine  # the paper describes every frame
        self.keys = {"spans": key(VERSION, self.settings.patches, ignore.fingerprint, self.hold)}
        self._stages: dict[str, Callable[[Inputs], Any]] = {}
        add, trunk = self._add, (settings.backbone, self.weights["backbone"], arithmetic)
        add("timeline", self._timeline, ["spans"], self.settings.keyframes)
        add("motion", lambda x: x.estimator.estimate(x.span.timeline.keyframes), ["timeline"])
        add("pictures", lambda x: Pictures.encode(x.keyframes), ["timeline"])
        add("supervoxels", self._supervoxels, ["spans"], asdict(self.supervoxels))
        add("pooling", lambda x: pooling_weights(x.span.ids, x.span.motion, x.sizes.grid), ["motion", "supervoxels"])
        add("patches", lambda x: describe_patches(x.keyframes, x.sizes.grid, networks), ["timeline"], *trunk)
        if classifier:
            self.weights["classifier"] = classifier.fingerprint
            add("classes", self._classes, ["patches"], classifier.fingerprint)
        if settings.text:
            self.weights["text"] = weights_id(SIGLIP)
            add("prototypes", self._prototypes, ["patches"], self.settings.crops, self.weights["text"])
        if settings.objects.find:
            self.weights["sam"] = weights_id(SAM)
            if settings.objects.detector:
                self.weights["detector"] = detector_id(settings.objects.detector)
            finding = asdict(settings.objects), self.weights["sam"], self.weights.get("detector")
            add("tracks", self._tracks, ["classes" if classifier else "patches"], *finding)
            add("objects", self._objects, ["tracks"], self.weights.get("text"))
        if self.settings.features == "vgg":
            self.weights["vgg"] = weights_id(VGG16)
            add("vgg", self._hypercolumns, ["supervoxels"], self.weights["vgg"], arithmetic)

    def _add(self, name: str, compute: Callable[[Inputs], Any], reads: list[str], *settings: object) -> None:
        """Add a cached stage. compute gives a value that `store` takes, and settings is all else that it depends on."""
        self.keys[name], self._stages[name] = key([self.keys[stage] for stage in reads], *settings), compute

    def description(self, video: Video) -> Description:
        """Where a video's description is, or will be."""
        return Description(self.cache.videos / video.fingerprint, self.keys)

    def describe(self, video: Video, advance: Callable[[float], None]) -> None:
        """Complete the description. advance is called with the number of frames just done."""
        description = self.description(video)
        with self.cache.writing(video.fingerprint):
            if is_whole(description.span_count) and not any(map(self._lacking, description.spans())):
                advance(video.estimated_frames)
                return
            sizes = Sizes.of(video.size, self.settings.patches)
            read = partial(self.detailed, video)

            def complete(numbered: tuple[int, Footage]) -> None:
                number, footage = numbered
                inputs = Inputs(Span(description, number), footage, sizes, MotionEstimator(footage.frames, sizes), read)
                for stage in self._lacking(inputs.span):
                    with nullcontext() if stage in ON_CPU else exclusive(self.networks.device):
                        value = self._stages[stage](inputs)
                    store(inputs.span.path(stage), value, stage in COMPRESSED)
                advance(len(footage.frames) + len(footage.held) - footage.continues)

            spans = sum(1 for _ in parallel(complete, enumerate(split(self._frames(video, sizes.work), self.hold))))
            store(description.span_count, spans)

    def detailed(self, video: Video, indices: Sequence[int]) -> list[np.ndarray]:
        """The frames with these ascending indices, as objects are sought in them."""
        size, wanted = detailed_size(video.size, min(video.estimated_frames, SPAN)), set(indices)
        with closing(self._frames(video, size, indices[0], wanted)) as frames:
            return [frame.pixels for frame in islice(frames, len(wanted))]

    def _frames(
        self, video: Video, size: Size, first: int = 0, only: Container[int] | None = None
    ) -> Generator[Frame, None, None]:
        """The frames at a size, with what is ignored painted out, so that it sways nothing."""
        ignored = self.ignore(size)[..., None]
        for frame in video.frames(size, first, only):
            pixels = frame.pixels
            if ignored.any():
                pixels = np.where(ignored, np.array(cv2.mean(pixels, (~ignored).view(np.uint8))[:3], np.uint8), pixels)
            yield replace(frame, pixels=brighten(pixels))

    def _lacking(self, span: Span) -> list[str]:
        return [stage for stage in self._stages if not is_whole(span.path(stage))]

    def _timeline(self, inputs: Inputs) -> Timeline:
        footage, keyframes = inputs.footage, inputs.estimator.keyframes(self.settings.keyframes)
        indices = np.array([frame.index for frame in footage.frames])
        return Timeline(indices, keyframes, footage.continues, np.array(footage.held, int))

    def _supervoxels(self, inputs: Inputs) -> np.ndarray:
        """streamGBH's own levels take no flow, as in the paper."""
        small = inputs.estimator.small
        flows = [None, *inputs.estimator.backward] if self.supervoxels.level is None else [None] * len(small)
        ids = np.stack(list(segment(zip(small, flows, strict=True), self.supervoxels)))
        return ids.astype(np.uint16) if ids.max() < 2**16 else ids

    def _classes(self, inputs: Inputs) -> np.ndarray:
        if self.shares_trunk:
            return classify_patches(inputs.span.patches, self.networks)
        return describe_classes(inputs.keyframes, inputs.sizes.grid, self.networks)

    def _prototypes(self, inputs: Inputs) -> Prototypes:
        features = F.normalize(inputs.span.patches.features(), dim=-1)
        return describe_prototypes(inputs.keyframes, features, self.settings.crops, self.networks)

    def _tracks(self, inputs: Inputs) -> Tracks:
        span, times = inputs.span, [frame.time for frame in inputs.footage.frames]
        objectness = np.zeros(span.patches.shape, np.float32)
        if "object" in self.classes:
            objectness = span.classes[..., self.classes.index("object")].astype(np.float32)
        wanted = self.objects.proposals * np.ptp(times) * len(times) / (len(times) + len(inputs.footage.held))
        samples = sample_keyframes(span.timeline, span.patches, objectness, wanted, inputs.sizes.large)
        return find_tracks(inputs.detailed, samples, self.objects, self.networks)

    def _objects(self, inputs: Inputs) -> Objects:
        span = inputs.span
        tower = self.networks if span.has("prototypes") else None
        return describe_objects(
            span.tracks, lambda: inputs.detailed, span.timeline, span.patches, tower, self.objects.side
        )

    def _hypercolumns(self, inputs: Inputs) -> np.ndarray:
        return hypercolumns(inputs.estimator.small, inputs.span.ids, self.networks)
