"""Made-up runs for the tests of results."""

from dataclasses import dataclass, field

import numpy as np

from coparse.annotations.legend import Legend
from coparse.media.video import Video
from coparse.paint.painted import Painted
from coparse.pipeline.writer import RunWriter
from tests.clips import scene, write_clip

LEGEND = Legend.from_names(["ball", "grass", "sky"])


@dataclass
class ArrayTruth:
    """Truth held in memory: for each video, a list with a mask or None for each frame."""

    names: tuple
    masks: dict
    objects: dict = field(default_factory=dict)

    @property
    def videos(self):
        return tuple(self.masks)

    def instances(self, *_):
        return None

    def mask(self, video, frame_name, frame_index):
        return self.masks[video][frame_index]


def paint(video, masks, sureness=204, labels=(0, 1, 2, 3), instances=None):
    """Give each frame its mask. Each pixel's own label scores sureness: one value, or one for each frame."""
    for frame in video.frames():
        mask = masks[frame.index]
        sure = sureness if np.isscalar(sureness) else sureness[frame.index]
        scores = np.where(mask[..., None] == np.array(labels), sure, (255 - sure) // max(len(labels) - 1, 1))
        yield Painted(
            frame, mask, scores.astype(np.uint8), labels, None if instances is None else instances[frame.index]
        )


def finish(writer, **options):
    return writer.finish(**{"settings": {}, "weights": {}, "failed": {}, "report": False} | options)


def make_run(
    out, names=("a",), *, frames=6, size=(48, 64), legend=LEGEND, clips=None, sureness=None, ball=None, **options
):
    """Label scene() once for each name. With clips, the videos are files in that folder and not arrays.

    With ball, the run has instances, and that is the ball's id.
    """
    pixels, ids = scene(frames, size)
    instances = None if ball is None else np.where(ids == 1, ball, 0).astype(np.uint16)
    with RunWriter(out, legend).begin() as writer:
        for name in names:
            video = Video(name, write_clip(clips / f"{name}.mp4", pixels) if clips else pixels)
            painted = paint(video, ids, (sureness or {}).get(name, 204), instances=instances)
            writer.write_video(video, frozenset({1, 2, 3}), painted, options.get("report", False))
        return finish(writer, **options)


def contents(folder):
    """The bytes of every file that is not coparse's own bookkeeping, by relative path."""
    files = (path for path in folder.rglob("*") if path.is_file() and ".coparse" not in path.parts)
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def run_of(out, videos, legend=LEGEND, **options):
    """An untagged run from each video's (masks, instances or None), which are (frames, height, width)."""
    with RunWriter(out, legend).begin() as writer:
        for name, (masks, instances) in videos.items():
            masks = np.asarray(masks, np.uint8)
            video = Video(name, np.zeros((*masks.shape, 3), np.uint8))
            ids = None if instances is None else np.asarray(instances, np.uint16)
            writer.write_video(video, None, paint(video, masks, labels=(0, *legend.ids), instances=ids), False)
        return finish(writer, **options)
