"""A video's objects: its spans' tracks, linked, and described as a whole."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from coparse.describe.description import Description, Span
from coparse.describe.rows import ObjectRows, Rows
from coparse.objects.linking import Tracklet, link

Identities = Sequence[Sequence[int]]  # for each span of a video, the object id of each of its tracks


def identify(description: Description) -> Identities:
    """description is the whole video's."""

    def spans() -> Iterator[tuple[bool, list[Tracklet]]]:
        start = 0
        for span in description.spans():
            objects, start = span.objects, start - span.timeline.continues
            tracks = zip((start + objects.ends).tolist(), objects.boxes, objects.features, strict=True)
            yield span.timeline.continues, [Tracklet(first, last, *rest) for (first, last), *rest in tracks]
            start += len(span.timeline.indices)

    return list(link(spans()))


class ObjectGatherer:
    """Is given spans one at a time, and pools the tracks that are one object by their areas."""

    def __init__(self, identities: Identities, words: Tensor) -> None:
        self.identities, self.words, self.parts = identities, words, list[ObjectRows]()
        self.frames: list[Tensor] = []

    def add(self, span: Span, most: int) -> None:
        """Take a span's largest tracks."""
        objects = span.objects
        kept = np.sort(np.argsort(-objects.areas, kind="stable")[:most])
        values = objects.embeddings, objects.votes, objects.areas, objects.shared[:, kept]
        embeddings, votes, areas, shared = (torch.from_numpy(each[kept]).float() for each in values)
        text = embeddings @ self.words.T if embeddings.shape[1] else embeddings
        ids = torch.tensor(self.identities[span.number], dtype=torch.long)[kept]
        self.parts.append(ObjectRows(ids, span.object_rows(self.words, kept), text, votes, areas, shared))
        self.frames.append(torch.from_numpy(np.diff(objects.ends[kept])[:, 0] + 1.0).float())

    def result(self) -> ObjectRows:
        def joined(name: str) -> Tensor:
            return torch.cat([getattr(part, name) for part in self.parts])

        ids, areas, rows = joined("ids").unique(), joined("areas"), Rows.join([part.rows for part in self.parts])
        members = (ids[:, None] == joined("ids")).float()
        mean = F.normalize(members * areas, p=1, dim=1)
        return ObjectRows(
            ids,
            Rows(F.normalize(mean @ rows.features), mean @ rows.classes, mean @ rows.text),
            mean @ joined("text"),
            mean @ joined("votes"),
            members @ areas / (members @ torch.cat(self.frames)),
            members @ torch.block_diag(*(part.shared for part in self.parts)) @ members.T,
        )
