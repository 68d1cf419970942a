"""Made-up runs of textured figures that walk across a textured scene."""

import cv2
import numpy as np

from coparse.annotations.legend import Legend
from coparse.media.sampling import Sampling
from coparse.media.video import Video
from coparse.paint.painted import Painted
from coparse.pipeline.writer import RunWriter
from tests.clips import write_clip
from tests.results.runs import finish

LEGEND = Legend.from_names(["dog", "person"])
PERSON = 2


def walk(frames=16, size=(96, 160), step=3):
    """Pixels, and instances: object 3 walks right from the left, and object 7 stands at the right."""
    random = np.random.default_rng(0)
    scene, coat = (cv2.resize(random.integers(70, 256, (24, 40, 3), np.uint8), size[::-1]) for _ in range(2))
    pixels, instances = np.stack([scene] * frames), np.zeros((frames, *size), np.uint16)
    for index in range(frames):
        for number, left in ((3, 10 + step * index), (7, size[1] - 30)):
            pixels[index, 20:80, left : left + 20] = coat[:60, :20]
            instances[index, 20:80, left : left + 20] = number
    return pixels, instances


def run_of(out, source, instances, *, masks=None, scores=None, name="a", **sampling):
    """Every object is a person. scores is the person's probability, by default as sure as the masks."""
    masks = PERSON * (instances > 0).astype(np.uint8) if masks is None else masks
    scores = 250 * (masks == PERSON).astype(np.uint8) if scores is None else scores
    video = Video(name, source, Sampling(**sampling))

    def paint(frame):
        planes = np.dstack([255 - scores[frame.index], scores[frame.index]])
        return Painted(frame, masks[frame.index], planes, (0, PERSON), instances[frame.index])

    with RunWriter(out, LEGEND).begin() as writer:
        writer.write_video(video, frozenset({PERSON}), map(paint, video.frames()), False)
        return finish(writer)


def filmed(folder, pixels, instances, **options):
    return run_of(folder / "run", write_clip(folder / "a.mp4", pixels, encoder={"crf": "5"}), instances, **options)


def frames_of(path):
    return np.stack([frame.pixels for frame in Video("out", path).frames()])


def black(path):
    """Where a fill lies: the scene has nothing so dark."""
    return frames_of(path).max(axis=3) < 50
