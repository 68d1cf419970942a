"""What the weights are fitted on: rows of each video with their truth, as users might have tagged it."""

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace

import numpy as np
import torch
from torch import Tensor

from benchmarks import sets
from coparse.describe.rows import Rows
from coparse.labellers.base import Bag, Task
from coparse.labellers.lexicon import Lexicon
from coparse.media.images import resize_nearest
from coparse.media.video import Video
from coparse.pipeline.stages import Pipeline
from coparse.settings import load_settings
from coparse.system.workers import parallel

PATCHES = 40  # of each true label in a still, and five times as many in a clip
BALANCE = 0.6  # a label weighs its share of a video to this power
PURE = 0.6  # an object has the true label that fills this share of it
VOID = 255


@dataclass(frozen=True)
class Sample:
    """One video's bag, with the truth of some of its first span's patches and of its objects."""

    bag: Bag
    patches: Rows
    places: Tensor
    truth: Tensor
    weights: Tensor
    cover: Tensor  # (tracks, keyframes, h, w)
    ids: Sequence[int]  # the tracks' objects
    object_truth: Tensor  # for the bag's objects


def samples(name: str, cache: str | None) -> tuple[Task, list[Sample]]:
    collection = sets.load(name)
    pipeline, truth = Pipeline(collection, load_settings(cache=cache)), sets.truth_of(name, collection)
    task = pipeline.task

    def sample(video: Video) -> Sample:
        pipeline.describer.describe(video, lambda _: None)
        span, bag, ids = (
            next(pipeline.describer.description(video).spans()),
            pipeline.bag(video, 1000),
            pipeline.identities(video)[0],
        )
        indices, keys = span.timeline.indices.tolist(), span.timeline.keyframes.tolist()
        masks = {at: truth.mask(video.name, video.frame_name(indices[at]), indices[at]) for at in keys}
        true = torch.from_numpy(np.stack([resize_nearest(masks[at], span.patches.shape[1:]) for at in keys])).flatten()
        generator, places, weights = torch.Generator().manual_seed(0), [], []
        for label in true.unique():
            own = (true == label).nonzero()[:, 0]
            places.append(
                own[
                    torch.randperm(len(own), generator=generator)[
                        : PATCHES * min(len(keys), 5) * (1 + 2 * (label == 0))
                    ]
                ]
            )
            weights.append(torch.full((len(places[-1]),), (len(own) / len(true)) ** BALANCE / len(places[-1])))
        counts = defaultdict(lambda: np.zeros(256))
        for at in keys:
            for track, mask in span.tracks.at(at).items():
                area, logits = mask.draw(masks[at].shape)
                counts[ids[track]] += np.bincount(masks[at][area][logits > 0], minlength=256)
        objects = torch.tensor([_majority(counts[number]) for number in bag.objects.ids.tolist()], dtype=torch.long)
        if name in sets.CLIPS:
            # DAVIS leaves far-off people unmarked, and does not say which tag a marked thing has. The detector does.
            tags = torch.tensor([*bag.tags])
            votes, best = (bag.objects.votes @ task.lexicon.class_synonyms[tags].T).max(dim=1)
            objects[(votes > 0.3) & (objects == 0)] = VOID
            objects = torch.where((votes > 0.8) & (objects == sets.TAGGED), tags[best], objects)
        chosen, cover = torch.cat(places), torch.from_numpy(span.objects.cover) / 255
        return Sample(
            bag,
            span.patch_rows(pipeline.words)[chosen],
            chosen,
            true[chosen].long(),
            torch.cat(weights),
            cover,
            ids,
            objects,
        )

    return task, list(parallel(sample, collection.videos))


def _majority(counts: np.ndarray) -> int:
    known = counts[:VOID]
    if known.sum() <= counts[VOID] / 2:
        return VOID
    return int(known.argmax()) if known.max() >= PURE * known.sum() else 0


def variants(task: Task, given: Sequence[Sample]) -> Iterator[tuple[str, float, Task, list[Sample]]]:
    """Each with its name and its weight."""
    luck, labels = random.Random(0), len(task.names)

    def tagged(task: Task, tags: Sequence[frozenset[int] | None]) -> tuple[Task, list[Sample]]:
        opened = [
            torch.from_numpy(task.opened(own)).expand_as(each.bag.allowed)
            for own, each in zip(tags, given, strict=True)
        ]
        return task, [
            replace(each, bag=replace(each.bag, tags=own, allowed=allowed))
            for each, own, allowed in zip(given, tags, opened, strict=True)
        ]

    def read(each: Sample, change, classes: int | None = None) -> Sample:
        def rows(old: Rows) -> Rows:
            return replace(old, text=change(old.text), classes=old.classes[:, :classes])

        objects = replace(each.bag.objects, rows=rows(each.bag.objects.rows), text=change(each.bag.objects.text))
        return replace(
            each, bag=replace(each.bag, rows=rows(each.bag.rows), objects=objects), patches=rows(each.patches)
        )

    def careless(each: Sample) -> frozenset[int]:
        own = sorted(each.bag.tags)
        kept = own if sets.TAGGED in each.truth else luck.sample(own, luck.randint(1, len(own)))
        return frozenset([*kept, *([luck.choice(task.ids)] if luck.random() < 0.4 else [])])

    yield "given", 1.0, task, list(given)
    loose = replace(task, complete=False)
    yield "careless", 0.6, *tagged(loose, [careless(each) for each in given])
    if not task.complete and all(sets.TAGGED not in each.truth for each in given):
        yield "complete", 0.3, *tagged(replace(task, complete=True), [each.bag.tags for each in given])
    if len({each.bag.tags for each in given}) > 5 and labels <= 30:
        yield "untagged", 0.4, *tagged(loose, [None] * len(given))
        yield "half untagged", 0.2, *tagged(task, [None if at % 2 else each.bag.tags for at, each in enumerate(given)])
        names = tuple(f"c{at}" for at in range(labels))
        blank = Lexicon(*(0 * each for each in asdict(task.lexicon).values()))
        unread = [read(each, lambda text: text * (torch.arange(text.shape[1]) >= labels)) for each in given]
        yield "codes", 0.5, replace(task, names=names, meanings=blank), unread
        spelt = replace(
            Lexicon.spelt(task.names),
            class_kinship=task.lexicon.class_synonyms,
            class_synonyms=task.lexicon.class_synonyms,
        )
        bare = [read(each, lambda text: text[:, :0], 0) for each in given]
        yield "features alone", 0.15, replace(task, names=names, classes=(), meanings=blank), bare
        yield "no text", 0.15, replace(task, meanings=spelt), [read(each, lambda text: text[:, :0]) for each in given]
