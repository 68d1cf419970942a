"""Describe a video: work out whatever the cache lacks, in one pass over its frames."""

from collections.abc import Callable, Iterator
from contextlib import nullcontext
from dataclasses import asdict, replace

import cv2
import numpy as np
import torch.nn.functional as F

from coparse.annotations.ignore import Ignore
from coparse.describe.cache import Arrays, Cache, is_whole, key, store
from coparse.describe.description import Description, Span
from coparse.describe.hypercolumns import hypercolumns
from coparse.describe.light import brighten
from coparse.describe.looks import describe_looks
from coparse.describe.motion import Motion
from coparse.describe.networks import Networks
from coparse.describe.patches import classify_patches, describe_classes, describe_patches, features_of
from coparse.describe.pooling import pooling_weights
from coparse.describe.sizes import Sizes
from coparse.describe.spans import Footage, split
from coparse.errors import CoparseError
from coparse.media.video import Frame, Video
from coparse.networks.backbones import backbone_id
from coparse.networks.classifier import Classifier
from coparse.networks.hub import weights_id
from coparse.networks.siglip import SIGLIP
from coparse.networks.vgg import VGG16
from coparse.settings import Settings
from coparse.supervoxels.stream import Supervoxels, segment
from coparse.system.devices import exclusive
from coparse.system.workers import parallel

VERSION = 1  # raise it when a change to this package would alter what is cached
COMPRESSED = ("moves", "trust", "ids", "columns")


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
        self.shares_trunk = bool(
            classifier and classifier.shares_trunk and classifier.backbone_spec == settings.backbone
        )
        self.weights = {"backbone": backbone_id(settings.backbone)}
        arithmetic = networks.device.type, str(networks.dtype)
        keys = {"outline": key(VERSION, self.settings.patches, ignore.fingerprint)}
        keys["motion"] = key(keys["outline"], self.settings.keyframes)
        keys["supervoxels"] = key(keys["outline"], asdict(self.supervoxels))
        keys["pooling"] = key(keys["motion"], keys["supervoxels"])
        keys["patches"] = key(keys["motion"], settings.backbone, self.weights["backbone"], arithmetic)
        if classifier:
            self.weights["classifier"] = classifier.fingerprint
            keys["classes"] = key(keys["patches"], classifier.fingerprint)
        if settings.text:
            self.weights["text"] = weights_id(SIGLIP)
            keys["looks"] = key(keys["patches"], self.settings.crops, self.weights["text"])
        if self.settings.features == "vgg":
            self.weights["vgg"] = weights_id(VGG16)
            keys["vgg"] = key(keys["supervoxels"], self.weights["vgg"], arithmetic)
        self.keys = keys

    def description(self, video: Video) -> Description:
        """Where a video's description is, or will be."""
        return Description(self.cache.videos / video.fingerprint, self.keys)

    def describe(self, video: Video, advance: Callable[[float], None]) -> None:
        """Complete the description. advance is told of the frames as they are done."""
        description = self.description(video)
        with self.cache.writing(video.fingerprint):
            if is_whole(description.outline) and not any(map(self._lacking, description.spans())):
                advance(video.estimated_frames)
                return
            sizes = Sizes.of(video.size, self.settings.patches)

            def complete(numbered: tuple[int, Footage]) -> None:
                number, footage = numbered
                self._complete(Span(description, number), footage, sizes)
                advance(len(footage.frames) - footage.continues)

            spans = sum(1 for _ in parallel(complete, enumerate(split(self._frames(video, sizes)))))
            store(description.outline, {"spans": np.array(spans)})

    def _frames(self, video: Video, sizes: Sizes) -> Iterator[Frame]:
        """The frames at the working size, with what is ignored painted out, so that it sways nothing."""
        ignored = self.ignore(sizes.work)[..., None]
        for frame in video.frames(sizes.work):
            pixels = frame.pixels
            if ignored.any():
                pixels = np.where(ignored, np.array(cv2.mean(pixels, (~ignored).view(np.uint8))[:3], np.uint8), pixels)
            yield replace(frame, pixels=brighten(pixels))

    def _lacking(self, span: Span) -> list[str]:
        return [stage for stage in self.keys if stage != "outline" and not is_whole(span.path(stage))]

    def _complete(self, span: Span, footage: Footage, sizes: Sizes) -> None:
        """Each stage reads earlier ones back from the cache, so a resumed run computes from the very same values."""
        networks, motion = self.networks, Motion(footage.frames, sizes)

        def keyframes() -> list[np.ndarray]:
            return [footage.frames[at].pixels for at in span.motion["keys"]]

        def classes() -> Arrays:
            if self.shares_trunk:
                return classify_patches(span.patches, networks)
            return describe_classes(keyframes(), sizes.grid, networks)

        def looks() -> Arrays:
            features = F.normalize(features_of(span.patches), dim=-1)
            return describe_looks(keyframes(), features, self.settings.crops, networks)

        stages: dict[str, Callable[[], Arrays]] = {
            "motion": lambda: self._motion(motion, footage),
            "supervoxels": lambda: self._supervoxels(motion),
            "pooling": lambda: pooling_weights(span.ids, span.motion, sizes.grid),
            "patches": lambda: describe_patches(keyframes(), sizes.grid, networks),
            "classes": classes,
            "looks": looks,
            "vgg": lambda: hypercolumns(motion.small, span.ids, networks),
        }
        for stage in self._lacking(span):
            with nullcontext() if stage in ("motion", "supervoxels", "pooling") else exclusive(networks.device):
                arrays = stages[stage]()
            store(span.path(stage), arrays, COMPRESSED)

    def _motion(self, motion: Motion, footage: Footage) -> Arrays:
        record = dict(motion.record(self.settings.keyframes))
        quality = [cv2.IMWRITE_JPEG_QUALITY, 92, cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444]
        for number, at in enumerate(record["keys"]):
            picture = cv2.cvtColor(footage.frames[at].pixels, cv2.COLOR_RGB2BGR)
            record[f"picture{number}"] = cv2.imencode(".jpg", picture, quality)[1]
        indices = np.array([frame.index for frame in footage.frames])
        return record | {"indices": indices, "continues": np.array(footage.continues)}

    def _supervoxels(self, motion: Motion) -> Arrays:
        """streamGBH's own levels take no flow, as in the paper."""
        flows = [None, *motion.backward] if self.supervoxels.level is None else [None] * len(motion.small)
        ids = np.stack(list(segment(zip(motion.small, flows, strict=True), self.supervoxels)))
        return {"ids": ids.astype(np.uint16) if ids.max() < 2**16 else ids}
