"""Made-up runs of stills, with known truth."""

import numpy as np

from coparse.media.video import Video
from coparse.pipeline.writer import RunWriter
from tests.results.runs import LEGEND, finish, paint


def stripes(ball, size=(50, 100)):
    """That many columns of ball, and the rest grass."""
    mask = np.full(size, 2, np.uint8)
    mask[:, :ball] = 1
    return mask


def run_of(out, masks, legend=LEGEND):
    """masks has a (frames, height, width) array for each video."""
    with RunWriter(out, legend).begin() as writer:
        for name, stack in masks.items():
            video = Video(name, np.zeros((*np.shape(stack), 3), np.uint8))
            writer.write_video(video, frozenset({1, 2, 3}), paint(video, stack), False)
        return finish(writer)
